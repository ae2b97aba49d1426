package job

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"gproxy/gcode"
)

// timeComment is a comment in which a slicer states a time.
type timeComment struct {
	start    string
	soFar    bool // it is the time up to its own line, not the whole print's
	lengthen func(rest []byte, addedS float64) []byte
}

var timeComments = [...]timeComment{
	{";TIME:", false, inSeconds(0)}, // Cura
	{";PRINT.TIME:", false, inSeconds(0)},
	{";TIME_ELAPSED:", true, inSeconds(6)},
	{"; estimated printing time", false, inUnits}, // PrusaSlicer
	{"; model printing time", false, inUnits},     // Bambu Studio
	{";   Build time:", false, inWords},           // Simplify3D
	{";   Build Time:", false, inWords},
}

func timeCommentOf(raw []byte) *timeComment {
	for i := range timeComments {
		if bytes.HasPrefix(raw, []byte(timeComments[i].start)) {
			return &timeComments[i]
		}
	}
	return nil
}

func inSeconds(decimals int) func([]byte, float64) []byte {
	return func(rest []byte, addedS float64) []byte {
		text := bytes.TrimRight(rest, " \t\r\n")
		seconds, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
		if err != nil || addedS == 0 || !(seconds >= 0 && seconds < 1e9) {
			return rest
		}
		return append(gcode.AppendNumber(nil, max(seconds+addedS, 0), decimals), rest[len(text):]...)
	}
}

var unitsPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d{1,6}[dhms]( \d{1,6}[hms])*\b`) })

// inUnits adds to each duration such as "1h 2m 3s".
func inUnits(rest []byte, addedS float64) []byte {
	const units = "dhms"
	unitS := [...]int64{86400, 3600, 60, 1}
	return unitsPattern().ReplaceAllFunc(rest, func(duration []byte) []byte {
		seconds := int64(math.Round(addedS))
		for part := range strings.FieldsSeq(string(duration)) {
			count, _ := strconv.ParseInt(part[:len(part)-1], 10, 64) // the pattern has checked it
			seconds += count * unitS[strings.IndexByte(units, part[len(part)-1])]
		}
		var parts []string
		for i, left := 0, max(seconds, 0); i < len(units); i++ {
			if left >= unitS[i] || len(parts) > 0 || unitS[i] == 1 {
				parts = append(parts, fmt.Sprintf("%d%c", left/unitS[i], units[i]))
			}
			left %= unitS[i]
		}
		return []byte(strings.Join(parts, " "))
	})
}

// inWords adds to a duration such as "1 hour 2 minutes".
func inWords(rest []byte, addedS float64) []byte {
	var hours, minutes uint16
	var hoursWord, minutesWord string
	if _, err := fmt.Sscan(string(rest), &hours, &hoursWord, &minutes, &minutesWord); err != nil || !strings.HasPrefix(hoursWord, "hour") || math.Abs(addedS) < 30 {
		return rest
	}
	total := max(60*int(hours)+int(minutes)+int(math.Round(addedS/60)), 0)
	return fmt.Appendf(nil, " %d hours %d minutes%s", total/60, total%60, rest[len(bytes.TrimRight(rest, "\r\n")):])
}
