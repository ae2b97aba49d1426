package gcode

import "iter"

// Lines yields the lines of a text in memory, with their endings, as a Scanner would cut them.
func Lines(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(text) > 0 {
			length := lineLength(text)
			if length == 0 {
				length = len(text)
			}
			if !yield(text[:length]) {
				return
			}
			text = text[length:]
		}
	}
}
