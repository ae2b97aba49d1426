package overhang

import (
	"math"

	"gproxy/planner"
)

const (
	// holdMM is how far a slowed feed lasts past the need for it, so that it does not flicker over facets.
	holdMM = 1.9
	// rampStepMM is the length over which the feed then doubles.
	rampStepMM = 0.5
	// A feed is kept for up to keepMM while the ceiling is less than keepRatio times it.
	keepMM, keepRatio = 10, 1.45
)

// pace smooths the feed along one path. It falls at once, since the firmware
// brakes ahead of a slow move, and comes back in a ramp.
type pace struct {
	feedMMS float64 // the last that was needed; 0 once the job's own is back
	sinceMM float64 // since it was needed
	keptMM  float64 // since it was the ceiling itself
	gates   planner.Gates
	lastMMS float64 // given to the move in hand, if that cannot be split
	facets  facets
}

// facets notices a path that needs slowing again and again at an even pitch, as a twisted polygon does.
type facets struct {
	gapMM, lastGapMM float64 // since slowing was last needed, and before that
	seen             bool    // it has been needed
	holdMM           float64 // that spans the next gap, or 0
}

// need ends a gap.
func (f *facets) need() {
	const longestMM, slack = 8, 1.3
	if f.seen && f.gapMM > 0 {
		f.holdMM = 0
		if f.gapMM < min(longestMM, slack*f.lastGapMM) && f.lastGapMM < slack*f.gapMM {
			f.holdMM = slack * f.gapMM
		}
		f.lastGapMM = f.gapMM
	}
	f.gapMM, f.seen = 0, true
}

// limit returns the most that the ramp allows here, and how far that lasts.
func (p *pace) limit() (feedMMS, untilMM float64) {
	const roundingMM = 1e-6
	if p.feedMMS == 0 {
		return math.Inf(1), math.Inf(1)
	}
	heldMM := max(holdMM, p.facets.holdMM)
	steps := max(math.Floor((p.sinceMM+roundingMM-heldMM)/rampStepMM)+1, 0)
	return p.feedMMS * math.Exp2(steps), heldMM + steps*rampStepMM - p.sinceMM
}

// next goes on along a stretch with a ceiling, or 0 for none. It returns the
// feed, or 0 for the job's own, and for how much of the length that holds.
func (p *pace) next(ceilingMMS, ownMMS, lengthMM float64) (feedMMS, forMM float64) {
	if ceilingMMS != 0 {
		p.facets.need()
	}
	feedMMS, forMM = p.advance(ceilingMMS, ownMMS, lengthMM)
	if ceilingMMS == 0 {
		p.facets.gapMM += forMM
	}
	return feedMMS, forMM
}

func (p *pace) advance(ceilingMMS, ownMMS, lengthMM float64) (feedMMS, forMM float64) {
	limitMMS, untilMM := p.limit()
	switch {
	case ceilingMMS > p.feedMMS && ceilingMMS < keepRatio*p.feedMMS && limitMMS == p.feedMMS && p.keptMM+lengthMM < keepMM:
		p.sinceMM, p.keptMM = 0, p.keptMM+lengthMM
		return p.feedMMS, lengthMM
	case ceilingMMS != 0 && ceilingMMS <= limitMMS:
		p.feedMMS, p.sinceMM, p.keptMM = ceilingMMS, 0, 0
		return ceilingMMS, lengthMM
	case limitMMS >= worthShare*ownMMS:
		*p = pace{facets: p.facets}
		return 0, lengthMM
	}
	forMM = max(untilMM, crumbMM)
	if lengthMM-forMM < crumbMM {
		forMM = lengthMM
	}
	p.sinceMM += forMM
	return limitMMS, forMM
}

// whole is next for a move that cannot be split. Only its first piece decides.
func (p *pace) whole(ceilingMMS, ownMMS, lengthMM float64, first bool) (feedMMS float64) {
	if !first {
		return p.lastMMS
	}
	if p.sinceMM+lengthMM > holdMM+spillMM {
		*p = pace{} // the ramp would slow all of it
	}
	feedMMS, forMM := p.next(ceilingMMS, ownMMS, lengthMM)
	p.sinceMM, p.lastMMS = p.sinceMM+lengthMM-forMM, feedMMS
	return feedMMS
}
