package sim

import (
	"maps"
	"slices"
	"strings"

	"gproxy/gcode"
)

// marlinSD is the state of the card reader. The files belong to the board.
type marlinSD struct {
	saving   string // the file that M28 opened
	selected []string
	next     int // the line of it to queue
	printing bool
}

func endsUpload(line string) bool {
	_, after, found := strings.Cut(line, "M29")
	return found && (after == "" || !isDigit(after[0]))
}

func fileBytes(lines []string) (size int) {
	for _, line := range lines {
		size += len(line) + len("\r\n")
	}
	return size
}

// save stores a command instead of running it.
func (m *marlin) save(c *marlinCommand) {
	if endsUpload(c.text) {
		m.sd.saving = ""
		m.printf("Done saving file.\n")
		return
	}
	m.card[m.sd.saving] = append(m.card[m.sd.saving], c.text)
}

// cardCommand runs the SD commands, and reports whether c is one.
func (m *marlin) cardCommand(c *marlinCommand) bool {
	switch c.code {
	case gcode.M | 20:
		m.printf("Begin file list\n")
		for _, name := range slices.Sorted(maps.Keys(m.card)) {
			m.printf("%s %d\n", name, fileBytes(m.card[name]))
		}
		m.printf("End file list\n")
	case gcode.M | 21:
		m.printf("echo:SD card ok\n")
	case gcode.M | 23:
		m.selectFile(c.rest)
	case gcode.M | 24, gcode.M | 25:
		m.sd.printing = c.code == gcode.M|24 && m.sd.selected != nil
	case gcode.M | 27:
		if m.sd.selected == nil {
			m.printf("Not SD printing\n")
			break
		}
		m.printf("SD printing byte %d/%d\n", fileBytes(m.sd.selected[:m.sd.next]), fileBytes(m.sd.selected))
	case gcode.M | 28:
		m.sd.saving, m.card[c.rest] = c.rest, []string{}
		m.printLines("echo:Now fresh file: "+c.rest, "Writing to file: "+c.rest)
	case gcode.M | 29:
	case gcode.M | 524:
		m.sd = marlinSD{}
		m.heatersOff()
	default:
		return false
	}
	return true
}

func (m *marlin) selectFile(name string) {
	lines, found := m.card[name]
	m.sd = marlinSD{selected: lines}
	if !found {
		m.printf("open failed, File: %s.\n", name)
		return
	}
	m.printf("echo:Now fresh file: %s\n", name)
	m.printf("File opened: %s Size: %d\n", name, fileBytes(lines))
	m.printf("File selected\n")
}

// readCard fills what the serial port has left of the queue.
func (m *marlin) readCard() {
	sd := &m.sd
	for sd.printing && sd.next < len(sd.selected) && m.queue.len() < m.Build.QueueLines {
		m.queue.push(marlinLine{text: sd.selected[sd.next], fromSD: true})
		sd.next++
	}
	if sd.printing && sd.next == len(sd.selected) && m.queue.len() == 0 && m.stepper.blocks() == 0 {
		*sd = marlinSD{}
		m.printf("Done printing file\n")
	}
}
