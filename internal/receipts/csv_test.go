package receipts

import (
	"encoding/csv"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"gproxy/internal/testkit"

	"golang.org/x/text/encoding/unicode"
)

func indexOf(t testing.TB, jobs ...string) (*Store, Index, []string) {
	t.Helper()
	store := NewStore(t.TempDir())
	ids := saved(t, store, jobs...)
	list, err := store.List(0)
	testkit.Check(t, err)
	return store, NewIndex(list), ids
}

func TestEachWayOfSavingASheetGivesTheSameOutcomes(t *testing.T) {
	_, index, ids := indexOf(t, "häkchen.gcode", "arm.gcode", "unused.gcode")
	const clean = "job,passed,curl_mm\nhäkchen.gcode,pass,0.45\narm.gcode,fail,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	testkit.Check(t, err)
	want := map[string]*Entry{ids[0]: {Outcome: Outcome{Passed: new(true), CurlMM: new(0.45)}}, ids[1]: {Outcome: Outcome{Passed: new(false)}}}
	for name, text := range map[string]string{
		"clean":           clean,
		"Excel":           "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac":         strings.ReplaceAll(clean, "\n", "\r"),
		"Unicode text":    utf16,
		"German":          "sep=;\nJob;Passed;Curl (mm)\nhäkchen.gcode;WAHR;0,45\narm.gcode;FALSCH;\n;;\n",
		"titled":          "Overhang \"tests\", May\n,,\n\n,Max curl,Result,File name,\n,0.45 mm,OK,Häkchen,\n,n/a,Failed,ARM.GCODE,\n,,,unused,\n",
		"typed, with IDs": fmt.Sprintf("id, curl, pass\n%s, \"0,45\", yes\n%s, -, no", ids[0], ids[1][16:]),
	} {
		if got, err := Import("sheet.csv", strings.NewReader(text), index); err != nil || !reflect.DeepEqual(got.Entries, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestASheetThatIsWrongOrAmbiguousIsRefusedWithItsCause(t *testing.T) {
	_, index, _ := indexOf(t, "a.gcode", "twice.gcode", "twice.gcode")
	for text, want := range map[string]string{
		"":                             "no header row",
		"job,curl (in)\na,0.1":         "no header row",
		"passed,curl\nyes,1":           "no column id or job",
		"job,curl,curl_mm\na,1,2":      "line 1: two columns give curl_mm",
		"job,curl\na,0,45":             "line 2: 3 cells under 2 headings",
		"job,curl\n\na,NaN":            `line 3: curl_mm is "NaN"`,
		"job,curl\na,-1":               "line 2: curl is -1 mm",
		"job,curl\na,0.1 in":           "want a number",
		"job;roughness\na;1,250":       "write 1.250 or 1250",
		"job,passed\na,sort of":        "want pass or fail",
		"job,passed\nb,yes":            `line 2: no receipt has the ID or job "b"`,
		"job,passed\ntwice,yes":        "names 2 receipts",
		"job,passed\na,yes\na,no":      "line 3: an earlier row",
		"job,note\na,\"open":           "line 2",
		"job,note\na,caf\xe9":          "line 2: not UTF-8",
		"PK\x03\x04\xff":               "is a workbook",
		"job,photo_sha256\na,IMG1.jpg": "64 hex digits",
		strings.Repeat("x", 9<<20):     "larger than the limit",
	} {
		if _, err := Import("sheet.csv", strings.NewReader(text), index); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestExportedTextIsNoFormulaAndComesBackTheSame(t *testing.T) {
	store, index, ids := indexOf(t, "=1+1.gcode")
	for _, note := range []string{"=SUM(A1)", "+1", "-2 mm, \"sagged\"", "@x", "'=quoted", "'tis fine", "two\nlines"} {
		entry := &Entry{Outcome: Outcome{Note: &note, Passed: new(false), CurlMM: new(1.5), Detached: new(true), RoughnessUM: new(80.0)}}
		testkit.Check(t, store.Record(ids[0], entry))
		var text strings.Builder
		testkit.Check(t, Export(&text, []*Receipt{get(t, store, ids[0])}))
		rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		testkit.Check(t, err)
		for _, cell := range rows[1] {
			if strings.IndexAny(cell, "=+-@") == 0 {
				t.Errorf("%q would run", cell)
			}
		}
		if got, err := Import("sheet.csv", strings.NewReader(text.String()), index); err != nil || !reflect.DeepEqual(got.Entries[ids[0]], entry) || len(got.Ignored) > 0 {
			t.Errorf("%q came back as %+v, %v", note, got, err)
		}
	}
}

func TestImportingAnExportChangesNothing(t *testing.T) {
	store, _, ids := indexOf(t, "a.gcode")
	for _, note := range []string{" padded\t", "two\r\nlines\r", "\t=1", " '-", "", "\u00a0@x"} {
		testkit.Check(t, store.Record(ids[0], &Entry{Outcome: Outcome{Note: &note, CurlMM: new(0.1)}, Label: &note}))
		list := []*Receipt{get(t, store, ids[0])}
		var text strings.Builder
		testkit.Check(t, Export(&text, list))
		if got, err := Import("sheet.csv", strings.NewReader(text.String()), NewIndex(list)); err != nil || len(got.News) > 0 {
			t.Errorf("%q came back as %+v, %v", note, got, err)
		}
	}
}

func TestTextThatIsNotUTF8IsRefused(t *testing.T) {
	store, _, ids := indexOf(t, "a.gcode")
	// JSON would store each byte as three, and the receipt could not be read again.
	if err := store.Record(ids[0], &Entry{Label: new(strings.Repeat("\xe9", maxNoteBytes))}); err == nil {
		t.Error("it was recorded")
	}
	get(t, store, ids[0])
}

func FuzzImport(f *testing.F) {
	_, index, _ := indexOf(f, "a.gcode")
	f.Add("title\njob;passed;curl;roughness\na;yes;\"0,4\";1,25\n")
	f.Fuzz(func(t *testing.T, text string) {
		if imported, err := Import("sheet.csv", strings.NewReader(text), index); err == nil {
			for _, entry := range imported.Entries {
				testkit.Check(t, entry.Check())
			}
		}
	})
}
