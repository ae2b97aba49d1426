package trim

import (
	"cmp"
	"slices"
)

// visit is a stroke's place in a route.
type visit struct {
	stroke   int
	reversed bool
}

// route returns the order of strokes that needs the least travel around a
// closed border. Stroke i runs from places[2i] to places[2i+1], and the last two
// places are where the route starts and ends. Places are distances along the border.
//
// This is the rural postman problem, which a ring makes easy. Every place must
// be reached and left equally often, so the gaps between neighbouring places
// are travelled an odd and an even number of times by turns. That leaves two
// choices. In each, the odd gaps are travelled once, and the shortest even gaps
// that join the resulting loops twice. Any Euler trail of the better one is a best route.
func route(places []float64, lap float64) []visit {
	r := newRing(places, lap)
	first, firstMM := r.crossings(0)
	second, secondMM := r.crossings(1)
	if secondMM < firstMM {
		first = second
	}
	return r.trail(first)
}

// ring is the places in their order around the border. Gap i follows position i.
type ring struct {
	place    []int // by position
	position []int // by place
	gapMM    []float64
}

func newRing(places []float64, lap float64) *ring {
	n := len(places)
	r := &ring{place: count(n, 0, 1), position: make([]int, n), gapMM: make([]float64, n)}
	slices.SortStableFunc(r.place, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
	for i, place := range r.place {
		r.position[place] = i
		r.gapMM[i] = places[r.place[(i+1)%n]] - places[place]
	}
	r.gapMM[n-1] += lap
	return r
}

// count returns from, from+step and so on, below end.
func count(end, from, step int) []int {
	numbers := make([]int, 0, end/step)
	for i := from; i < end; i += step {
		numbers = append(numbers, i)
	}
	return numbers
}

// crossings returns how often each gap is travelled if those of this parity are travelled once.
func (r *ring) crossings(parity int) (times []uint8, totalMM float64) {
	n := len(r.place)
	times = make([]uint8, n)
	loops := unions(count(n, 0, 1))
	for place := 0; place < n; place += 2 {
		loops.join(r.position[place], r.position[place+1])
	}
	for gap := parity; gap < n; gap += 2 {
		loops.join(gap, (gap+1)%n)
		times[gap], totalMM = 1, totalMM+r.gapMM[gap]
	}
	spare := count(n, 1-parity, 2)
	slices.SortStableFunc(spare, func(a, b int) int { return cmp.Compare(r.gapMM[a], r.gapMM[b]) })
	for _, gap := range spare {
		if loops.join(gap, (gap+1)%n) {
			times[gap], totalMM = 2, totalMM+2*r.gapMM[gap]
		}
	}
	return times, totalMM
}

// trail is Hierholzer's algorithm. It walks from the end, since it finds the trail backwards.
func (r *ring) trail(times []uint8) []visit {
	type step struct {
		position int
		byStroke bool
	}
	n := len(r.place)
	strokes := n/2 - 1
	drawn := make([]bool, strokes)
	visits := make([]visit, 0, strokes)
	for stack := []step{{position: r.position[n-1]}}; len(stack) > 0; {
		at := stack[len(stack)-1]
		place, before := r.place[at.position], (at.position+n-1)%n
		switch stroke := place / 2; {
		case stroke < strokes && !drawn[stroke]:
			drawn[stroke] = true
			stack = append(stack, step{r.position[place^1], true})
		case times[at.position] > 0:
			times[at.position]--
			stack = append(stack, step{position: (at.position + 1) % n})
		case times[before] > 0:
			times[before]--
			stack = append(stack, step{position: before})
		default:
			stack = stack[:len(stack)-1]
			if at.byStroke {
				visits = append(visits, visit{stroke, place%2 == 1})
			}
		}
	}
	return visits
}

// unions is a disjoint-set forest: each entry is its parent.
type unions []int

func (u unions) root(i int) int {
	for u[i] != i {
		u[i] = u[u[i]]
		i = u[i]
	}
	return i
}

// join reports whether a and b were apart.
func (u unions) join(a, b int) bool {
	a, b = u.root(a), u.root(b)
	u[a] = b
	return a != b
}
