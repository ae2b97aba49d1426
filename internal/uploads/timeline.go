package uploads

import "sort"

// Timeline is a dry run's modelled time, by the number of commands sent. It
// leaves out the moves that the firmware has taken and has yet to run.
type Timeline []moment

type moment struct {
	lines   int64
	seconds float64
	waits   bool // for a heater, which takes as long as it takes
}

// add keeps moments a second apart, or a thousandth of the time so far, and every wait.
func (t *Timeline) add(m moment) {
	if m.seconds >= t.TotalS()+max(1, m.seconds/1000) || m.waits {
		*t = append(*t, m)
	}
}

// TotalS returns the job's whole time.
func (t Timeline) TotalS() float64 {
	if len(t) == 0 {
		return 0
	}
	return t[len(t)-1].seconds
}

// Between returns the least and the most of the job's time that can have passed when the controller has taken so many lines,
// and may be running up to aheadLines more by the time that it next says so.
func (t Timeline) Between(lines, aheadLines int64) (leastS, mostS float64) {
	next := sort.Search(len(t), func(i int) bool { return t[i].lines > lines })
	leastS = t[:next].TotalS()
	mostS = leastS
	for _, m := range t[next:] {
		if mostS = m.seconds; m.waits || m.lines > lines+aheadLines {
			break
		}
	}
	return leastS, mostS
}
