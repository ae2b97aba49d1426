package splice

import "gproxy/gcode"

// The drive gear flattens filament that it runs over too often, and then slips. Like
// Cura, a Writer counts the retractions within one retraction's length of filament.
const (
	// mostRetractions is the count from which a Writer adds none.
	mostRetractions = 10
	// spareRetractions of those are kept for going back to the part, where a string would show.
	spareRetractions = 2
	// firmwareRetractMM stands in for the length of a G10, which the file does not give.
	firmwareRetractMM = 2
)

// wear follows where on the filament the last retractions fell.
type wear struct {
	fedMM                 float64 // into beads
	retracted, byFirmware bool
	count                 int
	atMM                  [mostRetractions]float64 // a ring, written at count
}

func (w *wear) note(effect gcode.Effect, s *gcode.State) {
	was := w.retracted || w.byFirmware
	if m := &s.Move; effect == gcode.Moved && m.EMM != 0 {
		w.retracted = m.EMM < 0
		if m.Extrudes() {
			w.fedMM += m.EMM
		}
	}
	w.byFirmware = s.Retracted
	if !was && (w.retracted || w.byFirmware) {
		w.atMM[w.count%mostRetractions] = w.fedMM
		w.count++
	}
}

// allows reports whether one more retraction keeps the count within a limit.
func (w *wear) allows(h *Habits, limit int) bool {
	windowMM := h.RetractMM
	if h.FirmwareRetracts {
		windowMM = firmwareRetractMM
	}
	return w.count < limit || w.fedMM-w.atMM[(w.count-limit)%mostRetractions] > windowMM
}
