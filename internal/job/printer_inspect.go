package job

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"

	"gproxy/gcode"
	"gproxy/internal/atomicfile"
	"gproxy/internal/picture"
	"gproxy/internal/shape"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

// fieldHeader starts the export of the heat field, which has a row for each cell of each region.
const fieldHeader = "version,region,z_mm,x_mm,y_mm,cell_mm,cover,layer_end_c,hot_time_s,reheats\n"

// inspect is analyze with a picture, an export of the field, or both.
func (p *printer) inspect(j *Job, options Analysis) (report *Report, err error) {
	var sheets picture.HeatSheets
	var sketch Watcher
	run := func(field io.Writer) error {
		rows, count := bufio.NewWriterSize(field, bufferBytes), 0
		rows.WriteString(fieldHeader) //nolint:errcheck // Flush reports it
		report, err = p.run(j, overhang.Options{Compare: options.Compare, InspectLaid: options.Field != "", Inspect: func(r *overhang.Region, laid []thermal.MapCell, buried thermal.Map) {
			count++
			if options.Picture != "" {
				sheets.Add(r, p.weights.Status(r.Kind), buried)
			}
			if laid != nil {
				writeCells(rows, count, r.ZMM, laid, buried)
			}
		}}, sketch, options.Watch)
		if err != nil {
			return err
		}
		return rows.Flush()
	}
	runAndExport := func() error {
		if options.Field == "" {
			return run(io.Discard)
		}
		return atomicfile.Write(options.Field, run)
	}
	if options.Picture == "" {
		err = runAndExport()
		return report, err
	}
	recording, err := j.spool(func(w io.Writer) error {
		recorder := shape.NewPrint(w, j.firmware())
		sketch = func(line *gcode.Line, d *planner.Decision) error {
			sheets.Sketch(d)
			if line != nil {
				recorder.Add(line, d)
			}
			return nil
		}
		return cmp.Or(runAndExport(), recorder.Flush())
	})
	if err != nil {
		return nil, err
	}
	var sides picture.Sides
	if err := j.readFile(recording, func(r io.Reader) error { return shape.Strokes(r, report.RisksAsSent(j.Machine.Observed), sides.Add) }); err != nil {
		return nil, err
	}
	return report, picture.Save(options.Picture, slices.Concat(sides.Panels(j.Name(), report.Outlook, report.RiskStatus), p.wavePanels(), sheets.Panels(j.Name()))...)
}

func writeCells(w io.Writer, region int, zMM float64, laid []thermal.MapCell, buried thermal.Map) {
	for first, last := range buried.Since(laid) {
		fmt.Fprintf(w, "1,%d,%.3f,%.2f,%.2f,%g,%.3f,%.1f,%.2f,%.2f\n", region, zMM, first.X, first.Y, buried.CellMM,
			first.Cover, first.TemperatureC, last.HotS, last.Reheats)
	}
}
