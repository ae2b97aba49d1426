package scaffold

import (
	"io"
	"math"
	"slices"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner/splice"
)

// Support runs at its layer's mean speed, within these bounds. A thin wall shakes at more, and a roof is a bridge.
const leastMMS, mostMMS, roofMMS = 15, 50, 25

// A stop is a level that has support.
type stop struct {
	router
	k int
}

func (s *stop) level() *level { return &s.levels[s.k] }

// stopsOf returns the levels that have support, in the order of the file.
func stopsOf(objects []*object, obstacles *obstacles) (stops []stop) {
	for _, o := range objects {
		for k := range o.levels {
			if len(o.levels[k].columns) > 0 {
				stops = append(stops, stop{router{o, obstacles}, k})
			}
		}
	}
	slices.SortFunc(stops, func(a, b stop) int { return a.level().line - b.level().line })
	return stops
}

// write copies the file, and lays support at each stop.
func (r *Result) write(w io.Writer, file *splice.File, stops []stop, profile *splice.Profile) error {
	job, copied := file.StartTimed(), int64(0)
	var text []byte
	err := file.Each(func(lines *gcode.Reader) error {
		if len(stops) == 0 {
			return io.EOF
		}
		job.Run(&lines.Line)
		copied += int64(len(lines.Line.Raw))
		if _, err := w.Write(lines.Line.Raw); err != nil || stops[0].level().line != lines.Count {
			return err
		}
		out := splice.NewWriter(&job, profile, lines.Ending)
		out.Text = text[:0]
		if lines.Unterminated {
			out.Text = append(out.Text, lines.Ending...)
		}
		r.lay(out, &stops[0], profile)
		count, added := out.Finish(&job)
		r.Add(added, r.Moved(lines.Count))
		r.Insert(lines.Count+1, count)
		stops, text = stops[1:], out.Text
		_, err := w.Write(out.Text)
		return err
	})
	if err != nil {
		return err
	}
	r.finish()
	return file.Copy(w, copied, math.MaxInt64)
}

// lay writes one level's support, nearest piece first, and goes back to where the job was.
func (r *Result) lay(w *splice.Writer, s *stop, profile *splice.Profile) {
	l, pieces := s.level(), s.pieces(s.k)
	if len(pieces) == 0 {
		return
	}
	tool := &profile.Tools[l.tool]
	ePerMM, feedMMS := tool.EPerMM3*l.heightMM*l.pitchMM, gcode.Round(min(max(l.lengthMM/l.takesS, leastMMS), mostMMS), 0)
	stroke := func(paths []geom.Path, feedMMS float64) {
		for _, p := range paths {
			p = startingNear(p, w.State.Position)
			w.Travel(geom.Point{X: p[0].X, Y: p[0].Y, Z: l.zMM}, w.Habits().TravelMMS)
			for _, to := range p[1:] {
				w.Extrude(geom.Point{X: to.X, Y: to.Y, Z: l.zMM}, ePerMM, feedMMS)
			}
			r.PlasticMM3 += p.LengthMM() * l.pitchMM * l.heightMM
		}
	}
	w.Say("; " + splice.SupportStart)
	w.SetTags(w.Job.Tags.For(profile.Features.Support, l.widthMM, l.heightMM))
	for len(pieces) > 0 {
		next := nearest(pieces, w.State.Position)
		stroke(pieces[next].walls, feedMMS)
		stroke(pieces[next].roof, min(feedMMS, roofMMS))
		pieces = slices.Delete(pieces, next, next+1)
		w.ShowProgress()
	}
	w.Restore()
	w.Say("; " + splice.SupportEnd)
	w.SetTags(w.Job.Tags)
}

func nearest(pieces []piece, to geom.Point) (best int) {
	leastMM := math.Inf(1)
	for i := range pieces {
		if mm := geom.Distance(pieces[i].start, to); mm < leastMM {
			best, leastMM = i, mm
		}
	}
	return best
}
