package splice

import (
	"cmp"

	"gproxy/gcode"
)

const (
	// shortTravelMM is crossed without retracting, as slicers do by default.
	shortTravelMM = 2
	// mostRetractMM is more than a travel retracts, and less than unloading does.
	mostRetractMM = 12
	// mostLiftMM is more than a travel lifts, and less than parking does.
	mostLiftMM = 3
	// assumedTravelMMS is for a job that has shown no travel.
	assumedTravelMMS = 40
)

// Habits are how a tool travels. Added travels do the same.
type Habits struct {
	RetractMM, RetractMMS, PrimeMMS float64
	FirmwareRetracts                bool
	LiftMM, LiftMMS                 float64
	TravelMMS                       float64
}

// votes count how often each value above 0 has been seen.
type votes map[float64]int

func (v *votes) add(value float64) {
	value = gcode.Round(value, 3)
	if value > 0 {
		if *v == nil {
			*v = votes{}
		}
		(*v)[value]++
	}
}

// winner returns the most common value, the largest of equals, and its count.
func (v votes) winner() (value float64, count int) {
	for other, n := range v {
		if n > count || n == count && other > value {
			value, count = other, n
		}
	}
	return value, count
}

func (v votes) value() float64 {
	value, _ := v.winner()
	return value
}

// A travel is what happens between two beads.
type travel struct {
	tool                  int
	afterBead             bool // false in start code and after a macro, which park and unload
	fromZ, topZ           float64
	retractedMM, primedMM float64
	byFirmware            bool

	retractMMS, primeMMS, liftMMS, travelMMS float64
}

func (t *travel) add(m *gcode.Move) {
	inPlace := m.From.X == m.To.X && m.From.Y == m.To.Y
	switch {
	case m.EMM < 0:
		t.retractedMM -= m.EMM
		if inPlace {
			t.retractMMS = m.FeedMMS
		}
	case m.EMM > 0:
		t.primedMM, t.primeMMS = t.primedMM+m.EMM, m.FeedMMS
	case m.From.Z == m.To.Z && m.LengthMM > shortTravelMM:
		t.travelMMS = m.FeedMMS
	case m.From.Z != m.To.Z:
		t.liftMMS = m.FeedMMS
	}
	t.topZ = max(t.topZ, m.To.Z)
}

// habitVotes sum up one tool's travels. A travel that does not retract or lift
// has no vote on that: a job that hops only now and then still hops.
type habitVotes struct {
	retractMM, retractMMS, primeMMS, liftMMS, travelMMS votes
	// A lift at a layer change may be counted from either layer, so those decide only if there are no others.
	liftMM, layerLiftMM votes
	byFirmware          int
}

func (h *habitVotes) add(t *travel, toZ float64) {
	h.travelMMS.add(t.travelMMS)
	h.liftMMS.add(t.liftMMS)
	h.retractMMS.add(t.retractMMS)
	h.primeMMS.add(t.primeMMS)
	if t.byFirmware {
		h.byFirmware++
	} else if amountMM := min(t.retractedMM, t.primedMM); amountMM <= mostRetractMM {
		h.retractMM.add(amountMM)
	}
	switch liftMM := t.topZ - max(t.fromZ, toZ); {
	case liftMM > mostLiftMM:
	case t.fromZ == toZ:
		h.liftMM.add(liftMM)
	default:
		h.layerLiftMM.add(liftMM)
	}
}

func (h *habitVotes) habits() Habits {
	retractMM, retractions := h.retractMM.winner()
	travelMMS := cmp.Or(h.travelMMS.value(), assumedTravelMMS)
	return Habits{
		RetractMM: retractMM, FirmwareRetracts: h.byFirmware > retractions,
		// A job may retract only while it wipes.
		RetractMMS: cmp.Or(h.retractMMS.value(), h.primeMMS.value()), PrimeMMS: h.primeMMS.value(),
		LiftMM: cmp.Or(h.liftMM.value(), h.layerLiftMM.value()), LiftMMS: cmp.Or(h.liftMMS.value(), travelMMS),
		TravelMMS: travelMMS,
	}
}
