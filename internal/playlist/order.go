package playlist

import (
	"math/rand/v2"
	"slices"
)

// order decides which pattern comes next. It has no I/O.
type order struct {
	shuffle  bool
	patterns []pattern
	bad      map[pattern]bool // until the file changes
	// drawn holds the patterns of this round of a shuffle.
	drawn map[string]bool
	last  string
	next  string // empty if there is none
	// chosen is set if next was asked for by name.
	chosen bool
}

func newOrder(shuffle bool) order {
	return order{shuffle: shuffle, bad: map[pattern]bool{}, drawn: map[string]bool{}}
}

func (o *order) find(name string) (pattern, bool) {
	i, found := slices.BinarySearchFunc(o.patterns, name, func(p pattern, name string) int { return compareNames(p.name, name) })
	if !found {
		return pattern{}, false
	}
	return o.patterns[i], true
}

// update takes the folder as it is now.
func (o *order) update(patterns []pattern) {
	o.patterns = patterns
	for p := range o.bad {
		if now, _ := o.find(p.name); now != p {
			delete(o.bad, p)
		}
	}
	// A pattern that has been announced stays next, except that a new file takes its place in the order.
	if p, found := o.find(o.next); !found || o.bad[p] || !o.shuffle && !o.chosen {
		o.pick()
	}
}

// choose makes a pattern the next one, and gives it another chance if it was bad.
func (o *order) choose(p pattern) {
	delete(o.bad, p)
	o.next, o.chosen = p.name, true
}

// take returns the next pattern, and moves on.
func (o *order) take() (pattern, bool) {
	p, found := o.find(o.next)
	if found {
		o.last, o.drawn[p.name] = p.name, true
		o.pick()
	}
	return p, found
}

func (o *order) reject(p pattern) {
	o.bad[p] = true
	o.update(o.patterns)
}

func (o *order) pick() {
	good := slices.DeleteFunc(slices.Clone(o.patterns), func(p pattern) bool { return o.bad[p] })
	o.next, o.chosen = "", false
	if len(good) == 0 {
		return
	}
	if !o.shuffle {
		after := slices.IndexFunc(good, func(p pattern) bool { return compareNames(p.name, o.last) > 0 })
		o.next = good[max(after, 0)].name
		return
	}
	// Each is drawn once in a round, and none twice in a row.
	if len(good) > 1 {
		good = slices.DeleteFunc(good, func(p pattern) bool { return p.name == o.last })
	}
	if left := slices.DeleteFunc(slices.Clone(good), func(p pattern) bool { return o.drawn[p.name] }); len(left) > 0 {
		good = left
	} else {
		clear(o.drawn)
	}
	o.next = good[rand.N(len(good))].name
}
