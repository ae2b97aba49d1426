package main

import (
	"fmt"
	"testing"

	"gproxy/device/sim"
	"gproxy/internal/receipts"
	"gproxy/internal/testkit"
)

func TestPassAndFailOverMQTTReachTheReceipt(t *testing.T) {
	broker := testkit.StartBroker(t)
	subscriber := broker.Subscribe("gproxy/mk3/#")
	p := serve(t, newBoard(t, sim.Marlin(), 5000), "--material=PLA", "--name=mk3", "--mqtt", broker.URL)
	subscriber.Await("gproxy/mk3/availability", "online")
	say := func(payload string) { subscriber.Publish("gproxy/mk3/cmd/outcome", payload) }
	store := receipts.NewStore(p.dir)
	await := func(id string, passed bool) {
		t.Helper()
		testkit.Eventually(t, fmt.Sprint(id, " has passed = ", passed), func() bool {
			got := testkit.Must(store.Get(id)).Outcome.Passed
			return got != nil && *got == passed
		})
	}

	say("pass")
	subscriber.Await("gproxy/mk3/event", "there are no receipts")
	p.run("send", cantilever).succeed()
	awaitReceipt(t, p, receipts.Done)
	printed := testkit.Must(store.Last()).ID
	p.run("analyze", "--receipt", cube).succeed()

	say("Pass\n")
	await(printed, true)
	say(fmt.Sprintf(`{"id": %q, "passed": false}`, printed))
	await(printed, false)
	say("maybe")
	subscriber.Await("gproxy/mk3/event", "want pass, fail")
	await(printed, false)
	if analyzed := testkit.Must(store.Last()); analyzed.Outcome.Passed != nil {
		t.Error("a verdict went to a file that was only analyzed")
	}
}
