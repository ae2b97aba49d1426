// Package classify names what a move is: edge or drawing on a sand table, and
// how well it is supported on a printer. Its packages edge and support decide.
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

// Hangs reports whether the kind is one of those with nothing underneath.
func (k Kind) Hangs() bool { return k >= Slope }
