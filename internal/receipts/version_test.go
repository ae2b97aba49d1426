package receipts

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"gproxy/internal/testkit"
)

func TestAVersion1ReceiptIsWrittenBackWithNothingLostOrMadeUp(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.json")
	testkit.Check(t, err)
	r, err := decode(bytes.NewReader(stored))
	testkit.Check(t, err)
	var written bytes.Buffer
	testkit.Check(t, r.WriteJSON(&written))

	var want, got map[string]any
	testkit.Check(t, json.Unmarshal(stored, &want))
	testkit.Check(t, json.Unmarshal(written.Bytes(), &got))
	simulation, _ := want["simulation"].(map[string]any)
	simulation["risk_before"], simulation["verdict"] = nil, nil
	if !reflect.DeepEqual(got, want) || !r.Summary().OldScale {
		t.Errorf("got %s", &written)
	}
}
