package host

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"strconv"
	"time"

	"gproxy/gcode"
	"gproxy/stream/event"
	"gproxy/stream/wire"
)

// lineSeed is for the hashes that tell a repeated line from another with its number.
var lineSeed = maphash.MakeSeed()

// silence is the silence after which a host is taken to be waiting for something.
const silence = 500 * time.Millisecond

const outOfSequence = "Line Number is not Last Line Number+1"

// verdict is what to do with a host's line.
type verdict uint8

const (
	accepted   verdict = iota
	renumbered         // it was an M110
	repeated           // it has been accepted before, so it earns an ok and does not run
	rejected           // the host has been asked for it again, or will be
)

// resetLines are the M110s that hosts start a job with, and cannot send again when asked.
var resetLines = [...]struct {
	text string
	next int
}{{"N-1 M110*15", 0}, {"N-1 M110 N-1*125", 0}, {"N0 M110 N0*125", 1}}

// sequence checks a host's line numbers and checksums, as Marlin does. Unlike
// Marlin it also catches a line whose N or newline was damaged.
type sequence struct {
	*wire.Bus
	next      int
	former    int  // what an earlier host would send next, in case this is the same one
	numbering bool // the host has sent a good numbered line
	fresh     bool // it may start at 0 or 1 without an M110
	recent    [64]uint64

	wanted  bool // next has been asked for again
	dropped bool // lines have been ignored since
	// printcore sends a line for the request and another for its ok, and from then on runs ahead
	// of the replies. So the ok is kept from a host that starts as printcore does, unless it waits for it.
	eager    bool
	withheld int

	timer   wire.Timer
	stalled wire.Timer // a numbered line lacks its newline
}

// mayStartOver is called when the controller has restarted, and with it the host's numbers.
func (q *sequence) mayStartOver() { q.fresh, q.wanted, q.dropped = true, false, false }

func (q *sequence) check(l *gcode.Line) verdict {
	switch intact := l.Numbered && l.Checksum == gcode.ChecksumGood && isIntact(l); {
	case intact:
		q.numbering = true
	case l.Numbered && l.Checksum == gcode.ChecksumNone:
		return q.damaged(l, "No Checksum with line number")
	case l.Numbered || q.lostItsNumber(l):
		return q.damaged(l, "checksum mismatch")
	}
	if l.Code.Traits().Has(gcode.SetsLineNumber) {
		if last, given := l.Value('N'); given {
			q.restart(last)
		} else if l.Numbered {
			q.restart(float64(l.Number))
		}
		return renumbered
	}
	if !l.Numbered {
		return accepted
	}
	sum := maphash.Bytes(lineSeed, l.Raw)
	slot := &q.recent[l.Number&(len(q.recent)-1)]
	switch {
	case l.Number == q.next || q.fresh && (l.Number == 0 || l.Number == 1 && q.next > 0 || l.Number == q.former && !q.wanted):
		q.next, *slot = l.Number+1, sum
		q.fresh, q.wanted, q.dropped = false, false, false
		return accepted
	case l.Number < q.next && *slot == sum:
		return repeated
	}
	return q.reject(outOfSequence, false)
}

func (q *sequence) restart(last float64) {
	if q.wanted && !q.fresh && q.next > 1 {
		q.Notify(event.Warning, "the host started over without sending line "+strconv.Itoa(q.next)+" again, as it was asked to")
	}
	q.next, q.eager = int(min(max(last, -1<<30), 1<<30))+1, last == -1
	q.fresh, q.wanted, q.dropped = false, false, false
	clear(q.recent[:])
}

// isIntact catches what an XOR cannot: an added NUL, and two lines joined.
func isIntact(l *gcode.Line) bool {
	if l.Code.IsMove() && l.Readable() {
		return true // neither would be
	}
	return !wire.HasControlBytes(l.Raw) && (l.Code.TakesText() || l.Code == gcode.Extended || bytes.IndexByte(l.Command(), '*') < 0)
}

