package wire

import "bytes"

// HasPrefix is bytes.HasPrefix for a string.
func HasPrefix(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}

// ContainsAny reports whether the line holds one of the parts.
func ContainsAny(line []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(line, []byte(part)) {
			return true
		}
	}
	return false
}

// IsDigit reports whether c is 0 to 9.
func IsDigit(c byte) bool { return c-'0' < 10 }

// FirstNumber returns the first run of digits in text, or -1.
func FirstNumber(text []byte) int {
	const tooLarge = 1 << 31 / 10
	number := -1
	for _, c := range text {
		switch {
		case IsDigit(c) && number >= tooLarge:
			return -1
		case IsDigit(c):
			number = max(number, 0)*10 + int(c-'0')
		case number >= 0:
			return number
		}
	}
	return number
}

// HasControlBytes reports whether text holds a byte that a line reader would act on.
func HasControlBytes(text []byte) bool {
	for _, c := range text {
		if c < ' ' && c != '\t' {
			return true
		}
	}
	return false
}
