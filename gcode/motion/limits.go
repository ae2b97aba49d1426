// Package motion models how long moves take.
package motion

// Limits are a machine's motion settings. Axes are in the order X, Y, Z, E.
type Limits struct {
	MaxSpeedMMS         [4]float64 // 0 for no limit
	MaxAccelMMS2        [4]float64 // 0 for no limit
	AccelMMS2           float64    // along the path (M204); 0 leaves it to the axes
	JunctionDeviationMM float64
	PlannerBlocks       int // look-ahead; 0 for unlimited
}
