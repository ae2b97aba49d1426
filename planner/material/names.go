package material

import "strings"

// Names says what a printer's tools hold: one name for them all, or one for each. With none, all are Unknown.
type Names []string

// ParseNames reads a list such as "PLA,PETG".
func ParseNames(text string) Names {
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

func (n Names) String() string { return strings.Join(n, ",") }

// MarshalText writes what ParseNames reads.
func (n Names) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText is ParseNames.
func (n *Names) UnmarshalText(text []byte) error {
	*n = ParseNames(string(text))
	return nil
}
