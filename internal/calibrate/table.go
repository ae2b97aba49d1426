package calibrate

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gproxy/gcode"
	"gproxy/internal/optional"
	"gproxy/internal/receipts"
	"gproxy/internal/sheet"
)

// creditPrefix starts the row, above a table's header, that says whose measurements it holds.
const creditPrefix = "# Credit: "

// maxFeature keeps the arithmetic of a fit finite.
const maxFeature = gcode.MaxCoordinateMM

// aboveColumn is the one feature that a table may lack, as those of version 1 do.
const aboveColumn = "above_mm"

type numberColumn struct {
	name  string
	field *float64
}

func (s *Sample) boxColumns() []numberColumn {
	return []numberColumn{{"x_min", &s.BoxMM[0]}, {"y_min", &s.BoxMM[1]}, {"x_max", &s.BoxMM[2]}, {"y_max", &s.BoxMM[3]}}
}

func (s *Sample) featureColumns() []numberColumn {
	f := &s.Features
	return []numberColumn{
		{"span_mm", &f.SpanMM}, {"gradient_k_mm", &f.GradientKMM}, {"hot_time_s", &f.HotS}, {"hot_time_above_s", &f.HotAboveS},
		{"reheat", &f.Reheat}, {"anchor", &f.Anchor},
		{"expansion_ppm_k", &f.Polymer.ExpansionPPMK}, {"soft_c", &f.Polymer.SoftC}, {"stiffness_gpa", &f.Polymer.StiffnessGPa},
		{aboveColumn, &f.AboveMM},
	}
}

func headings(measures ...string) []string {
	names := []string{"id", "material", "geometry"}
	for _, measure := range measures {
		names = append(names, measure+"_mm")
	}
	names = append(names, "passed", "kind", "filled")
	for _, column := range slices.Concat(new(Sample).featureColumns(), new(Sample).boxColumns()) {
		names = append(names, column.name)
	}
	return append(names, "gcode", "risk", "risk_kind", "mid_air", sheet.VersionColumn)
}

// ReadTable reads a table of prints. It needs their features or, with fromGCode, where to find each print.
func ReadTable(r io.Reader, fromGCode bool) (*Set, error) {
	var columns []sheet.Column
	for _, name := range headings("rms", "curl") {
		columns = append(columns, sheet.Column{name})
	}
	table, err := sheet.Read(r, columns)
	if err != nil {
		return nil, err
	}
	set := &Set{Measure: "curl"}
	if table.Has("rms_mm") {
		set.Measure = "rms"
		if table.Has("curl_mm") {
			return nil, errors.New("has both rms_mm and curl_mm, want one")
		}
	}
	for _, title := range table.Title {
		if credit, ok := strings.CutPrefix(title, creditPrefix); ok {
			set.Credit = strings.TrimRight(credit, ",;\t ")
		}
	}
	seen := map[string]int{}
	for _, row := range table.Rows {
		s, err := readSample(row, set.Measure, fromGCode)
		err = cmp.Or(row.CheckVersion(), err)
		if err != nil {
			return nil, err
		}
		seen[s.ID]++
		if seen[s.ID] > 1 {
			s.ID += "/" + strconv.Itoa(seen[s.ID])
		}
		set.Samples = append(set.Samples, s)
	}
	return set, nil
}

func readSample(row sheet.Row, measure string, fromGCode bool) (Sample, error) {
	s := Sample{Material: strings.ToUpper(row.Text("material")), Geometry: row.Text("geometry"), File: row.Text("gcode")}
	s.Kind = strings.ToLower(row.Text("kind"))
	s.ID = cmp.Or(row.Text("id"), s.Material+"/"+s.Geometry)
	required := []string{"material", "geometry", "gcode"}
	if !fromGCode {
		required = []string{"material", "geometry", "kind", "filled"}
		for _, column := range s.featureColumns() {
			if column.name != aboveColumn {
				required = append(required, column.name)
			}
		}
	}
	for _, name := range required {
		if row.Text(name) == "" {
			return s, row.Errorf("%s is missing", name)
		}
	}
	for _, column := range slices.Concat(s.featureColumns(), s.boxColumns()) {
		if value, err := row.Number(column.name); err != nil {
			return s, err
		} else if value != nil && math.Abs(*value) <= maxFeature {
			*column.field = *value
		} else if value != nil || slices.Contains(required, column.name) {
			return s, row.Errorf("%s is %.40q, want a number within ±%g", column.name, row.Text(column.name), maxFeature)
		}
	}
	return s, cmp.Or(s.readOutcome(row, measure), s.readRisk(row))
}

func (s *Sample) readRisk(row sheet.Row) error {
	s.RiskKind = cmp.Or(strings.ToLower(row.Text("risk_kind")), s.Kind)
	if row.Text(sheet.VersionColumn) == "1" {
		return nil // it had no such column, and one that was added holds the old scale
	}
	midAir, midAirErr := row.Bool("mid_air", nil, nil)
	s.Features.MidAir = optional.OrZero(midAir)
	var err error
	s.Risk, err = row.Number("risk")
	if s.Risk != nil && !isRisk(*s.Risk) {
		return row.Errorf("risk is %g, want 0 to 100", *s.Risk)
	}
	return cmp.Or(err, midAirErr)
}

func (s *Sample) readOutcome(row sheet.Row, measure string) error {
	filled, filledErr := row.Bool("filled", nil, nil)
	s.Features.Polymer.Filled = optional.OrZero(filled)
	var passedErr, err error
	s.Passed, passedErr = receipts.ReadPassed(row)
	s.MeasuredMM, err = row.Number(measure+"_mm", "mm")
	if s.MeasuredMM != nil && (*s.MeasuredMM < 0 || *s.MeasuredMM > receipts.MaxCurlMM) {
		return row.Errorf("%s_mm is %g, want 0 to %d", measure, *s.MeasuredMM, receipts.MaxCurlMM)
	}
	return cmp.Or(err, passedErr, filledErr)
}

// WriteTable writes the CSV that ReadTable reads.
func (set *Set) WriteTable(w io.Writer) error {
	var rows [][]string
	if set.Credit != "" {
		rows = append(rows, []string{creditPrefix + set.Credit})
	}
	rows = append(rows, headings(set.Measure))
	for _, s := range set.Samples {
		row := []string{
			sheet.Text(s.ID), sheet.Text(s.Material), sheet.Text(s.Geometry), sheet.Number(s.MeasuredMM), sheet.Bool(s.Passed),
			sheet.Text(s.Kind), fmt.Sprint(s.Features.Polymer.Filled),
		}
		for _, column := range slices.Concat(s.featureColumns(), s.boxColumns()) {
			row = append(row, sheet.Number(column.field))
		}
		rows = append(rows, append(row, sheet.Text(s.File), sheet.Number(s.Risk), sheet.Text(s.RiskKind), fmt.Sprint(s.Features.MidAir), sheet.Version))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
