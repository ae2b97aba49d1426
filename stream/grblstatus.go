package stream

import (
	"bytes"
	"strconv"
	"time"
)

// grblState returns "Hold:0" of "<Hold:0|MPos:…>".
func grblState(report []byte) []byte {
	if end := bytes.IndexAny(report, "|,>"); end > 0 {
		return report[1:end]
	}
	return nil
}

// freeBuffers finds "Bf:15,128", and returns where its first number stands.
func freeBuffers(report []byte) (blocks, receiveBytes, start, end int, ok bool) {
	before, field, found := bytes.Cut(report, []byte("|Bf:"))
	first, second, _ := bytes.Cut(field, []byte(","))
	start = len(before) + len("|Bf:")
	blocks, receiveBytes = firstNumber(first), firstNumber(second)
	return blocks, receiveBytes, start, start + len(first), found && blocks >= 0 && receiveBytes >= 0
}

func (g *grblLink) receiveStatus(report []byte) {
	state := string(grblState(report))
	if g.locked = state == "Alarm" || hasPrefix(report, "<Alarm:"); g.locked {
		g.hold.confident = false
	}
	relay := g.hostAsked || !g.weAsked
	g.hostAsked, g.weAsked = false, false
	if relay {
		g.events.heardGRBL(g.truthful(report), nil)
	}
	switch {
	case g.aborting:
		if state == "Idle" || state == "Hold:0" || state == "Hold" || state == "Door:0" || state == "Door:1" || g.locked {
			g.events.stoodStill()
		} else if state == "Run" {
			g.realtime(feedHold) // the host has resumed it
		}
	case (state == "Idle" || g.locked) && g.flying.size > 0:
		g.idleWithRepliesMissing(report)
	default:
		g.idleSince = 0
	}
}

// truthful makes a report count the moves that the host believes the controller has.
func (g *grblLink) truthful(report []byte) []byte {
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

func (g *grblLink) heldMoves() int {
	count := 0
	for _, commands := range [...]*queue[*command]{&g.flying, &g.hold.waiting} {
		for i := range commands.size {
			if commands.at(i).class == move {
				count++
			}
		}
	}
	return count
}

// idleWithRepliesMissing recovers from lost oks. A controller that stays idle
// with nothing to read has run all that it was sent. The fence shows that it is not merely slow.
func (g *grblLink) idleWithRepliesMissing(report []byte) {
	if _, free, _, _, ok := freeBuffers(report); ok && free < g.capacity-1 {
		g.idleSince = 0
		return
	}
	if g.idleSince == 0 {
		g.idleSince = g.now
		g.timer = earliest(g.timer, g.after(grblBriefWait))
		return
	}
	// GRBL says Idle during a dwell, and while a spindle spins up.
	wait := grblBriefWait
	for i := range g.flying.size {
		if c := g.flying.at(i); c.class == barrier && c.from != fromSetup {
			wait += c.duration + grblPollInterval
		}
	}
	const fenceWait = 5 * time.Second
	switch {
	case g.now-g.idleSince < wait:
	case g.fencedAt == 0:
		g.fencedAt = g.now
		for _, text := range [...]string{"", fence} {
			c := g.hold.newCommand(fromSetup)
			c.text = append(c.text, text...)
			g.hold.open++
			g.transmit(c)
		}
	case g.now-g.fencedAt >= fenceWait:
		for g.flying.size > 0 {
			g.answered(nil)
		}
	}
}
