package config

import (
	"cmp"
	"strconv"
	"strings"

	"gproxy/classify/edge"
	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/internal/optional"
	"gproxy/planner/table"
)

// DefaultToleranceMM is how close to the limit an edge move stays, unless --edge-tolerance says otherwise.
const DefaultToleranceMM = 0.5

// sandifyUnitsPerTurn is the default of Sandify's SCARA export.
const sandifyUnitsPerTurn = 6

// Table describes a sand table.
type Table struct {
	Shape         Shape    `name:"table" placeholder:"SHAPE" help:"Makes the machine a sand table: 500x500, 15,22.5:785,447.5, round:250 (centred on 250,250), round:250@0,0, oval:800x400, polygon:X,Y:X,Y:X,Y or, for files, auto (each file's own extent)."`
	DrawSpeedMMS  *float64 `name:"draw-speed" placeholder:"MM/S" help:"The ball's speed in open sand. Default: the job's own."`
	EdgeSpeedMMS  *float64 `name:"edge-speed" placeholder:"MM/S" help:"The ball's speed along the table's limit. Default: the job's own."`
	EdgeAccelMMS2 *float64 `name:"edge-accel" placeholder:"MM/S²" help:"The acceleration of edge moves, on firmware that has M204. Default: the job's own."`
	ToleranceMM   *float64 `name:"edge-tolerance" placeholder:"MM" help:"How close to the limit an edge move stays. Default: 0.5, or 0 with --table auto."`
	Masks         []string `name:"edge-mask" sep:"none" placeholder:"SHAPE" help:"A mask whose border counts as edge too, written like --table. May be repeated."`
	Home          string   `placeholder:"X,Y" help:"The position after G28 or $$H."`
	Fit           bool     `help:"In files, scale and centre each pattern to fill the table, keeping its shape."`
	TrimEdges     bool     `help:"In files, reorder and reverse strokes to shorten the edge travel. Crossings may then stack differently."`

	Kinematics     Kinematics `placeholder:"NAME" help:"What X and Y are: cartesian (the default), scara or polar."`
	UnitsPerTurn   *float64   `placeholder:"N" help:"SCARA and polar: the X of one turn. Default for SCARA: 6."`
	UnitsPerRadius *float64   `placeholder:"N" help:"Polar: the Y from the centre to the rim."`
	Coupling       float64    `placeholder:"K" help:"Polar: the Y that holds the radius still, per unit of X."`
	CentreY        float64    `placeholder:"Y" help:"Polar: the Y that puts the ball at the centre when X is 0."`

	// Replies are the firmware's answers to the questions about its limits, once it has given them.
	Replies []string `kong:"-"`
	// Start is how the table stands when a file is about to be played.
	Start *Start `kong:"-"`
}

// Start is what the moves before a pattern are planned from.
type Start struct {
	// Ball is where the motors stand. If it is nil, no move is added.
	Ball     *geom.Point
	Bearings table.Bearings
	// Wipe is nil if the sand is not erased first.
	Wipe *Wipe
}

// Wipe says how to erase the sand.
type Wipe struct {
	SpeedMMS float64 // 0 leaves it to the other two speeds
	PitchMM  float64
}

// HomingIsOff reports whether a GRBL has said that it refuses $H.
func (t *Table) HomingIsOff() bool {
	homing, reported := GRBLSetting(t.Replies, "$22")
	return reported && homing == 0
}

// GRBLSetting returns the value of a setting, such as "$22", among the replies to $$.
func GRBLSetting(replies []string, name string) (value float64, reported bool) {
	for _, reply := range replies {
		if text, named := strings.CutPrefix(strings.TrimSpace(reply), name+"="); named {
			value, err := strconv.ParseFloat(text, 64)
			return value, err == nil
		}
	}
	return 0, false
}

// IsSet reports whether the machine is a table.
func (t *Table) IsSet() bool { return t.Shape.Auto || t.Shape.Outline != nil }

// IsCartesian reports whether X and Y are the ball's own.
func (t *Table) IsCartesian() bool {
	return t.Kinematics == "" || t.Kinematics == Cartesian
}

