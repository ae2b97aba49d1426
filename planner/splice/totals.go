package splice

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"

	"gproxy/gcode"
)

// A total is a comment in which a slicer sums up the filament, by length, volume, weight or cost.
type total struct {
	figures []figure
	// A list has a figure for each tool. Otherwise each figure is the whole job's, in some unit.
	list   bool
	tool   int     // of a list's first figure
	unitMM float64 // of a list of lengths
}

// A figure is a number in a line.
type figure struct {
	start, end int
	value      float64
}

// totalPatterns match a total up to its first figure. The groups tell lengths in mm, in m, other lists and their first tool.
var totalPatterns = sync.OnceValues(func() (lead, number *regexp.Regexp) {
	return regexp.MustCompile(`^;\s*(?:` +
			`(filament used \[mm\] =|total filament length \[mm\] :)|(Filament used:)|` +
			`(filament used \[(?:cm3|g)\] =|filament cost =|total filament (?:weight \[g\]|volume \[cm\^3\]) :|MATERIAL:)|` +
			`EXTRUDER_TRAIN\.(\d)\.MATERIAL\.VOLUME_USED:|` +
			`total filament (?:used \[g\]|cost) =|filament used =|Filament length:|Plastic (?:volume|weight):|Material cost:)`),
		regexp.MustCompile(`(?:^|[\s,(])(\d{1,12}(?:\.\d{1,9})?)`)
})

func totalIn(raw []byte) (t total, ok bool) {
	// Nearly every line is settled by its first letters.
	if raw[0] != ';' {
		return t, false
	}
	if word := bytes.TrimLeft(raw[1:], " \t"); len(word) == 0 || bytes.IndexByte([]byte("ftFMEP"), word[0]) < 0 {
		return t, false
	}
	lead, number := totalPatterns()
	at := lead.FindSubmatchIndex(raw)
	if at == nil {
		return t, false
	}
	t.list = true
	switch {
	case at[2] >= 0:
		t.unitMM = 1
	case at[4] >= 0:
		t.unitMM = 1000
	case at[8] >= 0:
		t.tool = int(raw[at[8]] - '0')
	case at[6] < 0:
		t.list = false
	}
	for _, n := range number.FindAllSubmatchIndex(raw[at[1]:], gcode.MaxTools-t.tool) {
		start, end := at[1]+n[2], at[1]+n[3]
		value, _ := strconv.ParseFloat(string(raw[start:end]), 64) // the pattern has checked it
		t.figures = append(t.figures, figure{start, end, value})
	}
	return t, true
}

// StatesTotal reports whether a line is one of the slicer's filament totals.
func StatesTotal(raw []byte) bool {
	_, ok := totalIn(raw)
	return ok
}

// AddedShare returns the filament that a change adds, as a share of the job's, for the tools from first up to end.
func (p *Profile) AddedShare(change *Change, first, end int) float64 {
	usedE, addedE := 0.0, 0.0
	for tool := first; tool < end; tool++ {
		usedE, addedE = usedE+p.Tools[tool].usedE, addedE+change.EMM[tool]
	}
	if usedE <= 0 {
		return 0
	}
	return max(addedE/usedE, -1)
}

// CorrectTotal returns a line with any filament total in it grown by a change.
func (p *Profile) CorrectTotal(raw []byte, change *Change) (out []byte) {
	t, ok := totalIn(raw)
	if !ok {
		return raw
	}
	copied := 0
	for i, f := range t.figures {
		share := p.AddedShare(change, 0, gcode.MaxTools)
		if t.list {
			share = p.AddedShare(change, t.tool+i, t.tool+i+1)
		}
		if share != 0 {
			_, decimals, _ := bytes.Cut(raw[f.start:f.end], []byte("."))
			out = strconv.AppendFloat(append(out, raw[copied:f.start]...), f.value*(1+share), 'f', len(decimals), 64)
			copied = f.end
		}
	}
	return append(out, raw[copied:]...)
}
