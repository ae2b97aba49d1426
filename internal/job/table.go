package job

import (
	"errors"
	"fmt"
	"io"

	"gproxy/gcode"
	"gproxy/gcode/translate"
	"gproxy/internal/picture"
	"gproxy/planner"
	"gproxy/planner/table"
	"gproxy/planner/trim"
)

// TableReport is a table's part of the Report. Lengths are the ball's.
type TableReport struct {
	EdgeMM float64 `json:"edge_mm"`
	DrawMM float64 `json:"draw_mm"`
	// Table is the shape that was used, as --table takes it.
	Table string `json:"table,omitempty"`
	// TrimmedMM is the edge travel that --trim-edges took out.
	TrimmedMM float64 `json:"trimmed_mm,omitempty"`
}

// pattern is the machine for a sand table's file.
type pattern struct {
	drawMMS, edgeMMS float64
	origin           string   // of the shape, where that is not --table
	untrimmed        *Report  // of the file before --trim-edges
	warnings         []string // from the passes
}

func prepareTable(j *Job) (machine, error) {
	t := &pattern{}
	t.drawMMS, t.edgeMMS = j.Machine.Table.Speeds()
	// Every pass but the last takes the file as it was written, for a table that has just been switched on.
	start := j.Machine.Table.Start
	j.Machine.Table.Start = nil
	defer func() { j.Machine.Table.Start = start }()

	header, err := j.readHeader()
	if err != nil {
		return nil, err
	}
	t.origin, err = j.findTable(header)
	if err != nil {
		return nil, err
	}
	rule, err := j.Machine.NewTableRule()
	if err == nil && j.purpose == toSend && !j.IsThetaRho() && j.Machine.NamesFirmware() {
		err = j.translate()
	}
	switch {
	case err != nil:
	case j.IsThetaRho():
		err = t.convertThetaRho(j, rule.Table(), header)
	case j.Machine.Table.Fit:
		err = t.fit(j, rule.Table(), header)
	}
	if err == nil && j.Machine.Table.TrimEdges {
		err = t.trim(j)
	}
	if err == nil && start != nil {
		err = t.leadIn(j, start)
	}
	return t, err
}

// translate says the file's start and end code in the controller's dialect.
func (j *Job) translate() error {
	translator := translate.Translator{Target: j.Machine.Dialect(), HomingIsOff: j.Machine.Table.HomingIsOff()}
	mayDiffer := false
	err := j.read(func(r io.Reader) (err error) {
		translator.Author, mayDiffer, err = translate.Survey(r)
		return err
	})
	if err != nil || !mayDiffer {
		return err
	}
	return j.pass(translator.Copy)
}

func (t *pattern) trim(j *Job) error {
	// A mask's border is part of the drawing, however fast it runs.
	settings := j.Machine
	settings.Table.Masks = nil
	rule, err := settings.NewTableRule()
	if err != nil {
		return err
	}
	return j.replace(func(w io.Writer) (err error) {
		t.untrimmed, err = t.timed(j, rule, trim.New(w, rule.Table()).Add)
		return err
	})
}

// run is j.plan for a pattern, which is refused if it leaves the table.
func (t *pattern) run(j *Job, rule *table.Rule, w io.Writer, watchers ...Watcher) (*Report, error) {
	report, err := j.plan(rule, w, append([]Watcher{t.refuseOutside}, watchers...)...)
	if err != nil {
		return nil, err
	}
	for _, warning := range append(j.Machine.SpeedWarnings(), t.warnings...) {
		report.warn(warning)
	}
	report.EdgeMM, report.DrawMM = rule.Lengths()
	report.Table = rule.Table().Shape.String()
	if j.IsThetaRho() && t.drawMMS == 0 && t.edgeMMS == 0 && j.Machine.Table.IsCartesian() {
		report.warn("a .thr file has no speeds, and GRBL refuses moves without one: add --draw-speed")
	}
	return report, nil
}

func (t *pattern) refuseOutside(_ *gcode.Line, d *planner.Decision) error {
	for _, event := range d.Events {
		if event.Type == table.EventOutsideTable {
			return fmt.Errorf("%s%s; check --table, add --fit, or export the pattern for this size", event.Message, t.origin)
		}
	}
	return nil
}

