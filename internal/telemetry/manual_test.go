package telemetry

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

func TestTheManualMatchesThePayloads(t *testing.T) {
	content, err := os.ReadFile(testkit.Repo("docs", "mqtt.md"))
	if err != nil {
		t.Fatal(err)
	}
	manual := string(content)

	examples := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(manual, -1)
	for i, payload := range []any{&status.State{}, &status.Risk{}, &status.Event{}} {
		text := json.RawMessage(examples[i][1])
		if err := json.Unmarshal(text, payload); err != nil {
			t.Fatal(err)
		}
		if shown, sent := asObject(t, text), asObject(t, payload); !reflect.DeepEqual(shown, sent) {
			t.Errorf("the manual shows\n%v\nand gproxy would send\n%v", shown, sent)
		}
	}

	names := options(status.EventTypes)
	for _, command := range status.Commands {
		names = append(names, "cmd/"+command)
	}
	entityIDs := map[string]bool{}
	for _, isTable := range []bool{true, false} {
		for key, e := range discover("ender", isTable, []string{"a"}).Components {
			names, entityIDs[e.EntityID] = append(names, key), true
		}
	}
	for _, name := range names {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
	card, err := os.ReadFile(testkit.Repo("configs", "home-assistant.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range regexp.MustCompile(`\w+\.gproxy_ender_\w+`).FindAllString(manual+string(card), -1) {
		if !entityIDs[id] {
			t.Errorf("the manual's card has %s, which is no entity", id)
		}
	}
}
