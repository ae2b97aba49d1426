package raster

import "math"

// bucketsPerCell sets how finely arrivals are ordered. The error that this adds is
// far below that of the first-order scheme (Yatziv, Bartesaghi and Sapiro, 2006).
const bucketsPerCell = 16

// bucketQueue is a priority queue that sorts into a ring of buckets, and not within one.
type bucketQueue struct {
	buckets      [64][]arrival
	bucketsPerMM float32
	current      int64
	next         int // in the current bucket
	kept         int // of its arrivals, that are due in a later lap
	count        int
}

type arrival struct {
	bucket int64
	at     int32
}

func (q *bucketQueue) start(cellMM float32) {
	for n := range q.buckets {
		q.buckets[n] = q.buckets[n][:0]
	}
	q.bucketsPerMM, q.current, q.next, q.kept = bucketsPerCell/cellMM, math.MinInt64, 0, 0
}

func (q *bucketQueue) list(bucket int64) *[]arrival {
	return &q.buckets[bucket&int64(len(q.buckets)-1)]
}

func (q *bucketQueue) push(t float32, at int) {
	bucket := max(int64(least(t, 1e12)*q.bucketsPerMM), q.current)
	list := q.list(bucket)
	*list = append(*list, arrival{bucket, int32(at)})
	q.count++
}

func (q *bucketQueue) pop() int {
	for idle := 0; ; idle++ {
		list := q.list(q.current)
		for q.next < len(*list) {
			a := (*list)[q.next]
			q.next++
			if a.bucket == q.current {
				q.count--
				return int(a.at)
			}
			(*list)[q.kept] = a
			q.kept++
		}
		*list, q.next, q.kept = (*list)[:q.kept], 0, 0
		q.current++
		if idle == len(q.buckets) {
			q.current = q.earliest()
		}
	}
}

func (q *bucketQueue) earliest() int64 {
	bucket := int64(math.MaxInt64)
	for _, list := range q.buckets {
		for _, a := range list {
			bucket = min(bucket, a.bucket)
		}
	}
	return bucket
}