// Speeds returns the ball's speeds, with 0 for the job's own.
func (t *Table) Speeds() (drawMMS, edgeMMS float64) {
	return optional.OrZero(t.DrawSpeedMMS), optional.OrZero(t.EdgeSpeedMMS)
}

// Check returns the first setting that cannot be used.
func (t *Table) Check() error {
	const mostUnits = 1e5
	_, err := t.settings()
	return cmp.Or(
		checkSpeed("draw-speed", t.DrawSpeedMMS),
		checkSpeed("edge-speed", t.EdgeSpeedMMS),
		betweenIfSet("edge-accel", t.EdgeAccelMMS2, 1, 1e6),
		betweenIfSet("edge-tolerance", t.ToleranceMM, 0, 50),
		betweenIfSet("units-per-turn", t.UnitsPerTurn, 0.1, mostUnits),
		betweenIfSet("units-per-radius", t.UnitsPerRadius, 0.1, mostUnits),
		between("coupling", t.Coupling, -100, 100), between("centre-y", t.CentreY, -mostUnits, mostUnits), err)
}

// NewTableRule returns the rule for a machine that is a table. The settings have passed Check.
func (m *Machine) NewTableRule() (*table.Rule, error) {
	settings, err := m.Table.settings()
	if err != nil {
		return nil, err
	}
	if settings.Table.Shape == nil {
		return nil, Invalid("table", m.Table.Shape, "the table's size, such as 500x500 or round:250, since a live stream has no extent to take it from")
	}
	speeds, _ := m.Limits.MaxSpeedMMS.values()
	settings.MotorMMS, settings.OwnAccelMMS2 = [2]float64(speeds[:2]), m.OwnAccelMMS2()
	rule := table.New(settings)
	if start := m.Table.Start; start != nil {
		rule.SetBearings(start.Bearings)
	}
	return rule, nil
}

// settings leaves the shape nil where a file has yet to supply it.
func (t *Table) settings() (s table.Settings, err error) {
	s.DrawMMS, s.EdgeMMS = t.Speeds()
	s.EdgeAccelMMS2 = optional.OrZero(t.EdgeAccelMMS2)
	s.Table.ToleranceMM = optional.Or(t.ToleranceMM, DefaultToleranceMM)
	s.Table.Shape = t.Shape.Outline
	for _, text := range t.Masks {
		mask, err := parseShape("edge-mask", text)
		if err != nil {
			return s, err
		}
		s.Table.Masks = append(s.Table.Masks, mask)
	}
	if t.Home != "" {
		home, ok := edge.ParsePoint(t.Home)
		if !ok {
			return s, Invalid("home", t.Home, "X,Y, such as 0,0")
		}
		s.Home = &home
	}
	s.Table.Kinematics, err = t.kinematics()
	if s.Table.Kinematics != nil {
		if _, round := s.Table.Shape.(edge.Circle); !round {
			return s, Invalid("table", t.Shape, "round:RADIUS with --kinematics "+string(t.Kinematics))
		}
	}
	return s, err
}

func (t *Table) kinematics() (motion.Kinematics, error) {
	switch {
	case t.Kinematics != Polar && (t.UnitsPerRadius != nil || t.Coupling != 0 || t.CentreY != 0):
		return nil, Invalid("kinematics", t.Kinematics, "polar, since --units-per-radius, --coupling or --centre-y is set")
	case t.IsCartesian() && t.UnitsPerTurn != nil:
		return nil, Invalid("kinematics", t.Kinematics, "scara or polar, since --units-per-turn is set")
	case t.IsCartesian():
		return nil, nil
	case t.Kinematics == SCARA:
		return motion.SCARA{UnitsPerTurn: optional.Or(t.UnitsPerTurn, sandifyUnitsPerTurn)}, nil

	case t.UnitsPerTurn == nil || t.UnitsPerRadius == nil:
		return nil, Invalid("kinematics", t.Kinematics, "--units-per-turn and --units-per-radius with it")
	}
	return motion.Rotary{UnitsPerTurn: *t.UnitsPerTurn, UnitsPerRadius: *t.UnitsPerRadius, Coupling: t.Coupling, CentreY: t.CentreY}, nil
}
