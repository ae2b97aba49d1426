//go:build unix

package telemetry

import (
	"testing"

	"gproxy/internal/status"
	"gproxy/internal/status/statustest"
	"gproxy/internal/testkit"
)

type tableWithFolder struct {
	*statustest.Machine
	status.Folder
}

func (tableWithFolder) Patterns() []string { return []string{"star.thr"} }

func TestAnEmptyPlayStartsTheFolderAndADeletionDoesNot(t *testing.T) {
	t.Parallel()
	const play = "gproxy/t/cmd/play"
	broker := testkit.StartBroker(t)
	all := broker.Subscribe("#")
	all.Retain(play, "PRESS")
	d := prepare(t, on(broker), "t", status.Table)
	d.publisher.machine = tableWithFolder{Machine: d.Machine}
	d.start(t)
	all.Await("gproxy/t/availability", online)
	for range 3 {
		all.Retain(play, "") // as a tool does that clears every topic it has seen
		all.Publish(play, "")
		all.Retain(play, "star.thr")
		all.Retain(play, "")
		all.Publish("gproxy/t/cmd/cancel", "PRESS")
		d.Expect(t, `play ""`, `play "star.thr"`, `cancel "PRESS"`)
	}
	d.ExpectNothing(t)
}

func TestWithoutAWitnessAnEmptyPlayIsRefused(t *testing.T) {
	_, d, all := running(t)
	all.Publish("gproxy/p/cmd/play", "")
	all.Await("gproxy/p/event", "send PRESS")
	d.ExpectNothing(t)
}
