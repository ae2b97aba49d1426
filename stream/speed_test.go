package stream_test

import (
	"bytes"
	"testing"

	"gproxy/stream"
)

// instantSession returns a function that takes one move from a host to a controller that answers at once.
func instantSession(t testing.TB, board string) func() {
	c := newConversation(t, board)
	s, ok := c.s, []byte("ok\n")
	var lines [][]byte
	for i, line := range append([]string{"M110 N0"}, curve(999, 0.3, 100, board != "grbl")...) {
		if board != "grbl" {
			line = numbered(i, line)
		} else if i == 0 {
			continue
		}
		lines = append(lines, []byte(line+"\n"))
	}
	next := 0
	return func() {
		s.FromHost(lines[next%len(lines)])
		next++
		for range bytes.Count(s.ToController(), ok[2:]) {
			s.FromController(ok)
		}
		dropEvents(s)
		if !bytes.HasPrefix(s.ToHost(), ok[:2]) || s.Phase() != stream.Ready {
			t.Fatalf("line %d was not acknowledged", next)
		}
	}
}

func TestALineAllocatesNothing(t *testing.T) {
	for _, board := range []string{"staging", "grbl"} {
		line := instantSession(t, board)
		batch := func() {
			for range 1000 {
				line()
			}
		}
		if allocations := testing.AllocsPerRun(30, batch); allocations > 10 {
			t.Errorf("%s: %v allocations for 1000 lines", board, allocations)
		}
	}
}

func BenchmarkSession(b *testing.B) {
	for _, board := range []string{"staging", "grbl"} {
		b.Run(board, func(b *testing.B) {
			line := instantSession(b, board)
			for b.Loop() {
				line()
			}
		})
	}
}
