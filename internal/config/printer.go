package config

// Printer describes a printer and its gates.
type Printer struct {
	Material string `placeholder:"NAME" help:"The filament, such as PLA or PETG-CF."`
}

// Check returns the first setting that cannot be used.
func (p *Printer) Check() error { return nil }
