package wire

import (
	"slices"
	"strconv"
	"strings"
)

// HasPrefix reports whether the line starts with one of the prefixes.
func HasPrefix(line string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

// Contains reports whether the line holds one of the parts.
func Contains(line string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(line, part) })
}

// FirstNumber returns the first run of digits in text, or -1.
func FirstNumber(text string) int {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	number, err := strconv.ParseInt(strings.TrimSuffix(text, strings.TrimLeft(text, "0123456789")), 10, 32)
	if err != nil {
		return -1
	}
	return int(number)
}

// HasControlBytes reports whether text holds a byte that a line reader would act on.
func HasControlBytes(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return c < ' ' && c != '\t' })
}
