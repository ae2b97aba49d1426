package job

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/planner"
	"gproxy/planner/table"
)

// findTable settles j.Machine.Table's shape, and words where it came from if not from --table.
func (j *Job) findTable(header sandifyHeader) (origin string, err error) {
	settings := &j.Machine.Table
	switch {
	case header.isSCARA() && !j.IsThetaRho() && settings.Kinematics != config.SCARA:
		return "", errors.New("is a SCARA export, whose X and Y are angles: add --kinematics scara --table round:RADIUS")
	case settings.Shape.Outline != nil:
		return "", nil
	case !settings.Shape.Auto && header.shape() != nil:
		settings.Shape.Outline = header.shape()
		return " (from the file's header)", nil
	case j.IsThetaRho():
		return "", errors.New("a .thr file has no size: add --table round:RADIUS, or your table's shape")
	}
	extent, err := j.extent()
	if err != nil {
		return "", err
	}
	if !extent.CanBeTable() {
		return "", errors.New("has no extent to take a table from: add --table with your table's size, such as 500x500 or round:250")
	}
	if !settings.Shape.Auto {
		return "", fmt.Errorf("does not say what table it is for. It spans X %.6g to %.6g and Y %.6g to %.6g: "+
			"add your table's size, such as --table %s, or --table auto to take the pattern's extent for the walls",
			extent.Min.X, extent.Max.X, extent.Min.Y, extent.Max.Y, roundedOut(extent))
	}
	settings.Shape, settings.ToleranceMM = config.Shape{Outline: extent}, cmp.Or(settings.ToleranceMM, new(0.0))
	return " (the pattern's own extent)", nil
}

// roundedOut moves the walls out to the next half millimetre, unless only rounding put a point past one.
func roundedOut(r edge.Rectangle) edge.Rectangle {
	return edge.Rectangle{
		Min: geom.Point{X: -halfUp(-r.Min.X), Y: -halfUp(-r.Min.Y)},
		Max: geom.Point{X: halfUp(r.Max.X), Y: halfUp(r.Max.Y)},
	}
}

func halfUp(mm float64) float64 { return math.Ceil(2*mm-0.1) / 2 }

// eachLine shows a Cartesian pattern's lines, whatever the table.
func (j *Job) eachLine(see Watcher) error {
	settings := config.Machine{Table: config.Table{Shape: config.Shape{Outline: edge.Boundless}, Home: j.Machine.Table.Home}}
	rule, err := settings.NewTableRule()
	if err != nil {
		return err
	}
	// The rule follows homing and G92. Nothing is written, so no Planner is needed.
	state := j.Machine.NewState()
	d := planner.Decision{State: &state}
	return j.read(func(r io.Reader) error {
		lines := gcode.NewReader(r)
		for lines.Next() {
			d.Effect, d.Stretches, d.Events = state.Apply(&lines.Line), d.Stretches[:0], d.Events[:0]
			rule.Decide(&d, &lines.Line)
			if err := see(&lines.Line, &d); err != nil {
				return err
			}
		}
		return lines.Err()
	})
}

// eachMove shows those of its moves that end at a known place.
func (j *Job) eachMove(see func(m *gcode.Move, trace []geom.Point) error) error {
	var cartesian edge.Table
	var trace []geom.Point
	return j.eachLine(func(line *gcode.Line, d *planner.Decision) error {
		if !table.MovesBall(line, d) || !d.State.Known.Has(gcode.AxesXY) {
			return nil
		}
		trace = cartesian.AppendTrace(trace[:0], &d.State.Move)
		return see(&d.State.Move, trace)
	})
}

func (j *Job) extent() (edge.Rectangle, error) {
	extent := geom.EmptyBox()
	err := j.eachMove(func(_ *gcode.Move, trace []geom.Point) error {
		for _, p := range trace {
			extent.Grow(p)
		}
		return nil
	})
	return edge.Rectangle(extent), err
}

// sandifyHeader is the "Key: value" comments at the top of a file, in lower case.
type sandifyHeader map[string]string

func (j *Job) readHeader() (sandifyHeader, error) {
	const mostLines = 1000
	header := sandifyHeader{}
	err := j.read(func(r io.Reader) error {
		lines := gcode.NewScanner(r)
		for line := lines.Scan(); line != nil && lines.Count <= mostLines; line = lines.Scan() {
			line = bytes.TrimSpace(bytes.TrimLeft(line, "\ufeff"))
			if len(line) > 0 && line[0] != ';' && line[0] != '#' {
				continue
			}
			key, value, _ := strings.Cut(strings.ToLower(string(line[:min(len(line), 100)])), ":")
			// The machine comes first. A layer may use the same words.
			key = strings.Join(strings.Fields(strings.TrimLeft(key, ";#")), " ")
			if header[key] == "" {
				header[key] = strings.TrimSpace(value)
			}
		}
		return lines.Err()
	})
	return header, err
}

func (h sandifyHeader) isSandify() bool { return h["file type"] != "" || h["machine type"] != "" }

func (h sandifyHeader) isSCARA() bool { return strings.HasPrefix(h["file type"], "scara") }

// shape returns the machine that Sandify wrote down until 2023, or nil.
func (h sandifyHeader) shape() edge.Shape {
	var text string
	switch h["machine type"] {
	case "rectangular":
		text = h["min x (mm)"] + "," + h["min y (mm)"] + ":" + h["max x (mm)"] + "," + h["max y (mm)"]
	case "polar":
		text = "round:" + h["max radius (mm)"]
	}
	shape, _ := edge.ParseShape(text)
	return shape
}
