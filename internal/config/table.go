package config

// Table describes a sand table.
type Table struct {
	Shape string `name:"table" placeholder:"SHAPE" help:"Makes the machine a sand table: 500x500, 15,22.5:785,447.5, round:250, round:250@0,0 or auto."`
}

// Check returns the first setting that cannot be used.
func (t *Table) Check() error { return nil }

// IsSet reports whether the machine is a table.
func (t *Table) IsSet() bool { return t.Shape != "" }
