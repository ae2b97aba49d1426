package status

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// CheckCommand returns a command's payload without the space around it, unless no machine of that kind could take it.
func CheckCommand(name, payload string, isTable bool) (string, error) {
	if !isTable && slices.Contains([]string{"play", "skip", "home", "draw_speed", "edge_speed"}, name) {
		return "", fmt.Errorf("%s is for tables, and this machine is a printer", name)
	}
	if len(payload) > MaxPayloadBytes {
		return "", fmt.Errorf("the payload has %d bytes, want at most %d", len(payload), MaxPayloadBytes)
	}
	payload = strings.TrimSpace(payload)
	switch name {
	case "play":
		if payload == "PRESS" || payload == "{}" {
			payload = ""
		}
	case "pause", "resume", "cancel", "cool", "skip", "home":
		if yes, _ := strconv.ParseBool(payload); !yes && payload != "" && payload != "PRESS" && payload != "{}" {
			return "", fmt.Errorf("%s is %q, want no payload, or PRESS", name, Printable(payload))
		}
	}
	return payload, nil
}

// NoSuchCommand is the error for a name that is not in Commands.
func NoSuchCommand(name string) error {
	return fmt.Errorf("there is no command %.40q, want one of %s", name, strings.Join(Commands, ", "))
}

// Printable makes a firmware's or a user's text fit for one line of a log, a page or a host's terminal.
func Printable(text string) string {
	const mostRunes = 300
	runes := []rune(strings.TrimSpace(text))
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, string(runes[:min(len(runes), mostRunes)]))
}
