package config

// Waves are the settings of wave overhangs.
type Waves struct {
	On bool `name:"waves" help:"Replace flat overhangs with wave paths."`
}

// Check returns the first setting that cannot be used.
func (w *Waves) Check() error { return nil }