// timed is run without output, and with the times.
func (t *pattern) timed(j *Job, rule *table.Rule, watchers ...Watcher) (*Report, error) {
	report, err := t.run(j, rule, nil, append([]Watcher{j.keepTime()}, watchers...)...)
	if err == nil {
		report.SecondsBefore, report.SecondsAfter = j.Seconds()
	}
	return report, err
}

func (t *pattern) rewrite(j *Job, w io.Writer) (*Report, error) {
	rule, err := j.Machine.NewTableRule()
	if err != nil {
		return nil, err
	}
	report, err := t.run(j, rule, w)
	if err == nil && t.drawMMS == 0 && t.edgeMMS == 0 && !report.Rewritten {
		report.warn("nothing was changed: add --draw-speed, --edge-speed or both")
	}
	return report, err
}

func (t *pattern) analyze(j *Job, options Analysis) (*Report, error) {
	if options.Field != "" {
		return nil, errors.New("is a sand pattern, which has no heat field; leave out --field")
	}
	rule, err := j.Machine.NewTableRule()
	if err != nil {
		return nil, err
	}
	pattern := picture.NewPattern(rule.Table())
	var sketch Watcher
	if options.Picture != "" {
		sketch = sketchOn(pattern)
	}
	report, err := t.timed(j, rule, sketch, options.Watch)
	if err != nil {
		return nil, err
	}
	if t.untrimmed != nil {
		report.SecondsBefore = t.untrimmed.SecondsBefore
		report.TrimmedMM = max(0, t.untrimmed.EdgeMM+t.untrimmed.DrawMM-report.EdgeMM-report.DrawMM)
	}
	if options.Picture == "" {
		return report, nil
	}
	title := j.Name() + "\nModelled time: " + DescribeTimes(report.SecondsBefore, report.SecondsAfter)
	panel := pattern.Panel(title, "drawing: "+describeTravel(report.DrawMM, t.drawMMS), "edge: "+describeTravel(report.EdgeMM, t.edgeMMS))
	return report, picture.Save(options.Picture, panel)
}

func sketchOn(sketch *picture.Pattern) Watcher {
	return func(_ *gcode.Line, d *planner.Decision) error {
		if m := &d.State.Move; len(d.Stretches) > 0 && m.Known.Has(gcode.AxesXY) {
			sketch.Add(m, d.Stretches[0].Kind)
		}
		return nil
	}
}

// WriteThumbnail writes a sand pattern as a small PNG.
func (j *Job) WriteThumbnail(w io.Writer) error {
	t, isPattern := j.kind.(*pattern)
	if !isPattern {
		return j.named(errors.New("is no sand pattern"))
	}
	rule, err := j.Machine.NewTableRule()
	if err != nil {
		return err
	}
	sketch := picture.NewPattern(rule.Table())
	if _, err := t.run(j, rule, nil, sketchOn(sketch)); err != nil {
		return j.named(err)
	}
	return sketch.WriteThumbnail(w)
}

func (t *pattern) summarise(w io.Writer, r *Report) {
	fmt.Fprintf(w, "Table: %s%s\n", r.Table, t.origin)
	fmt.Fprintf(w, "Drawing: %s\n", describeTravel(r.DrawMM, t.drawMMS))
	fmt.Fprintf(w, "Edge: %s, %.0f%% of the path\n", describeTravel(r.EdgeMM, t.edgeMMS), 100*r.EdgeMM/max(r.EdgeMM+r.DrawMM, 1))
	if t.untrimmed != nil {
		fmt.Fprintf(w, "Trimmed: %.1f m of edge travel\n", r.TrimmedMM/1000)
	}
}

func describeTravel(lengthMM, speedMMS float64) string {
	if speedMMS == 0 {
		return fmt.Sprintf("%.1f m at the job's own speed", lengthMM/1000)
	}
	return fmt.Sprintf("%.1f m at %g mm/s", lengthMM/1000, speedMMS)
}
