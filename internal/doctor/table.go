package doctor

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"gproxy/gcode/dialect"
	"gproxy/internal/config"
)

// isTable reports whether the controller has nothing to print with.
func (c *Controller) isTable() bool {
	return c.Dialect.Family == dialect.FamilyGRBL || c.noNozzle
}

// tableConfig returns a table's keys. Many tables run a printer's board and firmware, so there they are offered as comments.
func (c *Controller) tableConfig() string {
	if model, found := c.duneWeaver(); found {
		return model.config(c.setting("$100"), c.setting("$101"))
	}
	keys := fmt.Sprintf("table = '%gx%g'\ndraw-speed = 30 # mm/s\nedge-speed = 100\n", cmp.Or(c.setting("$130"), 500), cmp.Or(c.setting("$131"), 500))
	switch {
	case c.setting("$130") > 0:
		return "\n# From the firmware's travel limits. Check it: moves along these walls will run fast.\n" + keys
	case c.isTable():
		return "\n# Put in the table's size, as given to Sandify: moves along these walls will run fast.\n" + keys
	}
	return "\n# If this board drives a sand table, uncomment these and put in its size, as given to Sandify.\n" +
		regexp.MustCompile(`(?m)^\b`).ReplaceAllString(keys, "# ")
}

// setting returns a positive number from GRBL's $$, or 0.
func (c *Controller) setting(name string) float64 {
	if value, _ := config.GRBLSetting(c.replies, name); value > 0 && value <= 1e5 {
		return value
	}
	return 0
}

// duneWeaver is a model of that table, with the figures of Dune Weaver 4.1.4.
type duneWeaver struct {
	name           string
	stepsX, stepsY float64 // per unit
	gearRatio      float64 // negative where turning the arm pulls the slide the other way
	unitsPerRadius float64
	radiusMM       int
	topFeed        float64
}

var duneWeavers = []duneWeaver{
	{"Dune Weaver", 320, 287, 10, 20, 200, 500},
	{"Dune Weaver Mini", 256, 180, -6.25, 27.027, 100, 200},
	{"Dune Weaver Mini Pro", 200, 164, 6.25, 20, 125, 500},
	{"Dune Weaver Mini Pro", 256, 210, 6.25, 20, 125, 200},
	{"Dune Weaver Gold", 200, 270, 6.25, 20, 225, 500},
	{"Dune Weaver Gold", 200, 250, 6.25, 20, 225, 500},
	{"Dune Weaver Pro", 320, 533, 10, 20, 375, 500},
	{"Dune Weaver Pro", 320, 620, 10, 20, 375, 500},
}

// duneWeaver knows a model by its steps, within the margin that Dune Weaver itself allows.
func (c *Controller) duneWeaver() (duneWeaver, bool) {
	const marginSteps = 5
	for _, model := range duneWeavers {
		if math.Abs(c.setting("$100")-model.stepsX) <= marginSteps && math.Abs(c.setting("$101")-model.stepsY) <= marginSteps {
			model.topFeed = cmp.Or(c.setting("$110"), model.topFeed)
			return model, true
		}
	}
	return duneWeaver{}, false
}

func (m duneWeaver) config(stepsX, stepsY float64) string {
	return fmt.Sprintf(`
# Its steps are those of a %s, whose speed setting is taken as the ball's speed at the rim.
# Measure the radius from the centre to the ball at the rim. To connect the two, see docs/sand-tables.md.
table = 'round:%d'
kinematics = 'polar'
units-per-turn = 50
units-per-radius = %g
coupling = %.10f
max-speed = %.4g
accel = 10
`, m.name, m.radiusMM, m.unitsPerRadius, stepsX/(m.gearRatio*stepsY), m.topFeed/60)
}
