// Package motion models how long moves take: a look-ahead queue of blocks with
// trapezoidal speed profiles, as GRBL, Marlin and Klipper plan them.
package motion

// Limits are a machine's motion settings. Axes are in the order X, Y, Z, E.
type Limits struct {
	MaxSpeedMMS  [4]float64 // 0 for no limit
	MaxAccelMMS2 [4]float64 // 0 for no limit
	SpeedMMS     float64    // along the path, as Klipper has it; 0 leaves it to the axes

	AccelMMS2        float64 // along the path (M204); 0 leaves it to the axes
	TravelAccelMMS2  float64 // for moves without E; 0 for AccelMMS2
	RetractAccelMMS2 float64 // for moves of E alone; 0 for AccelMMS2

	JunctionDeviationMM float64
	// CornerSpeedMMS, where it is set, replaces the deviation: it is the speed through
	// a right angle, which is Klipper's square corner velocity and close to Marlin's jerk.
	CornerSpeedMMS float64
	// IgnoresJerk is true of firmware that has reported a junction deviation.
	IgnoresJerk bool

	PlannerBlocks  int     // look-ahead, the running block included; 0 for MaxPlannerBlocks
	ArcToleranceMM float64 // GRBL's $12; 0 cuts arcs as Marlin does
}

// MaxPlannerBlocks stands for unlimited look-ahead.
const MaxPlannerBlocks = 4096

// TableLimits are assumed for a sand table that has not reported its own: a
// quick belt-driven one with GRBL's cornering and look-ahead.
func TableLimits() Limits {
	return Limits{AccelMMS2: 5000, JunctionDeviationMM: 0.01, PlannerBlocks: 15, ArcToleranceMM: 0.002}
}

// PrinterLimits are assumed for a printer that has not reported its own. They
// are Marlin 2.1's defaults.
func PrinterLimits() Limits {
	return Limits{
		MaxSpeedMMS:  [4]float64{300, 300, 5, 25},
		MaxAccelMMS2: [4]float64{3000, 3000, 100, 10000},
		AccelMMS2:    3000, JunctionDeviationMM: 0.013, PlannerBlocks: 15,
	}
}
