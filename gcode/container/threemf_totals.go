package container

import (
	"bytes"
	"encoding/xml"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

var numericAttribute = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\s(value|used_m|used_g)\s*=\s*["'](\d{1,12}(?:\.(\d{0,9}))?)["']`)
})

// A figure is a number in a plate's entry.
type figure struct {
	name       string // a metadata's key, or a filament's attribute
	filament   int    // counted from 1; 0 for the whole plate
	value      float64
	start, end int
	decimals   int
}

// correctTotals corrects the time and the filament that a printer shows for each plate, and keeps every other byte:
//
//	<plate><metadata key="index" value="1"/><metadata key="prediction" value="3256"/>
//	<metadata key="weight" value="6.75"/><filament id="1" used_m="2.23" used_g="6.75"/></plate>
func correctTotals(info []byte, changes map[int]Change) (corrected []byte) {
	tokens := xml.NewDecoder(bytes.NewReader(info))
	tokens.Strict = false // slicers have left objects' names unescaped
	var figures []figure
	for copied := 0; ; {
		start := int(tokens.InputOffset())
		token, err := tokens.RawToken()
		if err != nil {
			return append(corrected, info[copied:]...)
		}
		switch token := token.(type) {
		case xml.StartElement:
			figures = appendFigures(figures, token, info[:tokens.InputOffset()], start)
		case xml.EndElement:
			if token.Name.Local != "plate" {
				continue
			}
			var change Change
			if index := slices.IndexFunc(figures, func(f figure) bool { return f.name == "index" }); index >= 0 {
				change = changes[int(figures[index].value)]
			}
			for _, f := range figures {
				if value := change.correct(f); value != f.value {
					corrected, copied = strconv.AppendFloat(append(corrected, info[copied:f.start]...), value, 'f', f.decimals, 64), f.end
				}
			}
			figures = figures[:0]
		}
	}
}

// appendFigures appends those of an element, which is the rest of a text from start.
func appendFigures(figures []figure, element xml.StartElement, text []byte, start int) []figure {
	attributes := map[string]string{}
	for _, a := range element.Attr {
		attributes[a.Name.Local] = a.Value
	}
	for _, at := range numericAttribute().FindAllSubmatchIndex(text[start:], -1) {
		f := figure{name: attributes["key"], start: start + at[4], end: start + at[5], decimals: at[7] - at[6]}
		if element.Name.Local == "filament" {
			f.name = string(text[start+at[2] : start+at[3]])
			f.filament, _ = strconv.Atoi(attributes["id"])
		}
		f.value, _ = strconv.ParseFloat(string(text[f.start:f.end]), 64) // the pattern has checked it
		figures = append(figures, f)
	}
	return figures
}

func (c *Change) correct(f figure) float64 {
	switch {
	case f.name == "prediction":
		return max(f.value+math.Round(c.AddedS), 0)
	case f.name == "weight":
		return f.value * (1 + c.AddedShare)
	case (f.name == "used_m" || f.name == "used_g") && f.filament > 0 && f.filament <= len(c.AddedShares):
		return f.value * (1 + c.AddedShares[f.filament-1])
	}
	return f.value
}
