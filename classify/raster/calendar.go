package raster

import "math"

// daysPerCell sets how finely arrivals are ordered. The error that this adds is
// far below that of the first-order scheme (Yatziv, Bartesaghi and Sapiro, 2006).
const daysPerCell = 16

// calendar is a priority queue that sorts into a ring of days, and not within one.
type calendar struct {
	days      [64][]arrival
	daysPerMM float32
	today     int64
	next      int // in today's list
	kept      int // of today's arrivals, that are due in a later lap
	count     int
}

type arrival struct {
	day int64
	at  int32
}

func (c *calendar) start(cellMM float32) {
	for n := range c.days {
		c.days[n] = c.days[n][:0]
	}
	c.daysPerMM, c.today, c.next, c.kept = daysPerCell/cellMM, math.MinInt64, 0, 0
}

func (c *calendar) list(day int64) *[]arrival { return &c.days[day&int64(len(c.days)-1)] }

func (c *calendar) push(t float32, at int) {
	day := max(int64(least(t, 1e12)*c.daysPerMM), c.today)
	list := c.list(day)
	*list = append(*list, arrival{day, int32(at)})
	c.count++
}

func (c *calendar) pop() int {
	for idle := 0; ; idle++ {
		list := c.list(c.today)
		for c.next < len(*list) {
			a := (*list)[c.next]
			c.next++
			if a.day == c.today {
				c.count--
				return int(a.at)
			}
			(*list)[c.kept] = a
			c.kept++
		}
		*list, c.next, c.kept = (*list)[:c.kept], 0, 0
		c.today++
		if idle == len(c.days) {
			c.today = c.earliest()
		}
	}
}

func (c *calendar) earliest() int64 {
	day := int64(math.MaxInt64)
	for _, list := range c.days {
		for _, a := range list {
			day = min(day, a.day)
		}
	}
	return day
}
