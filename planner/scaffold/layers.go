package scaffold

import (
	"cmp"
	"math"
	"slices"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner/splice"
)

// sameMM is how close two heights are that count as one.
const sameMM = 0.01

// A course is beads that one tool lays in a row, for one object and at one height.
type course struct {
	zMM   float64
	label string
	tool  int
	// line is that of the last bead after which support can go, or 0.
	line                  int
	lengthMM, eMM, takesS float64
	ofPart                bool // not all of it is the slicer's support
	box                   geom.Box
	sunkMM                float64 // below the top of its print when it starts, as a low wipe tower is
	print                 *printRun
}

// A printRun is what is printed from the bed up in one go: the whole job, or one object of a sequential print.
type printRun struct {
	box, bedBox geom.Box // of all its beads, and of its objects' first layers
	spiralMM    float64  // the length of beads that climb
	flatMM      float64
	courses     []*course
	earlier     []*printRun
	reach       reach
}

// layers records the courses of a job.
type layers struct {
	courses  []*course
	extents  []extent // one for each course
	radiusMM float64  // of the bead that is farthest from the origin
}

// An extent is all that is laid from one course's start to the next one's, skirts and towers included.
type extent struct {
	box      geom.Box
	spiralMM float64
}

// add takes a bead at a known place, and returns its course.
func (l *layers) add(job *splice.Job, line *gcode.Line, number int, role role) *course {
	m := &job.State.Move
	flat, last := m.From.Z == m.To.Z, len(l.courses)-1
	if last < 0 || flat && role.ofAnObject() && !l.courses[last].continuedBy(job) {
		l.courses = append(l.courses, &course{zMM: m.To.Z, label: job.Label, tool: job.State.Tool, box: geom.EmptyBox()})
		l.extents, last = append(l.extents, extent{box: geom.EmptyBox()}), last+1
	}
	c, e := l.courses[last], &l.extents[last]
	// An arc's ends do not bound it, but they and its middle are places that the job reaches.
	for _, p := range [...]geom.Point{m.From, m.At(0.5), m.To} {
		if role != purge {
			e.box.Grow(p)
			l.radiusMM = max(l.radiusMM, p.NormXY())
		}
	}
	if !flat {
		e.spiralMM += m.LengthMM
	} else if role.ofAnObject() {
		c.box.Grow(m.From)
		c.box.Grow(m.To)
		c.ofPart = c.ofPart || role != slicerSupport
		if job.Block == splice.Sliced && job.Plain(line) {
			c.line, c.lengthMM, c.eMM, c.takesS = number, c.lengthMM+m.LengthMM, c.eMM+m.EMM, c.takesS+m.LengthMM/m.FeedMMS
		}
	}
	return c
}

func (c *course) continuedBy(job *splice.Job) bool {
	return c.zMM == job.State.Move.To.Z && c.label == job.Label && c.tool == job.State.Tool
}

// finish divides the courses into prints, and returns the way to an object's levels.
func (l *layers) finish(profile *splice.Profile) func(*course) *object {
	const leastCourses = 4 // fewer are purge lines
	var prints []*printRun
	var topMM, lowestMM float64
	for i, c := range l.courses {
		if i == 0 || len(prints[len(prints)-1].courses) >= leastCourses && startsAgain(l.courses[i:], topMM) {
			prints = append(prints, &printRun{box: geom.EmptyBox(), bedBox: geom.EmptyBox(), earlier: prints})
			topMM, lowestMM = 0, math.Inf(1)
		}
		p := prints[len(prints)-1]
		if len(p.courses) < leastCourses && c.zMM <= support.BedMM && c.zMM < lowestMM {
			topMM, lowestMM = c.zMM, c.zMM // what came before was purged in the air
		}
		c.print, c.sunkMM, p.courses, topMM = p, topMM-c.zMM, append(p.courses, c), max(topMM, c.zMM)
		p.spiralMM, p.flatMM = p.spiralMM+l.extents[i].spiralMM, p.flatMM+c.lengthMM
		p.box.Join(l.extents[i].box)
		if c.zMM <= support.BedMM {
			p.bedBox.Join(c.box)
		}
	}
	for _, p := range prints {
		p.reach = newReach(p, l.radiusMM, profile.HeadRadiusMM)
	}
	type key struct {
		print *printRun
		label string
	}
	objects := map[key]*object{}
	return func(c *course) *object {
		k := key{c.print, c.label}
		if objects[k] == nil {
			objects[k] = newObject(c.print, c.label, profile)
		}
		return objects[k]
	}
}

