// Package classify says what a move is: edge or drawing on a sand table, and
// how well it is supported on a printer.
package classify

// Kind names a move, or a stretch of one.
type Kind uint8

// The kinds.
const (
	Unknown Kind = iota // the position is not known

	Drawing // in open sand
	Edge    // along the table's limit
	Outside // beyond the table's limit

	Travel // lays no plastic
	Supported
	Slope
	Bridge
	Cantilever
	Wave
)

var kindNames = [...]string{"unknown", "drawing", "edge", "outside", "travel", "supported", "slope", "bridge", "cantilever", "wave"}

func (k Kind) String() string { return kindNames[k] }

// MarshalText writes the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }
