package support

// fuzz tells fuzzy skin, whose bumps stick out at random, from a wall with small ledges. It counts how often the path has swerved lately.
type fuzz int

// on reports whether the newest bead is on fuzzy skin. A calm stretch now and then does not end it.
func (f *fuzz) on(l *layer) bool {
	const sure, most = 8, 16
	if l.swerves() {
		*f = min(*f+1, most)
		return true
	}
	*f = max(*f-2, 0)
	return *f >= sure
}

// swerves reports whether the path has been swerving from side to side.
func (l *layer) swerves() bool {
	const backMM, leastSine, leastSwerves = 6, 0.1, 3
	swerves, side := 0, float32(0)
	for n := len(l.strands) - 1; n > 0 && l.strands[n].odometerMM > l.odometerMM-backMM; n-- {
		a, b := &l.strands[n-1], &l.strands[n]
		if a.from.add(a.along).sub(b.from).square() > bendMM*bendMM {
			break
		}
		if turn := a.along.cross(b.along); turn*turn > leastSine*leastSine*a.along.square()*b.along.square() {
			if turn*side < 0 {
				swerves++
			}
			side = turn
		}
	}
	return swerves >= leastSwerves
}
