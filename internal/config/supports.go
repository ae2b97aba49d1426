package config

// Supports are the settings of added support.
type Supports struct {
	On bool `name:"supports" help:"Add sparse, break-away support under islands, strands in mid-air and whatever is past a span limit. With --waves, only under what those leave."`
}
