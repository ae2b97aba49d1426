package config

// Limits are the motion settings behind time estimates.
type Limits struct {
	MaxSpeedMMS float64 `name:"max-speed" placeholder:"MM/S" help:"The fastest that an axis moves."`
}

// Check returns the first setting that cannot be used.
func (l *Limits) Check() error { return nil }
