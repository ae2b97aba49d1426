package stream

// queue is a ring that grows, and allocates nothing once it has.
type queue[T any] struct {
	items      []T // its length is a power of two
	head, size int
}

func (q *queue[T]) at(i int) T { return q.items[(q.head+i)&(len(q.items)-1)] }

func (q *queue[T]) grow() {
	if q.size < len(q.items) {
		return
	}
	items := make([]T, max(8, 2*q.size))
	for i := range q.size {
		items[i] = q.at(i)
	}
	q.items, q.head = items, 0
}

func (q *queue[T]) push(item T) {
	q.grow()
	q.items[(q.head+q.size)&(len(q.items)-1)] = item
	q.size++
}

func (q *queue[T]) pushFront(item T) {
	q.grow()
	q.head = (q.head - 1) & (len(q.items) - 1)
	q.items[q.head] = item
	q.size++
}

func (q *queue[T]) pop() T {
	var zero T
	item := q.items[q.head]
	q.items[q.head] = zero
	q.head = (q.head + 1) & (len(q.items) - 1)
	q.size--
	return item
}
