package scaffold

import (
	"cmp"
	"io"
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

// Write copies the file that was planned, with the support in place. No line of the job changes.
func (r *Result) Write(w io.Writer, in io.Reader) (*splice.Change, error) {
	var stops []stop
	for _, o := range r.objects {
		for k := range o.levels {
			if len(o.levels[k].columns) > 0 {
				stops = append(stops, stop{router{o, r.obstacles}, k})
			}
		}
	}
	slices.SortFunc(stops, func(a, b stop) int { return a.level().line - b.level().line })
	job, lines, change := r.firmware.Start(), gcode.NewReader(in), new(splice.Change)
	for lines.Next() {
		job.Run(&lines.Line)
		if _, err := w.Write(lines.Line.Raw); err != nil {
			return nil, err
		}
		if len(stops) == 0 || stops[0].level().line != lines.Count {
			continue
		}
		out := splice.NewWriter(&job, r.profile, lines.Ending)
		if lines.Unterminated {
			out.Text = append(out.Text, lines.Ending...)
		}
		r.lay(out, &stops[0])
		count, added := out.Finish(&job)
		change.Add(added, change.Moved(lines.Count))
		change.Insert(lines.Count+1, count)
		if _, err := w.Write(out.Text); err != nil {
			return nil, err
		}
		stops = stops[1:]
	}
	r.finish(change)
	return change, lines.Err()
}

// lay writes one level's support, nearest piece first, and goes back to where the job was.
func (r *Result) lay(w *splice.Writer, s *stop) {
	l, pieces := s.level(), s.pieces(s.k)
	if len(pieces) == 0 {
		return
	}
	tool := &r.profile.Tools[l.tool]
	ePerMM, feedMMS := tool.EPerMM3*l.heightMM*l.pitchMM, gcode.Round(min(max(l.lengthMM/l.takesS, leastMMS), mostMMS), 0)
	stroke := func(paths []path, feedMMS float64) {
		for _, p := range paths {
			p = p.startingNear(w.State.Position)
			w.Travel(geom.Point{X: p[0].X, Y: p[0].Y, Z: l.zMM}, w.Habits().TravelMMS)
			for _, to := range p[1:] {
				w.Extrude(geom.Point{X: to.X, Y: to.Y, Z: l.zMM}, ePerMM, feedMMS)
			}
			r.PlasticMM3 += p.lengthMM() * l.pitchMM * l.heightMM
		}
	}
	w.Say("; " + splice.SupportStart)
	w.SetTags(w.Job.Tags.For(r.profile.Features.Support, l.widthMM, l.heightMM))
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
	awayMM := func(p piece) float64 {
		if len(p.walls) == 0 {
			return geom.Distance(p.roof[0][0], to)
		}
		return geom.Distance(p.walls[0][0], to)
	}
	for i := range pieces {
		if cmp.Less(awayMM(pieces[i]), awayMM(pieces[best])) {
			best = i
		}
	}
	return best
}
