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

var valueAttribute = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\svalue\s*=\s*["']([\d.]{1,12})["']`) })

// lengthenPredictions corrects the seconds that a printer shows for each plate, and keeps every other byte:
//
//	<plate><metadata key="index" value="1"/><metadata key="prediction" value="3256"/></plate>
func lengthenPredictions(info []byte, changes map[int]Change) (corrected []byte) {
	tokens := xml.NewDecoder(bytes.NewReader(info))
	tokens.Strict = false // slicers have left objects' names unescaped
	copied, values := 0, map[string][2]int{}
	for {
		start := int(tokens.InputOffset())
		token, err := tokens.RawToken()
		if err != nil {
			return append(corrected, info[copied:]...)
		}
		switch token := token.(type) {
		case xml.StartElement:
			key := slices.IndexFunc(token.Attr, func(a xml.Attr) bool { return a.Name.Local == "key" })
			if at := valueAttribute().FindSubmatchIndex(info[start:tokens.InputOffset()]); key >= 0 && at != nil {
				values[token.Attr[key].Value] = [2]int{start + at[2], start + at[3]}
			}
		case xml.EndElement:
			if token.Name.Local != "plate" {
				continue
			}
			index, prediction := values["index"], values["prediction"]
			plate, _ := strconv.Atoi(string(info[index[0]:index[1]]))
			seconds, err := strconv.ParseFloat(string(info[prediction[0]:prediction[1]]), 64)
			if change, changed := changes[plate]; changed && err == nil {
				corrected = append(corrected, info[copied:prediction[0]]...)
				corrected, copied = strconv.AppendInt(corrected, int64(max(math.Round(seconds+change.AddedS), 0)), 10), prediction[1]
			}
			clear(values)
		}
	}
}
