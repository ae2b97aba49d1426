package job

import (
	"cmp"
	"errors"
	"io"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/gcode/thr"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/planner"
	"gproxy/planner/fit"
	"gproxy/planner/route"
	"gproxy/planner/table"
)

// unstatedMMS is the ball's speed on the way to a pattern where nobody has given one.
const unstatedMMS = 25

// opening is a pattern's start code: all that comes before its first move on the table.
type opening struct {
	lines int
	state gcode.State // after that move
	first geom.Point  // where the pattern starts
	// homes is set if it homes the table or says where the ball is. The ball is then at home, in that geometry.
	homes    bool
	home     geom.Point
	geometry *edge.Table
}

var errOpened = errors.New("the opening has been read")

// readOpening returns nil for a script, and for a file that draws from wherever the ball is.
func (t *pattern) readOpening(j *Job) (*opening, error) {
	rule, err := j.Machine.NewTableRule()
	if err != nil {
		return nil, err
	}
	o, adrift, homings := &opening{geometry: rule.Table()}, false, 0
	_, err = j.plan(rule, nil, func(line *gcode.Line, d *planner.Decision) error {
		switch s := d.State; {
		case line == nil:
		case rule.Bearings().Homings > homings, line.RenumbersXY():
			o.homes, adrift, homings = true, false, rule.Bearings().Homings
		case !table.MovesBall(line, d):
		case !s.Known.Has(gcode.AxesXY):
			adrift = true
		default:
			o.state = *s
			return errOpened
		}
		o.lines++
		return nil
	})
	if !errors.Is(err, errOpened) {
		return nil, err
	}
	if adrift {
		return nil, nil
	}
	move := &o.state.Move
	o.first = move.To
	if o.state.Relative || move.IsArc() {
		o.first = move.From
	}
	// Most tables home to the origin, and those that turn to the centre.
	if move.Known.Has(gcode.AxesXY) {
		o.home = move.From
	} else if k := o.geometry.Kinematics; k != nil {
		o.home = k.Motors(motion.Polar{})
	}
	return o, nil
}

// leadIn adds the moves from where the ball is to where the pattern starts. On a table
// that turns, it also renumbers the pattern from the arm's present turn and centre.
func (t *pattern) leadIn(j *Job, start *config.Start) error {
	if start.Ball == nil {
		return nil
	}
	o, err := t.readOpening(j)
	if o == nil {
		return err
	}
	rule, err := j.Machine.NewTableRule()
	if err != nil {
		return err
	}
	present, _ := j.Machine.NewTableRule()
	present.SetBearings(start.Bearings)

	before, lead := gcode.Writer{State: j.Machine.NewState(), Ending: "\n"}, gcode.Writer{State: o.state, Ending: "\n"}
	geometry, from, to := *present.Table(), *start.Ball, o.first
	geometry.Masks = nil
	feedMMS := cmp.Or(o.state.Move.FeedMMS, cmp.Or(t.drawMMS, unstatedMMS)/geometry.RimMM())
	switch k := geometry.Kinematics; {
	case o.homes && k == nil: // homing runs straight, so it should find the ball there already
		home := o.home
		if !geometry.Holds(home) {
			home = geometry.Border().Nearest(home)
		}
		writePath(&before, &geometry, from, route.Way(&geometry, from, home), thr.Unmarked, feedMMS)
		before.Say(j.Machine.Dialect().Drain) // GRBL refuses $H while it moves
		from = o.home
	case o.homes:
		geometry.Kinematics, from = o.geometry.Kinematics, o.home
	case k != nil:
		to = to.Add(k.Motors(motion.Polar{}).Sub(o.geometry.Kinematics.Motors(motion.Polar{})))
	}
	if !geometry.Holds(to) {
		return nil // the dry run will refuse it
	}
	var path []geom.Point
	if wipe := start.Wipe; wipe != nil {
		path = route.Wipe(&geometry, from, to, wipe.PitchMM)
		writePath(&lead, &geometry, from, path, thr.Erasing, t.wipeSpeedMMS(wipe, feedMMS*geometry.RimMM())/geometry.RimMM())
	} else {
		path = route.Way(&geometry, from, to)
		writePath(&lead, &geometry, from, path, thr.Unmarked, feedMMS)
	}
	restoreModes(&lead, &o.state, feedMMS)

	offset := path[len(path)-1].Sub(o.first)
	return j.replace(func(w io.Writer) error {
		mover, lines, homings := fit.NewMover(w, fit.Placement{Scale: 1, Offset: offset}), 0, 0
		_, err := t.run(j, rule, nil, func(line *gcode.Line, d *planner.Decision) (err error) {
			if line == nil {
				return nil
			}
			var added []byte
			if lines == 0 {
				added = before.Text
			}
			lines++
			if lines == o.lines+1 {
				added, homings = append(added, lead.Text...), rule.Bearings().Homings
			}
			if _, err := w.Write(added); err != nil {
				return err
			}
			// A later homing gives the motors the file's own numbers again.
			if lines > o.lines && offset.NormXY() > 1e-6 && rule.Bearings().Homings == homings {
				return mover.Add(line, d)
			}
			_, err = w.Write(line.Raw)
			return err
		})
		return err
	})
}

