package marlin

import (
	"bytes"
	"strings"
	"time"

	"gproxy/gcode"
	"gproxy/stream/queue"
)

const (
	// maxStagedBytes leaves a staged line, once framed, within the smallest receive buffer.
	maxStagedBytes = 50
	// maxStagedTime leaves out moves that gain nothing, since a stop must first erase what is staged.
	maxStagedTime = 150 * time.Millisecond
	// After an error so many lines go unstaged, and after a false alarm a tenth as many.
	calmLines = 300
)

// Erase removes a staged line: Marlin's line is at most 95 bytes.
var Erase = strings.Repeat("\b", 100) + "\n"

// demand tells whether the controller wants moves as fast as the link brings them. A full
// planner holds each ok back until a move has ended, so prompt oks mean that it has room.
// Estimates of the moves' times cannot tell: one wrong acceleration puts them out several times over.
type demand struct {
	heldBack int // oks to moves, in a row
}

func (d *demand) observe(c *queue.Command, took, roundTrip time.Duration) {
	// A whole line takes 7 ms to an 8-bit board at 115200 baud.
	const prompt = 12 * time.Millisecond
	switch {
	case c.Class != queue.Move:
	case took <= max(prompt, 2*roundTrip):
		d.heldBack = 0
	default:
		d.heldBack++
	}
}

// outrunsLink stays true over a few long moves, since the short ones of a curve come in bursts between them.
func (d *demand) outrunsLink() bool { return d.heldBack < 4 }

// stageNext sends the next move without its newline, if the link is what holds the machine back.
func (m *Link) stageNext() {
	if m.calm > 0 || !m.demand.outrunsLink() || m.next != m.done+1 || m.recovery.underWay() || m.queue.HasAhead() {
		return
	}
	flying, c := m.at(m.done).command, m.queue.Peek()
	if flying == nil || c == nil || flying.Class != queue.Move || c.Class != queue.Move || !c.Plain ||
		c.Duration > maxStagedTime || len(c.Text) > maxStagedBytes {
		return
	}
	m.frame(m.next, c)
	line := m.at(m.next)
	body, safe := stagedPart(line.frame)
	if !safe {
		return
	}
	m.queue.Take()
	m.next++
	line.tries = 1
	m.ToController = append(m.ToController, body...)
	m.staged, m.unverified = true, true
}

// stagedPart returns a frame without the last digit of its checksum. If gproxy dies, another program's
// first line joins that, and safe says that the firmware refuses the two, whether or not that line has a checksum.
func stagedPart(frame []byte) (body []byte, safe bool) {
	body = frame[:len(frame)-1]
	return body, !bytes.HasSuffix(frame, []byte("*0")) && gcode.XOR(body) != 0
}

// commitStaged ends the staged line, now that the one before it has its ok.
func (m *Link) commitStaged() {
	line := m.at(m.done + 1)
	m.staged, m.sentAt = false, m.Now
	m.SendLine(line.frame[len(line.frame)-1:])
	m.await(linkWaiting, m.timeouts.forCommand(line.command, m.Now, false))
}