// lostItsNumber reports whether an unnumbered line is all or part of a numbered one.
func (q *sequence) lostItsNumber(l *gcode.Line) bool {
	raw := l.Raw
	if len(raw) == 0 {
		return false
	}
	if star := bytes.LastIndexByte(raw, '*'); star >= 0 {
		sum, err := strconv.ParseUint(string(raw[star+1:]), 10, 8)
		isText := l.Code.TakesText() || l.Code == gcode.Blank || l.Code == gcode.Extended && bytes.IndexByte(raw, '=') >= 0
		_, resets := damagedReset(raw)
		if err == nil && (resets || isRepairable(raw[:star], byte(sum)) || q.wanted || q.numbering && !isText) {
			return true
		}
	}
	return raw[0] == 'N' && (len(raw) == 1 || l.Code == gcode.Bare) ||
		q.wanted && isDigit(raw[0]) || q.numbering && wire.HasControlBytes(l.Command())
}

// isRepairable reports whether the checksum would be right with an N put back in front.
func isRepairable(body []byte, sum byte) bool {
	matches := func(rest []byte) bool {
		return len(rest) > 0 && (isDigit(rest[0]) || rest[0] == '-') && gcode.XOR(rest)^'N' == sum
	}
	return len(body) > 2 && (matches(body) || matches(body[1:]) || body[1] == 'N' && matches(body[2:]))
}

func (q *sequence) damaged(l *gcode.Line, complaint string) verdict {
	if next, resets := damagedReset(l.Raw); resets {
		wanted := q.wanted && q.next == next
		q.restart(float64(next - 1))
		q.wanted = wanted
	}
	return q.reject(complaint, l.Numbered && l.Number == q.next)
}

// damagedReset reports whether a line was one of resetLines, and the number that follows that.
func damagedReset(line []byte) (next int, ok bool) {
	for _, reset := range resetLines {
		if isDamagedCopy(line, reset.text) {
			return reset.next, true
		}
	}
	return 0, false
}

// isDamagedCopy reports whether line is text with one byte changed, added or
// lost, or the larger part of it.
func isDamagedCopy(line []byte, text string) bool {
	shorter := min(len(line), len(text))
	front, back := 0, 0
	for front < shorter && line[front] == text[front] {
		front++
	}
	for back < shorter && line[len(line)-1-back] == text[len(text)-1-back] {
		back++
	}
	isPart := (front == len(line) || back == len(line)) && 2*len(line) >= len(text)-1
	return isPart || front+back >= max(len(line), len(text))-1
}

// reject asks for the next line, once. Lines already on their way are dropped
// in silence, or each would send the host back again.
func (q *sequence) reject(complaint string, isRetry bool) verdict {
	if q.wanted && !isRetry {
		q.dropped, q.timer = true, q.After(silence)
		return rejected
	}
	q.wanted, q.dropped = true, false
	q.ToHost = fmt.Appendf(q.ToHost, "Error:%s, Last Line: %d\nResend: %d\n", complaint, q.next-1, q.next)
	if q.eager {
		q.withheld++
		q.timer = q.After(silence)
	} else {
		q.ToHost = append(q.ToHost, "ok\n"...)
	}
	return rejected
}

// heard puts off any reminder, since the host is not waiting. Partial is what it has sent of its next line.
func (q *sequence) heard(partial []byte) {
	if q.timer != 0 {
		q.timer = q.After(silence)
	}
	q.stalled = 0
	if len(partial) > 1 && partial[0] == 'N' && (isDigit(partial[1]) || partial[1] == '-') {
		q.stalled = q.After(silence)
	}
}

// remind prompts a host that has gone quiet. Owed says that it is waiting for the controller.
func (q *sequence) remind(owed bool) {
	switch {
	case q.wanted && q.dropped:
		q.reject(outOfSequence, true)
	case q.withheld > 0 && owed:
		q.timer = q.After(silence)
	case q.withheld > 0:
		q.eager = q.eager && !q.wanted
		q.ToHost = append(q.ToHost, bytes.Repeat([]byte("ok\n"), q.withheld)...)
		q.withheld = 0
	}
}

func isDigit(c byte) bool { return c-'0' < 10 }
