//go:build linux

package main

import (
	"bufio"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// save writes lines to a new file.
func (b *bench) save(parts ...iter.Seq[string]) string {
	file := must(os.Create(filepath.Join(b.TempDir(), "input.gcode")))
	w := bufio.NewWriter(file)
	for _, part := range parts {
		for line := range part {
			_, _ = w.WriteString(line + "\n")
		}
	}
	check(w.Flush())
	check(file.Close())
	return file.Name()
}

func (b *bench) saveBytes(name string, content []byte) string {
	path := filepath.Join(b.TempDir(), name)
	check(os.WriteFile(path, content, 0o600))
	return path
}

// circle returns equal segments, written as a slicer or as Sandify would.
func circle(family dialect.Family, moves int, segmentMM, speedMMS float64) []string {
	job, extrusion := []string{"G92 X150 Y100 Z0.2", "G90"}, ""
	if family == dialect.FamilyMarlin {
		// B0 keeps Marlin from slowing down to suit the link.
		job, extrusion = append(job, "M302 P1", "M83", "M205 B0"), fmt.Sprintf(" E%.5f", segmentMM*0.0332)
	}
	job = append(job, fmt.Sprintf("G1 F%.0f", speedMMS*60))
	for i := range moves {
		sin, cos := math.Sincos(float64(i+1) * segmentMM / 50)
		job = append(job, fmt.Sprintf("G1 X%.3f Y%.3f%s", 100+50*cos, 100+50*sin, extrusion))
	}
	return job
}

// pattern returns a growing, spinning star, clipped to a 500 mm table.
func pattern(lines int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i, line := 0, "G1 F6000"; i < lines && yield(line); i++ {
			radiusMM := float64(i%4001) / 9 * (1 - 0.25*float64(i/4%2))
			sin, cos := math.Sincos(float64(i) * 0.157)
			line = fmt.Sprintf("G1 X%.3f Y%.3f", max(0, min(500, 250+radiusMM*cos)), max(0, min(500, 250+radiusMM*sin)))
		}
	}
}

var printerStart = []string{"G21", "G90", "M83", "M104 S210", "G28", "M106 S128", "G1 X0 Y0 Z0.2 F3000"}

// arcs returns a tube whose wall is 500 arcs to the layer.
func arcs(count int) iter.Seq[string] {
	job := slices.Clone(printerStart)
	for i := range count {
		if i%500 == 0 {
			job = append(job, fmt.Sprintf("G1 X150 Y100 Z%.2f", 0.2*float64(i/500+1)))
		}
		sin0, cos0 := math.Sincos(float64(i) * 2 * math.Pi / 500)
		sin, cos := math.Sincos(float64(i+1) * 2 * math.Pi / 500)
		job = append(job, fmt.Sprintf("G3 X%.3f Y%.3f I%.3f J%.3f E.0209", 100+50*cos, 100+50*sin, -50*cos0, -50*sin0))
	}
	return slices.Values(job)
}

// plate returns solid 6 mm posts with 18 mm flat caps, 15 to a row of a 350 mm bed.
func plate(posts int) iter.Seq[string] {
	job := slices.Clone(printerStart)
	for layer := 1; layer <= 30; layer++ {
		job = append(job, fmt.Sprintf("G1 Z%.2f", 0.2*float64(layer)))
		halfMM := 3.0
		if layer > 20 {
			halfMM = 9
		}
		for post := range posts {
			x, y := 12+23*float64(post%15), 12+23*float64(post/15)
			job = append(job, fmt.Sprintf("G0 X%.3f Y%.3f", x-halfMM, y-halfMM))
			for side, dy := halfMM, -halfMM; dy < halfMM; side, dy = -side, dy+0.45 {
				job = append(job, fmt.Sprintf("G1 X%.3f Y%.3f E%.5f", x+side, y+dy, 0.0664*halfMM), fmt.Sprintf("G1 Y%.3f E.015", y+dy+0.45))
			}
		}
	}
	return slices.Values(job)
}

// pins returns hollow cones that stand on their points, 35 to a row of a 350 mm bed.
func pins(count int) iter.Seq[string] {
	const sides = 24
	job := slices.Clone(printerStart)
	for layer := 1; layer <= 12; layer++ {
		job = append(job, fmt.Sprintf("G1 Z%.2f", 0.2*float64(layer)))
		radiusMM := 1.5 + 0.4*max(float64(layer-4), 0)
		for pin := range count {
			x, y := 5+10*float64(pin%35), 5+10*float64(pin/35)
			job = append(job, fmt.Sprintf("G0 X%.3f Y%.3f", x+radiusMM, y))
			for side := 1; side <= sides; side++ {
				sin, cos := math.Sincos(2 * math.Pi * float64(side) / sides)
				job = append(job, fmt.Sprintf("G1 X%.3f Y%.3f E%.5f", x+radiusMM*cos, y+radiusMM*sin, 0.0332*2*math.Pi*radiusMM/sides))
			}
		}
	}
	return slices.Values(job)
}

