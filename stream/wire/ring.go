package wire

// Ring is a queue that grows, and allocates nothing once it has.
type Ring[T any] struct {
	items      []T // its length is a power of two
	head, size int
}

// Len returns the number of items.
func (r *Ring[T]) Len() int { return r.size }

// At returns an item, counting from the oldest.
func (r *Ring[T]) At(i int) T { return r.items[(r.head+i)&(len(r.items)-1)] }

func (r *Ring[T]) grow() {
	if r.size < len(r.items) {
		return
	}
	items := make([]T, max(8, 2*r.size))
	for i := range r.size {
		items[i] = r.At(i)
	}
	r.items, r.head = items, 0
}

// Push adds the newest item.
func (r *Ring[T]) Push(item T) {
	r.grow()
	r.items[(r.head+r.size)&(len(r.items)-1)] = item
	r.size++
}

// PushFront adds an item before the oldest.
func (r *Ring[T]) PushFront(item T) {
	r.grow()
	r.head = (r.head - 1) & (len(r.items) - 1)
	r.items[r.head] = item
	r.size++
}

// Pop removes the oldest item.
func (r *Ring[T]) Pop() T {
	var zero T
	item := r.items[r.head]
	r.items[r.head] = zero
	r.head = (r.head + 1) & (len(r.items) - 1)
	r.size--
	return item
}