// wipeSpeedMMS lies between the two other speeds, unless it is given.
func (t *pattern) wipeSpeedMMS(wipe *config.Wipe, ownMMS float64) float64 {
	drawMMS := cmp.Or(t.drawMMS, ownMMS)
	if t.edgeMMS == 0 {
		return cmp.Or(wipe.SpeedMMS, 2*drawMMS)
	}
	return cmp.Or(wipe.SpeedMMS, min(2*drawMMS, max(drawMMS, (drawMMS+t.edgeMMS)/2)))
}

// writePath writes absolute moves, with the mark on those in open sand. The first goes
// to where the ball is already, so that the Planner knows that the second is an edge move.
func writePath(w *gcode.Writer, geometry *edge.Table, from geom.Point, path []geom.Point, mark thr.Mark, feedMMS float64) {
	w.Say("G21")
	w.Say("G90")
	if w.State.InverseTime {
		w.Say("G94")
	}
	w.State.FeedMMS = 0
	if geometry.Holds(from) {
		writeMove(w, geometry, from, thr.Unmarked, feedMMS)
	}
	for _, to := range path {
		switch kind, _ := geometry.Classify(&gcode.Move{From: from, To: to}); {
		case geom.Distance(from, to) < 1e-4:
			continue
		case kind == classify.Drawing:
			writeMove(w, geometry, to, mark, feedMMS)
		default:
			writeMove(w, geometry, to, thr.Unmarked, feedMMS)
		}
		from = to
	}
}

func writeMove(w *gcode.Writer, geometry *edge.Table, to geom.Point, mark thr.Mark, feedMMS float64) {
	decimals := 3
	if geometry.Kinematics != nil {
		decimals = 5
	}
	to = to.Sub(w.State.Shift)
	words := []gcode.Word{mark.On(gcode.Word{Letter: 'X', Value: to.X, Decimals: decimals}), mark.On(gcode.Word{Letter: 'Y', Value: to.Y, Decimals: decimals})}
	if w.State.FeedMMS == 0 && feedMMS > 0 {
		words = append(words, w.State.FeedWord(feedMMS))
	}
	w.Command(gcode.G1, words...)
}

// restoreModes gives the pattern the feed and modes that its start code has set.
func restoreModes(w *gcode.Writer, own *gcode.State, feedMMS float64) {
	w.Command(gcode.G1, w.State.FeedWord(feedMMS))
	for _, mode := range []struct {
		on      bool
		command string
	}{{own.Inches, "G20"}, {own.Relative, "G91"}, {own.InverseTime, "G93"}} {
		if mode.on {
			w.Say(mode.command)
		}
	}
}
