package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"gproxy/gcode/motion"
)

// Limits are the motion settings behind time estimates. What is set here wins over what the firmware reports.
type Limits struct {
	MaxSpeedMMS         PerAxis  `name:"max-speed" placeholder:"MM/S" help:"The top speed of X and Y, or of each axis as X,Y[,Z[,E]]."`
	AccelMMS2           PerAxis  `name:"accel" placeholder:"MM/S²" help:"The acceleration of X and Y, or of each axis as X,Y[,Z[,E]]. Default: 5000 on a table, 3000 on a printer."`
	JunctionDeviationMM *float64 `name:"junction-deviation" placeholder:"MM" help:"Cornering. Default: 0.01 on a table, 0.013 on a printer."`
	PlannerBlocks       *int     `placeholder:"N" help:"The moves that the firmware looks ahead, or 0 for no limit. Default: 15."`

	// Reported holds the firmware's limits, once it has given them.
	Reported *motion.Limits `kong:"-"`
}

// PerAxis is one number for X and Y, or one each for X, Y, Z and E, apart by commas.
type PerAxis struct{ Text string }

// Decode takes a flag's text, or a TOML number, text or array.
func (p *PerAxis) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("number")
	p.Text = fmt.Sprint(token.Value)
	if _, isArray := token.Value.([]any); isArray {
		p.Text = strings.ReplaceAll(strings.Trim(p.Text, "[]"), " ", ",")
	}
	return err
}

// values returns 0 for the axes that are not given.
func (p PerAxis) values() (axes [4]float64, ok bool) {
	if p.Text == "" {
		return axes, true
	}
	fields := strings.Split(p.Text, ",")
	if len(fields) > len(axes) {
		return axes, false
	}
	for i, field := range fields {
		value, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || !(value >= motion.LeastLimit && value <= motion.MostLimit) {
			return axes, false
		}
		axes[i] = value
	}
	axes[1] = cmp.Or(axes[1], axes[0])
	return axes, true
}

func (p PerAxis) check(key string) error {
	if _, ok := p.values(); !ok {
		return Invalid(key, p.Text, fmt.Sprintf("a number above 0 and up to %.0f, or one for each axis as X,Y[,Z[,E]]", motion.MostLimit))
	}
	return nil
}

// over replaces the limits of the axes that are given.
func (p PerAxis) over(limits *[4]float64) {
	axes, _ := p.values()
	for i, value := range axes {
		limits[i] = cmp.Or(value, limits[i])
	}
}

// betweenIfSet is between for a setting that may be left out.
func betweenIfSet[N int | float64](key string, value *N, least, most float64) error {
	if value == nil {
		return nil
	}
	return between(key, float64(*value), least, most)
}

// Check returns the first setting that cannot be used.
func (l *Limits) Check() error {
	return cmp.Or(l.MaxSpeedMMS.check("max-speed"), l.AccelMMS2.check("accel"),
		betweenIfSet("junction-deviation", l.JunctionDeviationMM, 0, 10),
		betweenIfSet("planner-blocks", l.PlannerBlocks, 0, motion.MaxPlannerBlocks))
}

// Motion returns the limits to estimate with.
func (l *Limits) Motion(isTable bool) motion.Limits {
	switch {
	case l.Reported != nil:
		return l.replace(*l.Reported)
	case isTable:
		return l.replace(motion.TableLimits())
	}
	return l.replace(motion.PrinterLimits())
}

// replace returns limits with those that are set here in their place.
func (l *Limits) replace(limits motion.Limits) motion.Limits {
	l.MaxSpeedMMS.over(&limits.MaxSpeedMMS)
	if l.AccelMMS2.Text != "" {
		l.AccelMMS2.over(&limits.MaxAccelMMS2)
		// GRBL limits each axis alone. A printer also limits the path, and E shows that this is one.
		limits.AccelMMS2, limits.TravelAccelMMS2 = 0, 0
		if limits.MaxAccelMMS2[3] > 0 {
			limits.AccelMMS2 = max(limits.MaxAccelMMS2[0], limits.MaxAccelMMS2[1])
		}
	}
	if l.JunctionDeviationMM != nil {
		limits.JunctionDeviationMM, limits.CornerSpeedMMS, limits.IgnoresJerk = *l.JunctionDeviationMM, 0, true
	}
	if l.PlannerBlocks != nil {
		limits.PlannerBlocks = *l.PlannerBlocks
	}
	return limits
}