// roof returns a square that stands on a wall along one side, and is six layers thick.
func roof(sideMM float64) iter.Seq[string] {
	job := slices.Clone(printerStart)
	for layer := 1; layer <= 16; layer++ {
		job = append(job, fmt.Sprintf("G0 X0 Y0 Z%.2f", 0.2*float64(layer)))
		depthMM := 4.0
		if layer > 10 {
			depthMM = sideMM
		}
		for x, y := sideMM, 0.45; y < depthMM; x, y = sideMM-x, y+0.45 {
			job = append(job, fmt.Sprintf("G1 X%.3f E%.5f", x, 0.0332*sideMM), fmt.Sprintf("G1 Y%.3f E.015", y))
		}
	}
	return slices.Values(job)
}

// fuzz returns layers of zigzag, in which no two moves are in line.
func fuzz(movesInLayer, layers int) iter.Seq[string] {
	const movesInRow = 600
	job := slices.Clone(printerStart)
	for layer := 1; layer <= layers; layer++ {
		job = append(job, fmt.Sprintf("G1 Z%.2f", 0.2*float64(layer)))
		for i := range movesInLayer {
			x, y := 0.5*float64(i%movesInRow), 0.6*float64(i/movesInRow)+0.2*float64(i%2)
			if x == 0 {
				job = append(job, fmt.Sprintf("G0 X0 Y%.1f", y))
			} else {
				job = append(job, fmt.Sprintf("G1 X%.1f Y%.1f E.018", x, y))
			}
		}
	}
	return slices.Values(job)
}

// slicedPrint returns the path of a real slicer's output, with M73 and M204 between its moves.
func (b *bench) slicedPrint() string {
	if b.printPath == "" {
		model, output := filepath.Join(b.dir, "goblet.obj"), filepath.Join(b.dir, "goblet.gcode")
		check(os.WriteFile(model, []byte(goblet()), 0o600))
		b.measure("prusa-slicer", append(strings.Fields(`--export-gcode --gcode-flavor marlin2 --remaining-times
			--use-relative-e-distances --layer-gcode G92E0 --layer-height 0.2 --filament-type PLA --temperature 210 --cooling --max-fan-speed 50
			--default-acceleration 2000 --perimeter-acceleration 1000 --infill-acceleration 3000 --fill-pattern gyroid
			--perimeter-speed 90 --external-perimeter-speed 60 --infill-speed 120 --solid-infill-speed 100 --output`), output, model)...)
		b.printPath = output
	}
	return b.printPath
}

// goblet returns a fluted solid with a flat overhang and a slope, as Wavefront OBJ.
func goblet() string {
	const sides = 180
	outline := [][2]float64{{0, 0}, {14, 0}, {14, 20}, {22, 20}, {22, 24}, {34, 32}, {34, 36}, {0, 36}} // radius, height
	var obj strings.Builder
	for ring, point := range outline {
		for i := range sides {
			angle := 2 * math.Pi * float64(i) / sides
			radiusMM := point[0] * (1 + 0.05*math.Sin(9*angle))
			fmt.Fprintf(&obj, "v %f %f %f\n", radiusMM*math.Cos(angle), radiusMM*math.Sin(angle), point[1])
		}
		for i := 0; ring > 0 && i < sides; i++ {
			a, b := (ring-1)*sides+i+1, (ring-1)*sides+(i+1)%sides+1
			fmt.Fprintf(&obj, "f %d %d %d\nf %d %d %d\n", a, b, b+sides, a, b+sides, a+sides)
		}
	}
	return obj.String()
}

// fromTheMiddle returns a print's commands from well after its slow start, as a host would send them.
func fromTheMiddle(path string) (job []string) {
	file := must(os.Open(path))
	defer file.Close()
	state := gcode.NewState(dialect.Marlin)
	r := gcode.NewReader(file)
	for skipped := 0; skipped < int(megabytes(path)*1e6/10) && r.Next(); skipped += len(r.Line.Raw) {
		state.Apply(&r.Line)
	}
	p := state.Position
	job = []string{
		"M302 P1", "G90", map[bool]string{false: "M82", true: "M83"}[state.RelativeE()],
		fmt.Sprintf("G92 X%.3f Y%.3f Z%.3f E%.5f", p.X, p.Y, p.Z, state.EMM), fmt.Sprintf("G1 F%.0f", state.FeedMMS*60),
	}
	for r.Next() {
		if r.Line.Code != gcode.Blank {
			job = append(job, string(r.Line.Command()))
		}
	}
	return job
}