// startsAgain reports whether the first of some courses goes back to the bed for
// another object. After a visit to a low wipe tower, the job returns to the top.
func startsAgain(courses []*course, topMM float64) bool {
	const leastDropMM, looked = 0.5, 3
	zMM, heights := courses[0].zMM, 0
	if zMM > support.BedMM || zMM > topMM-leastDropMM {
		return false
	}
	for _, c := range courses {
		if c.zMM-zMM > 2*support.BedMM || c.zMM >= topMM && c.zMM-zMM > leastDropMM {
			return false
		}
		if c.zMM != zMM {
			heights++
		}
		zMM = c.zMM
		if heights == looked {
			break
		}
	}
	return true
}

// A level is a layer of an object, in which support can be laid.
type level struct {
	*course
	heightMM float64
	// clearMM is the lowest layer that may lie over support here, across the gap that lets it break away.
	clearMM float64
	// pitchMM and widthMM are those of a bead of support, which is as wide as the nozzle.
	pitchMM, widthMM float64
	columns          []*column // that have a ring here, in the order of planning
}

// An object is what one print lays under one label.
type object struct {
	*printRun
	label  string
	levels []level // from the bed up, for as far as there is no gap
}

func newObject(p *printRun, label string, profile *splice.Profile) *object {
	const (
		leastShare = 0.6 // of a bead's height; less is a wall at half a layer
		mostHeight = 1.6 // in nozzles
	)
	o := &object{printRun: p, label: label}
	part := p.partBox()
	beadMM := func(c *course) float64 {
		tool := &profile.Tools[c.tool]
		return c.eMM / c.lengthMM / tool.EPerMM3 / tool.PitchMM
	}
	own := slices.DeleteFunc(slices.Clone(p.courses), func(c *course) bool {
		// A purge line lies away from the part, and from a low tower the nozzle could not get back to it.
		return c.label != label || c.line == 0 || !c.box.Overlaps(part) || c.sunkMM > leastShare*beadMM(c)
	})
	// Of several at one height, the last is taken.
	slices.SortFunc(own, func(a, b *course) int { return cmp.Or(cmp.Compare(a.zMM, b.zMM), b.line-a.line) })
	onRaft := true
	for _, c := range own {
		// Beside the part, the slicer's support may have layers of its own.
		onRaft = onRaft && !c.ofPart
		if !c.ofPart && !onRaft {
			continue
		}
		tool, heightMM := &profile.Tools[c.tool], max(c.zMM, 0.1)
		if n := len(o.levels); n > 0 {
			below := &o.levels[n-1]
			heightMM = c.zMM - below.zMM
			if c.line < below.line || heightMM < max(leastShare*min(beadMM(c), beadMM(below.course)), 3*sameMM) {
				continue
			}
		}
		if heightMM > mostHeight*tool.NozzleMM {
			break
		}
		o.levels = append(o.levels, level{course: c, heightMM: heightMM, pitchMM: tool.NozzleMM - support.RoundedSides*heightMM, widthMM: tool.NozzleMM})
	}
	o.setGaps()
	return o
}

func (o *object) setGaps() {
	const leastGapMM = 0.14 // a thinner one fuses
	for k := range o.levels {
		l, gap := &o.levels[k], k+1
		for gap < len(o.levels) && o.levels[gap].zMM-l.zMM < leastGapMM {
			gap++
		}
		l.clearMM = l.zMM + max(l.heightMM, leastGapMM) + l.heightMM
		if gap+1 < len(o.levels) {
			l.clearMM = o.levels[gap+1].zMM
		}
	}
}

// levelUnder returns the highest level that can carry a layer: across the gap, or touching it. It is -1 if there is none.
func (o *object) levelUnder(zMM float64, touching bool) int {
	above, _ := slices.BinarySearchFunc(o.levels, zMM, func(l level, zMM float64) int {
		if touching && l.zMM < zMM-sameMM || !touching && l.clearMM < zMM+sameMM {
			return -1
		}
		return 1
	})
	return above - 1
}

// reaches reports whether the levels go up to a layer.
func (o *object) reaches(zMM float64) bool {
	n := len(o.levels)
	return n > 0 && o.levels[n-1].clearMM > zMM-sameMM
}
