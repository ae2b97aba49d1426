package grbl

import (
	"fmt"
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

// ParseState reads the state in "<Hold:0|MPos:…>".
func ParseState(report string) State {
	end := strings.IndexAny(report, "|,>")
	if end < 2 || report[0] != '<' || !wire.Contains(report, "Pos:", "|") {
		return NoStatus
	}
	switch report[1:end] {
	case "Idle", "Check", "Sleep":
		return Idle
	case "Hold", "Hold:0", "Door", "Door:0", "Door:1", "Tool":
		return Held
	}
	if strings.HasPrefix(report, "<Alarm") {
		return Alarm
	}
	return Moving
}

// pair reads the first two numbers of a field, such as "MPos:1.000,2.000,0.000" or "Bf:15,128".
func pair(report, label string) (p geom.Point, ok bool) {
	_, rest, found := strings.Cut(report, label)
	_, err := fmt.Sscanf(rest, "%f,%f", &p.X, &p.Y)
	return p, found && err == nil
}

// Found takes the last report from before the link began.
func (g *Link) Found(report string) {
	if report != "" {
		g.weAsked = 1
		g.receiveStatus(report)
	}
}

func (g *Link) receiveStatus(report string) {
	status := Status{State: ParseState(report)}
	if offset, ok := pair(report, "WCO:"); ok {
		g.offset = offset
	}
	status.Position, status.Placed = pair(report, "WPos:")
	if !status.Placed {
		status.Position, status.Placed = pair(report, "MPos:")
		status.Position = status.Position.Sub(g.offset)
	}
	// A report may cross the reset or the cycle start that ends its hold.
	if status.State != Held || g.phase < resetting && g.Now >= g.resumesBy {
		g.follow(status.State)
	}
	if status.Placed {
		g.position = status.Position
	}
	var relayed string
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
	case (status.State == Idle || status.State == Alarm) && len(g.queue.Flying) > 0:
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
		planner.Run()
	case Held:
		planner.Hold()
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
func (g *Link) truthful(report string) string {
	waiting, flying := g.queue.Count(queue.Moves)
	if waiting+flying == 0 {
		return report
	}
	if free, ok := pair(report, "|Bf:"); ok {
		report = strings.Replace(report, fmt.Sprint("|Bf:", free.X), fmt.Sprint("|Bf:", max(int(free.X)-waiting-flying, 0)), 1)
	}
	return strings.Replace(report, "<Idle", "<Run", 1)
}

// idleWithRepliesMissing recovers from lost oks. A controller that stays idle
// with nothing to read has run all that it was sent. The fence shows that it is not merely slow.
func (g *Link) idleWithRepliesMissing(report string) {
	if free, ok := pair(report, "|Bf:"); ok && int(free.Y) < g.capacity-1 {
		g.idleSince = 0
		return
	}
	if g.idleSince == 0 {
		g.idleSince = g.Now
		g.Within(&g.timer, briefWait)
		return
	}
	// GRBL says Idle during a dwell, and while a spindle spins up.
	wait := briefWait
	for _, c := range g.queue.Flying {
		if c.Class == queue.Barrier && c.From != queue.FromLink {
			wait += c.Duration + pollInterval
		}
	}
	const fenceWait = 5 * time.Second
	switch {
	case g.Now-g.idleSince < wait:
	case g.fencedAt == 0:
		g.fencedAt = g.Now
		for _, text := range [...]string{"", fence} {
			g.SendLine(g.queue.Bypass(text).Text)
		}
	case g.Now-g.fencedAt >= fenceWait:
		for len(g.queue.Flying) > 0 {
			g.answered("")
		}
	}
}
