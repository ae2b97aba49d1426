package job

import (
	"io"

	"gproxy/classify/support"
	"gproxy/gcode"
)

// lookAhead works out what holds each move of the prepared file up on another core, since that
// is nearly half of the work and depends on no decision. Stop returns once the file is no longer being read.
func (j *Job) lookAhead() (below *support.Relay, stop func()) {
	below, sender := support.NewRelay()
	state, done := j.Machine.NewState(), make(chan struct{})
	go func() {
		defer close(done)
		defer sender.Close()
		sender.Break(j.read(func(r io.Reader) error { return mapFile(sender, gcode.NewReader(r), state) }))
	}()
	return below, func() {
		below.Leave()
		<-done
	}
}

func mapFile(sender *support.Sender, lines *gcode.Reader, state gcode.State) error {
	var presumer gcode.Presumer
	below := support.NewMap()
	for lines.Next() {
		line := &lines.Line
		if line.Code == gcode.Blank {
			continue
		}
		move := presumer.See(&state, state.Apply(line), line)
		if move != nil && !sender.Send(below.Add(move)) {
			return nil
		}
	}
	sender.End(below.End())
	return lines.Err()
}
