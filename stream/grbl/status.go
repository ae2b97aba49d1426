package grbl

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gproxy/geom"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// State is what a status report says that the machine is doing.
type State uint8

// The states.
const (
	NoStatus State = iota // the line is no report
	Idle                  // which it also says during a dwell
	Moving                // running, jogging, homing, or slowing down for a hold
	Held                  // standing, with moves left
	Alarm
)

// Status is a report.
type Status struct {
	State State
	// Position is in work coordinates, if the report has one.
	Position geom.Point
	Placed   bool
}

// ParseStatus reads the state in "<Hold:0|MPos:…>".
func ParseStatus(report []byte) Status {
	end := bytes.IndexAny(report, "|,>")
	if end < 2 || report[0] != '<' || !wire.ContainsAny(report, "Pos:", "|") {
		return Status{}
	}
	switch state := string(report[1:end]); {
	case state == "Idle" || state == "Check" || state == "Sleep":
		return Status{State: Idle}
	case state == "Hold" || state == "Hold:0" || state == "Door" || state == "Door:0" || state == "Door:1" || state == "Tool":
		return Status{State: Held}
	case strings.HasPrefix(state, "Alarm"):
		return Status{State: Alarm}
	}
	return Status{State: Moving}
}

// point reads a field such as "MPos:1.000,2.000,0.000".
func point(report []byte, label string) (p geom.Point, ok bool) {
	_, rest, found := bytes.Cut(report, []byte(label))
	if end := bytes.IndexAny(rest, "|>"); end >= 0 {
		rest = rest[:end]
	}
	_, err := fmt.Sscanf(string(rest), "%f,%f", &p.X, &p.Y)
	return p, found && err == nil
}

// freeBuffers finds "Bf:15,128", and returns where its first number stands.
func freeBuffers(report []byte) (blocks, receiveBytes, start, end int, ok bool) {
	before, field, found := bytes.Cut(report, []byte("|Bf:"))
	first, second, _ := bytes.Cut(field, []byte(","))
	start = len(before) + len("|Bf:")
	blocks, receiveBytes = wire.FirstNumber(first), wire.FirstNumber(second)
	return blocks, receiveBytes, start, start + len(first), found && blocks >= 0 && receiveBytes >= 0
}

// Found takes the last report from before the link began.
func (g *Link) Found(report []byte) {
	if len(report) > 0 {
		g.weAsked = 1
		g.receiveStatus(report)
	}
}

func (g *Link) receiveStatus(report []byte) {
	status := ParseStatus(report)
	if offset, ok := point(report, "WCO:"); ok {
		g.offset = offset
	}
	status.Position, status.Placed = point(report, "WPos:")
	if !status.Placed {
		status.Position, status.Placed = point(report, "MPos:")
		status.Position = status.Position.Sub(g.offset)
	}
	// A report may cross the reset or the cycle start that ends its hold.
	if status.State != Held || g.phase < resetting && g.Now >= g.resumesBy {
		g.follow(status.State)
	}
	if status.Placed {
		g.position = status.Position
	}
	var relayed []byte
	if g.hostAsked || g.weAsked == 0 {
		relayed, g.hostAsked = g.truthful(report), false
	} else {
		g.weAsked--
	}
	g.listener.Reported(status, relayed)
	switch {
	case status.State == NoStatus:
	case g.phase == aborting && status.State != Moving:
		g.listener.Stood(status)
	case g.phase == aborting && wire.HasPrefix(report, "<Run"):
		g.Realtime(FeedHold) // the host has resumed it
	case (status.State == Idle || status.State == Alarm) && g.flying.Len() > 0:
		g.idleWithRepliesMissing(report)
	default:
		g.idleSince = 0
	}
}

// follow corrects what is known of the alarm and the planner.
func (g *Link) follow(state State) {
	switch planner := &g.queue.Planner; state {
	case NoStatus:
		return
	case Moving:
		planner.Run(g.Now)
	case Held:
		planner.Hold(g.Now)
	default:
		planner.Rest()
	}
	if state == Alarm {
		g.setLock(Locked)
	} else {
		g.setLock(Unlocked)
	}
}

// truthful makes a report count the moves that the host believes the controller has.
func (g *Link) truthful(report []byte) []byte {
	held := g.heldMoves()
	if held == 0 {
		return report
	}
	if blocks, _, start, end, ok := freeBuffers(report); ok {
		rewritten := strconv.AppendInt(bytes.Clone(report[:start]), int64(max(blocks-held, 0)), 10)
		report = append(rewritten, report[end:]...)
	}
	if rest, idle := bytes.CutPrefix(report, []byte("<Idle")); idle {
		report = append([]byte("<Run"), rest...)
	}
	return report
}

func (g *Link) heldMoves() int {
	count := g.queue.WaitingMoves()
	for i := range g.flying.Len() {
		if g.flying.At(i).Class == queue.Move {
			count++
		}
	}
	return count
}

// idleWithRepliesMissing recovers from lost oks. A controller that stays idle
// with nothing to read has run all that it was sent. The fence shows that it is not merely slow.
func (g *Link) idleWithRepliesMissing(report []byte) {
	if _, free, _, _, ok := freeBuffers(report); ok && free < g.capacity-1 {
		g.idleSince = 0
		return
	}
	if g.idleSince == 0 {
		g.idleSince = g.Now
		g.timer = wire.Earliest(g.timer, g.After(briefWait))
		return
	}
	// GRBL says Idle during a dwell, and while a spindle spins up.
	wait := briefWait
	for i := range g.flying.Len() {
		if c := g.flying.At(i); c.Class == queue.Barrier && c.From != queue.FromLink {
			wait += c.Duration + pollInterval
		}
	}
	const fenceWait = 5 * time.Second
	switch {
	case g.Now-g.idleSince < wait:
	case g.fencedAt == 0:
		g.fencedAt = g.Now
		for _, text := range [...]string{"", fence} {
			g.transmit(g.queue.Bypass(text))
		}
	case g.Now-g.fencedAt >= fenceWait:
		for g.flying.Len() > 0 {
			g.answered(nil)
		}
	}
}
