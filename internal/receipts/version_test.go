package receipts

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"testing"
)

func TestAVersion1ReceiptIsWrittenBackWithNothingLostOrMadeUp(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.json")
	must(t, err)
	r, err := decode(bytes.NewReader(stored))
	must(t, err)
	var written bytes.Buffer
	must(t, r.WriteJSON(&written))

	var want, got map[string]any
	must(t, json.Unmarshal(stored, &want))
	must(t, json.Unmarshal(written.Bytes(), &got))
	simulation, _ := want["simulation"].(map[string]any)
	simulation["risk_before"], simulation["verdict"] = nil, nil
	if !reflect.DeepEqual(got, want) || !r.Summary().OldScale {
		t.Errorf("got %s", &written)
	}
}
