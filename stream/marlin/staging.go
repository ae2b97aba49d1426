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

// staging is what decides whether a move waits in the controller, and whether one does.
type staging struct {
	canStage   bool
	staged     bool // line next-1 is in the controller without its last digit and newline
	unverified bool // lines were staged since the controller last said where it stands
	calm       int  // lines to go before staging again
	markers    int
	spelled    []byte

	// A full planner holds each ok back until a move has ended, so prompt oks mean that the link is the limit.
	// Estimates of the moves' times cannot tell: one wrong acceleration puts them out several times over.
	heldBack int // oks to moves, in a row
	// silent holds the settings that were last answered with ok alone, so that a move may be staged behind them.
	silent map[gcode.Code]bool
}

// observe learns from the clean ok to c.
func (m *Link) observe(c *queue.Command) {
	// A whole line takes 7 ms to an 8-bit board at 115200 baud.
	const prompt = 12 * time.Millisecond
	m.calm = max(m.calm-1, 0)
	switch {
	case c.Class == queue.Setting && c.Code.Letter() == gcode.M:
		m.silent[c.Code] = !m.recovery.explained
	case c.Class != queue.Move:
	case m.Now-m.sentAt <= max(prompt, 2*m.timeouts.roundTrip):
		m.heldBack = 0
	default:
		m.heldBack++
	}
}

// outrunsLink stays true over a few long moves, since the short ones of a curve come in bursts between them.
// The first of a burst shows itself: it is over before an unstaged line has had its ok.
func (s *staging) outrunsLink(next *queue.Command) bool {
	const lineTime = 5 * time.Millisecond
	return s.heldBack < 4 || next.Duration < lineTime
}

// stageNext sends the next move without its newline, if the link is what holds the machine back.
func (m *Link) stageNext() {
	if m.calm > 0 || m.next != m.done+1 || m.recovery.underWay() || m.queue.HasAhead() {
		return
	}
	flying, c := m.at(m.done).command, m.queue.Peek()
	if flying == nil || c == nil || flying.Class != queue.Move && !m.silent[flying.Code] || c.Class != queue.Move || !c.Plain ||
		c.Duration > maxStagedTime || len(c.Text) > maxStagedBytes || !m.outrunsLink(c) {
		return
	}
	m.spelled = appendChanges(m.spelled[:0], c, flying)
	m.frame(m.next, c, m.spelled)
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

// appendChanges appends a tiny move without the Z and the F that the move in flight has just set.
// Nothing can come between the two: a move that is erased is spelled afresh when its turn comes.
func appendChanges(dst []byte, c, flying *queue.Command) []byte {
	const longestTinyMove = 50 * time.Millisecond
	if !isPacked(c) || !isPacked(flying) || c.Duration == 0 || c.Duration > longestTinyMove {
		return append(dst, c.Text...)
	}
	rest := c.Text
	for _, letter := range [...]byte{'Z', 'F'} {
		before, word, after := cutWord(rest, letter)
		if len(word) == 0 || letter == 'Z' && c.To.Z != flying.To.Z {
			continue
		}
		if _, inForce, _ := cutWord(flying.Text, letter); bytes.Equal(word, inForce) {
			dst, rest = append(dst, before...), after
		}
	}
	return append(dst, rest...)
}

// cutWord finds a word in a move that is spelled without spaces.
func cutWord(text []byte, letter byte) (before, word, after []byte) {
	start := bytes.IndexByte(text, letter)
	if start < 0 {
		return text, nil, nil
	}
	end := start + 1
	for end < len(text) && text[end] < 'A' {
		end++
	}
	return text[:start], text[start:end], text[end:]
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
	m.await(linkWaiting, m.timeouts.forCommand(line.command, &m.queue.Planner, false))
}
