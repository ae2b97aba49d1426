package job

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/planner/overhang"
)

const (
	// marker ends a printer's file that gproxy has changed. Slicers and firmware look for their own marks at the top.
	marker = "rewritten by gproxy"
	// headerBytes is how much of each end of a file can hold the slicer's settings, thumbnails included.
	headerBytes = 512 << 10
)

// materialKeys start the comments in which slicers name the filament, with one name for each tool.
var materialKeys = []string{"filament_type", "filament type", "material_type", "material type", "printMaterial", "material"}

// readHeader looks for the marker, and for the material.
func (p *printer) readHeader(j *Job) error {
	text, err := j.open(j.source)
	if err != nil {
		return err
	}
	var named []string
	// A file that cannot be scanned is refused by the run, which knows the line.
	for comment := range gcode.NewScanner(ends(text)).Comments() {
		p.marked = p.marked || bytes.HasPrefix(comment, []byte(marker))
		if named == nil {
			named = materialNames(comment)
		}
	}
	filament, err := j.Machine.Printer.NewFilament()
	switch {
	case err != nil || len(named) == 0:
	case j.Machine.Printer.Material == nil:
		// The rule still checks it against the job's temperatures.
		j.Machine.Printer.Material = filament.Polymers(named)
	default:
		p.checkMaterial(j, filament, named)
	}
	return err
}

// ends returns the start and the end of a file, with a line break between.
func ends(text *io.SectionReader) io.Reader {
	if text.Size() <= 2*headerBytes {
		return text
	}
	return io.MultiReader(io.LimitReader(text, headerBytes), strings.NewReader("\n"), io.NewSectionReader(text, text.Size()-headerBytes, headerBytes))
}

// materialNames returns the filaments that a comment such as "filament_type = PLA;PETG" names, or nil.
func materialNames(comment []byte) []string {
	for _, key := range materialKeys {
		if len(comment) <= len(key) || !bytes.EqualFold(comment[:len(key)], []byte(key)) {
			continue
		}
		rest := strings.TrimSpace(strings.TrimPrefix(string(comment[len(key):]), " #1"))
		if rest == "" || !strings.ContainsAny(rest[:1], "=:,") {
			continue
		}
		names := strings.FieldsFunc(rest[1:], func(r rune) bool { return r == ';' || r == ',' })
		for i := range names {
			names[i] = strings.Trim(names[i], " \t\"")
		}
		if len(names) > 0 {
			return names[:min(len(names), gcode.MaxTools)]
		}
	}
	return nil
}

// checkMaterial makes unknown, in the job's settings, each tool whose material the header contradicts.
func (p *printer) checkMaterial(j *Job, filament *material.Filament, named []string) {
	settled := make([]string, gcode.MaxTools)
	for tool := range settled {
		m, name := filament.Named(tool), named[min(tool, len(named)-1)]
		settled[tool] = m.Name
		if !m.Known() || m.Matches(name) || tool >= len(named) && len(named) > 1 {
			continue
		}
		settled[tool] = material.Unknown
		if tool < len(named) {
			p.wrongMaterial = fmt.Sprintf("the file was sliced for %.32q, but the material is set to %s", name, m.Name)
			if len(named) > 1 {
				p.wrongMaterial += fmt.Sprintf(" for tool %d", tool)
			}
			p.notes = append(p.notes, planner.Event{
				Type: overhang.EventMaterialUnknown, Message: p.wrongMaterial + ", so it counts as unknown and the fan rises no higher than the job itself has set it",
			})
		}
	}
	if p.wrongMaterial != "" {
		j.Machine.Printer.Material = settled
	}
}
