package receipts

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"time"

	"gproxy/internal/optional"
	"gproxy/internal/sheet"
)

// entryColumns are those that Import reads.
var entryColumns = []sheet.Column{
	{"id", "receipt", "receipt id"},
	{"job", "file", "file name", "gcode"},
	{"passed", "pass", "pass/fail", "result", "outcome"},
	{"curl_mm", "curl", "max curl", "max curl mm"},
	{"detached", "detachment"},
	{"bead_break", "bead broke", "bead broken"},
	{"roughness_um", "roughness", "surface roughness", "surface roughness um"},
	{"photo_sha256", "photo hash", "sha256"},
	{"note", "notes", "comment", "comments"},
	{"geometry", "shape"},
	{"cooling_duct", "duct"},
	{sheet.VersionColumn},
}

type exportCell struct {
	heading string
	text    string
}

func exportRow(r *Receipt) []exportCell {
	o := &r.Outcome
	scale := "new"
	if r.OldScale() {
		scale = "old"
	}
	return []exportCell{
		{"id", r.ID}, {"job", textCell(r.Job)}, {"started", r.Started.Format(time.RFC3339)}, {"ended", sheet.Text(r.Ended.String())},
		{"model", textCell(r.Geometry.Model)}, {"span_mm", sheet.Number(r.Geometry.SpanMM)}, {"area_mm2", sheet.Number(r.Geometry.AreaMM2)},
		{"material", textCell(r.Material.Name)}, {"nozzle_c", sheet.Number(r.Material.NozzleC)}, {"bed_c", sheet.Number(r.Material.BedC)},
		{"speed_mm_s", sheet.Number(r.Slicer.SpeedMMS)}, {"fan_percent", sheet.Number(r.Slicer.FanPercent)},
		{"risk", sheet.Number(r.Simulation.Risk)}, {"status", textCell(r.Simulation.Status)}, {"seconds_added", sheet.Number(&r.SecondsAdded)},
		{"geometry", textCell(r.Geometry.Label)}, {"cooling_duct", textCell(r.Material.CoolingDuct)},
		{"passed", sheet.Bool(o.Passed)}, {"curl_mm", sheet.Number(o.CurlMM)}, {"detached", sheet.Bool(o.Detached)},
		{"bead_break", sheet.Bool(o.BeadBreak)}, {"roughness_um", sheet.Number(o.RoughnessUM)},
		{"photo_sha256", textCell(o.PhotoSHA256)}, {"note", textCell(o.Note)},
		{"risk_before", sheet.Number(r.Simulation.RiskBefore)}, {"verdict", sheet.Text(string(optional.OrZero(r.Simulation.Verdict)))},
		{"risk_scale", scale}, {sheet.VersionColumn, sheet.Version},
	}
}

func textCell(text *string) string { return sheet.Text(optional.OrZero(text)) }

func exportHeadings() (headings []string) {
	for _, cell := range exportRow(&Receipt{}) {
		headings = append(headings, cell.heading)
	}
	return headings
}

// Export writes one row of CSV for each receipt. Import reads it back.
func Export(w io.Writer, list []*Receipt) error {
	rows := [][]string{exportHeadings()}
	for _, r := range list {
		var row []string
		for _, cell := range exportRow(r) {
			row = append(row, cell.text)
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// Imported is what a sheet says of each receipt.
type Imported struct {
	Entries map[string]*Entry // by ID
	News    []string          // the IDs whose entries say something new
	Ignored []string          // headings that mean nothing here
}

// Import reads and checks a whole sheet of outcomes, so that one with a mistake need change nothing.
// Each line of its error starts with the sheet's name.
func Import(name string, content io.Reader, index Index) (*Imported, error) {
	s, err := sheet.Read(content, entryColumns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !s.Has("id") && !s.Has("job") {
		return nil, fmt.Errorf("%s: has no column id or job, to say which print a row is about", name)
	}
	exported := exportHeadings()
	imported := &Imported{
		Entries: map[string]*Entry{},
		Ignored: slices.DeleteFunc(s.Unknown, func(heading string) bool { return slices.Contains(exported, heading) }),
	}
	const maxProblems = 20
	var problems []error
	for _, row := range s.Rows {
		if err := imported.add(row, index); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", name, err))
			if len(problems) == maxProblems {
				break
			}
		}
	}
	return imported, errors.Join(problems...)
}

func (m *Imported) add(row sheet.Row, index Index) error {
	e, err := readEntry(row)
	err = cmp.Or(row.CheckVersion(), err)
	if err != nil || *e == (Entry{}) {
		return err
	}
	r, err := index.Find(cmp.Or(row.Text("id"), row.Text("job")))
	err = cmp.Or(err, e.Check())
	if err != nil {
		return row.Errorf("%w", err)
	}
	switch earlier := m.Entries[r.ID]; {
	case earlier != nil && !reflect.DeepEqual(earlier, e):
		return row.Errorf("an earlier row gives receipt %s another outcome", r.ID)
	case earlier == nil && e.changes(r):
		m.News = append(m.News, r.ID)
	}
	m.Entries[r.ID] = e
	return nil
}

func readEntry(row sheet.Row) (*Entry, error) {
	text := func(column string) *string { return optional.UnlessZero(row.Text(column)) }
	e := &Entry{Label: text("geometry"), CoolingDuct: text("cooling_duct")}
	e.Note, e.PhotoSHA256 = text("note"), text("photo_sha256")
	var errs [6]error
	e.Passed, errs[0] = ReadPassed(row)
	e.CurlMM, errs[1] = row.Number("curl_mm", "mm")
	e.Detached, errs[2] = row.Bool("detached", nil, nil)
	e.BeadBreak, errs[3] = row.Bool("bead_break", nil, nil)
	e.RoughnessUM, errs[4] = row.Number("roughness_um", "um", "µm", "μm")
	// No curl is a metre, but a roughness may be either of these.
	if cell := row.Text("roughness_um"); len(cell) > 4 && cell[1] == ',' {
		if ambiguous, _ := regexp.MatchString(`^[1-9],\d{3}(\D|$)`, cell); ambiguous {
			errs[5] = row.Errorf("roughness_um is %.40q, where the comma may mark decimals or thousands; write %s.%s or %[2]s%[3]s",
				cell, cell[:1], cell[2:5])
		}
	}
	return e, cmp.Or(errs[:]...)
}

// ReadPassed reads a row's column "passed".
func ReadPassed(row sheet.Row) (*bool, error) {
	return row.Bool("passed", []string{"pass", "passed", "p", "ok", "good"}, []string{"fail", "failed", "bad"})
}
