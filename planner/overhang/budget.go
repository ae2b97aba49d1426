package overhang

import "gproxy/geom"

const (
	// shortJobS is the least time that the cap on added time counts a job as.
	shortJobS = 600
	// spreadS is how much of the job the time that is left is spread over.
	spreadS = 20
	// rampMM is what a hold and its ramp cost, as a length at the slowed feed.
	rampMM = holdMM + rampStepMM
)

// budget caps the added time. Where the cap binds, it raises every ceiling in a
// layer by one factor, which changes slowly, so that it leaves no band on the part.
//
// Time is counted against the layer's fastest supported bead, not against a
// stretch's own feed. A file that has been gated thus spends the same again, and is not slowed twice.
type budget struct {
	share          float64
	freeS, spentS  float64
	rampS          float64 // of that, paid ahead for the ramp of the run in hand
	factor         float64
	layer, recent  demand
	topMMS, refMMS float64 // the fastest supported feed in this layer, and in the last that had one
	lastEnd        geom.Point
}

// demand is the time of some layers.
type demand struct {
	freeS float64 // with no gate
	// Of the stretches that have a ceiling: at it, and at the reference feed.
	slowS, fastS float64
}

func newBudget(share float64) budget { return budget{share: share, factor: 1} }

// creditShare returns how much of a short job's time may be spent ahead. The rest comes in as
// the job goes on. Under a tight cap it is none, since it would be gone in a few layers, and leave a band.
func (b *budget) creditShare() float64 {
	const tightShare, ampleShare, most = 0.3, 0.7, 0.75
	return most * min(max((b.share-tightShare)/(ampleShare-tightShare), 0), 1)
}

// pass counts time that no gate touches.
func (b *budget) pass(seconds float64) {
	b.freeS, b.layer.freeS = b.freeS+seconds, b.layer.freeS+seconds
}

func (b *budget) noteSupported(feedMMS float64) { b.topMMS = max(b.topMMS, feedMMS) }

// startsRun reports whether a stretch with a ceiling does not go on from the last one.
func (b *budget) startsRun(from, to geom.Point) bool {
	starts := geom.Distance(from, b.lastEnd) > crumbMM
	b.lastEnd = to
	return starts
}

// allow returns the feed that a stretch may be slowed to, which is its own if no time is left.
func (b *budget) allow(ceilingMMS, ownMMS, lengthMM float64, startsRun bool) (feedMMS float64) {
	refMMS := max(b.refMMS, ownMMS)
	b.pass(lengthMM / refMMS)
	if startsRun {
		lengthMM += rampMM
	}
	b.layer.slowS, b.layer.fastS = b.layer.slowS+lengthMM/ceilingMMS, b.layer.fastS+lengthMM/refMMS
	feedMMS = max(ceilingMMS, rungUnder(b.factor*ceilingMMS))
	costS := lengthMM/min(feedMMS, ownMMS) - lengthMM/refMMS
	if b.spentS+costS > b.share*max(b.freeS, shortJobS) {
		return max(ownMMS, ceilingMMS)
	}
	b.spentS += costS
	if startsRun {
		b.rampS = costS * rampMM / lengthMM
	}
	return feedMMS
}

// spendOnRamp counts time that the pace adds to what was allowed.
func (b *budget) spendOnRamp(seconds float64) {
	paidS := min(seconds, b.rampS)
	b.rampS, b.spentS = b.rampS-paidS, b.spentS+seconds-paidS
}

// nextLayer sets the factor from what the last layers wanted.
func (b *budget) nextLayer() {
	const memory, leastPace = 0.7, 0.1
	r := &b.recent
	*r = demand{memory*r.freeS + b.layer.freeS, memory*r.slowS + b.layer.slowS, memory*r.fastS + b.layer.fastS}
	if b.topMMS > 0 {
		b.refMMS = b.topMMS
	}
	b.layer, b.topMMS = demand{}, 0
	income, dueS := b.share, b.share*b.freeS
	if b.freeS < shortJobS {
		income *= 1 - b.creditShare()
		dueS += b.share * b.creditShare() * (shortJobS - b.freeS)
	}
	// A reserve keeps a layer that wants a little more than the last from running out.
	reserveS := b.share * min(spreadS, b.freeS/10)
	rate := max(income+(dueS-b.spentS-reserveS)/spreadS, leastPace*income)
	b.factor = 1
	if r.slowS > 0 {
		b.factor = max(r.slowS/(rate*r.freeS+r.fastS), 1)
	}
}
