package job

import (
	"errors"
	"io"
	"math"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner/fit"
)

// fit scales and centres a G-code pattern on the table.
func (t *pattern) fit(j *Job, geometry *edge.Table, header sandifyHeader) error {
	if geometry.Kinematics != nil && header["file type"] != "gcode" && t.isForMotors(j) {
		return nil
	}
	var hull fit.Hull
	err := j.eachMove(func(m *gcode.Move, _ []geom.Point) error {
		if m.Extrudes() {
			return errors.New("is a print, and --fit is for sand patterns")
		}
		eachPoint(m, hull.Add)
		return nil
	})
	if err != nil {
		return err
	}
	placement, hasExtent := fit.Into(geometry.Shape, hull.Corners())
	switch {
	case !hasExtent:
		return nil
	case geometry.Kinematics != nil:
		return t.fitToMotors(j, geometry, placement)
	case math.Abs(placement.Scale-1) < 1e-5 && placement.Offset.NormXY() < 0.01:
		return nil // it has been fitted before
	}
	return j.replace(func(w io.Writer) error {
		mover := fit.NewMover(w, placement)
		mover.KeepEdges(geometry)
		return j.eachLine(mover.Add)
	})
}

// eachPoint follows a move after its start, finely enough at any scale.
func eachPoint(m *gcode.Move, see func(geom.Point)) {
	const sagPerRadius = 2e-5
	if m.IsArc() {
		see(m.From)
	}
	chords := float64(m.Chords(sagPerRadius * m.RadiusMM()))
	for i := 1.0; i <= chords; i++ {
		see(m.At(i / chords))
	}
}

// isForMotors reports whether the file's X and Y make sense as the motors' own.
func (t *pattern) isForMotors(j *Job) bool {
	rule, err := j.Machine.NewTableRule()
	if err == nil {
		_, err = j.plan(rule, nil)
	}
	return err == nil
}

// fitToMotors draws a Cartesian pattern on a table that turns. Only its path carries over: its feeds and commands are another machine's.
func (t *pattern) fitToMotors(j *Job, geometry *edge.Table, placement fit.Placement) error {
	return j.replace(func(w io.Writer) error {
		out := gcode.Writer{State: j.Machine.NewState(), Ending: "\n"}
		out.Say("G21")
		out.Say("G90")
		feedMMS := t.statedFeedMMS(j, geometry)
		var stroke []geom.Point
		return j.eachMove(func(m *gcode.Move, _ []geom.Point) error {
			eachPoint(m, func(p geom.Point) {
				ball := placement.Of(p)
				if stroke == nil {
					stroke = []geom.Point{geometry.Kinematics.Motors(geometry.Disc().Ball(ball))}
				} else {
					stroke = geometry.AppendStroke(stroke[:0], stroke[len(stroke)-1], ball)
				}
				for _, motors := range stroke {
					writeMove(&out, geometry, motors, 0, feedMMS)
				}
			})
			_, err := w.Write(out.Text)
			out.Text = out.Text[:0]
			return err
		})
	})
}
