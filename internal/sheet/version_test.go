package sheet

import (
	"strings"
	"testing"
)

func TestOnlyALaterFormatIsRefused(t *testing.T) {
	s, err := Read(strings.NewReader("id,format_version\na,1\nb,\nc,3\nd,2\n"), []Column{{"id"}, {VersionColumn}})
	if err != nil || len(s.Rows) != 4 {
		t.Fatal(s, err)
	}
	for _, row := range s.Rows {
		if err := row.CheckVersion(); (err != nil) != (row.Text("id") == "c") {
			t.Errorf("row %s gives %v", row.Text("id"), err)
		}
	}
}
