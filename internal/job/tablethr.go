package job

import (
	"fmt"
	"io"
	"math"

	"gproxy/classify/edge"
	"gproxy/gcode/motion"
	"gproxy/gcode/thr"
	"gproxy/geom"
	"gproxy/planner/fit"
)

// convertThetaRho turns a theta-rho pattern into moves for the table.
func (t *pattern) convertThetaRho(j *Job, geometry *edge.Table, header sandifyHeader) error {
	disc := geometry.Disc()
	target := thr.Machine{Kinematics: geometry.Kinematics, ToleranceMM: geometry.ToleranceMM, FeedMMS: t.statedFeedMMS(j, geometry)}
	if _, round := geometry.Shape.(edge.Circle); !round || j.Machine.Table.Fit {
		var err error
		disc, err = t.placeDisc(j, geometry, header)
		if err != nil {
			return err
		}
	}
	target.RadiusMM = disc.RadiusMM
	switch {
	case disc.RadiusMM <= 0:
		return fmt.Errorf("the middle of the table %s lies outside it, so there is no circle to draw a .thr pattern in: add --fit", geometry.Shape)
	case geometry.Kinematics == nil:
		target.Kinematics = disc
	default:
		target.Kinematics = enlarged{geometry.Kinematics, disc.RadiusMM / geometry.Disc().RadiusMM}
	}
	if box, ok := geometry.Shape.(edge.Rectangle); ok {
		target.Travel = (*geom.Box)(&box)
	}
	if disc != geometry.Disc() {
		target.DepthMM = func(motors geom.Point) float64 { return geometry.Shape.DepthMM(geometry.Ball(motors)) }
	}
	return j.pass(func(w io.Writer, r io.Reader) error { return thr.Convert(w, r, target) })
}

// statedFeedMMS is the F for a pattern that has none of its own, or 0 if the Planner's will do.
func (t *pattern) statedFeedMMS(j *Job, geometry *edge.Table) float64 {
	const turnS = 30 // Dune Weaver's default speed
	switch {
	case t.drawMMS == 0 && geometry.Kinematics != nil:
		return geometry.OneTurn().X / turnS
	case j.purpose == toSend: // in observe mode the Planner adds no F
		return t.drawMMS / geometry.RimMM()
	}
	return 0
}

// placeDisc returns where a rho of 1 lies.
func (t *pattern) placeDisc(j *Job, geometry *edge.Table, header sandifyHeader) (motion.Disc, error) {
	// It is traced with a rho of 1 at the corners of the table's extent.
	disc, tracedMM := geometry.Disc(), geometry.Outline().Extent().Size().NormXY()/2
	corners, err := j.traceHull(tracedMM)
	largest, hasExtent := fit.Into(geometry.Shape, corners)
	if largest.Scale > 2 && j.Machine.Table.Fit { // the spirals of a small pattern were traced too coarsely
		tracedMM *= largest.Scale
		corners, err = j.traceHull(tracedMM)
		largest, hasExtent = fit.Into(geometry.Shape, corners)
	}
	switch {
	case err != nil || !hasExtent:
		return disc, err
	case geometry.Kinematics != nil: // its spirals stay about the axle
		reachMM := 0.0
		for _, p := range corners {
			reachMM = max(reachMM, p.NormXY())
		}
		return motion.Disc{Centre: disc.Centre, RadiusMM: disc.RadiusMM * tracedMM / reachMM}, nil
	case j.Machine.Table.Fit:
		return motion.Disc{Centre: largest.Offset, RadiusMM: largest.Scale * tracedMM}, nil
	}
	if box, ok := geometry.Shape.(edge.Rectangle); ok && header["machine type"] != "polar" {
		// Sandify puts a rho of 1 at a rectangle's corners. A pattern for a round table would then leave this one.
		const slackMM, nearMM = 0.25, 1
		cornered := fit.Placement{Scale: 1, Offset: disc.Centre}
		if fit.Holds(box, corners, cornered, slackMM) && (header.isSandify() || !fit.Holds(box, corners, cornered, -nearMM)) {
			t.origin += ", with a rho of 1 at its corners"
			return motion.Disc{Centre: disc.Centre, RadiusMM: tracedMM}, nil
		}
	}
	if share := disc.RadiusMM / tracedMM / largest.Scale; share < 0.92 {
		t.warnings = append(t.warnings, fmt.Sprintf("in the table's largest circle the pattern has %.0f%% of the size that would fit: add --fit", math.Round(100*share)))
	}
	return disc, nil
}

func (j *Job) traceHull(radiusMM float64) (edge.Polygon, error) {
	var hull fit.Hull
	err := j.read(func(r io.Reader) error { return thr.Trace(r, motion.Disc{RadiusMM: radiusMM}, hull.Add) })
	return hull.Corners(), err
}

// enlarged draws a pattern larger on a table that turns.
type enlarged struct {
	motion.Kinematics
	factor float64
}

func (e enlarged) Ball(motors geom.Point) motion.Polar {
	ball := e.Kinematics.Ball(motors)
	ball.Rho /= e.factor
	return ball
}

func (e enlarged) Motors(ball motion.Polar) geom.Point {
	ball.Rho = min(ball.Rho*e.factor, 1)
	return e.Kinematics.Motors(ball)
}
