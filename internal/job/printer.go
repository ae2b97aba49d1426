package job

import (
	"cmp"
	"hash"
	"hash/crc32"
	"io"
	"strings"

	"gproxy/classify/support"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

// printer is the machine for a printer's file.
type printer struct {
	weights *thermal.Weights
	marked  bool            // gproxy has rewritten it before
	notes   []planner.Event // from before the Planner
	sliced  string          // the file before the additions
	// wrongMaterial is what the header says against the material that is set.
	wrongMaterial string
	additions
	gated *gated // if that was done beside the passes
}

// gated is a file that has been through the Planner.
type gated struct {
	source   string
	sum      hash.Hash32 // of that, as the Planner read it
	edits    string      // the file that lists them
	report   *Report
	timeline *timeline
}

func preparePrinter(j *Job) (machine, error) {
	p := &printer{sliced: j.source}
	var err error
	p.weights, err = j.Machine.Weights()
	if err != nil {
		return nil, err
	}
	if err := p.readHeader(j); err != nil {
		return nil, err
	}
	if j.purpose != toRewrite || p.marked {
		return p, p.add(j, p.applyAndTotal)
	}
	return p, p.add(j, p.applyAndGate)
}

// run is a dry run of the Planner.
func (p *printer) run(j *Job, options overhang.Options, watchers ...Watcher) (*Report, error) {
	below, stop := j.lookAhead()
	defer stop()
	report, _, err := p.runOn(below, j, options, watchers...)
	return report, err
}

// runOn plans the file with the steps of a support map that the caller has started, and returns what the passes after the Planner need.
func (p *printer) runOn(below *support.Relay, j *Job, options overhang.Options, watchers ...Watcher) (*Report, *timeline, error) {
	options.Weights, options.Support = p.weights, below
	rule, err := j.Machine.NewPrinterRule(options)
	if err != nil {
		return nil, nil, err
	}
	t := &timeline{job: j, fan: fanLead{leadS: j.Machine.Printer.FanLeadS, rule: rule}}
	fan := cooling{filament: rule.Filament}
	report, err := j.plan(rule, nil, append([]Watcher{j.keepTime(), t.watch, fan.watch}, watchers...)...)
	err = cmp.Or(below.Err(), err)
	if err != nil {
		return nil, nil, err
	}
	t.end(p.change.Delays)
	report.SecondsBefore, report.SecondsAfter = t.total.beforeS, t.total.afterS
	report.Cues = Cues{all: t.fan.cues}
	later := report.Events
	report.Events = nil
	for _, note := range p.notes {
		report.addEvent(1, note)
	}
	report.PrinterReport = newPrinterReport(rule, options.Compare, report.ChangedLines > 0 || p.added())
	p.report(report)
	report.Events, report.cooling = append(report.Events, later...), fan
	p.conclude(j, report)
	return report, t, nil
}

func (p *printer) analyze(j *Job, options Analysis) (report *Report, err error) {
	if options.Picture == "" && options.Field == "" {
		report, err = p.run(j, overhang.Options{Compare: options.Compare}, options.Watch)
	} else {
		report, err = p.inspect(j, options)
	}
	if err != nil || !p.added() {
		return report, err
	}
	// The risk as sliced is that of the file without the added paths.
	asSliced, before := *j, &printer{weights: p.weights}
	asSliced.source = p.sliced
	plain, err := before.run(&asSliced, overhang.Options{})
	if err != nil {
		return nil, err
	}
	report.RiskBefore = plain.RiskBefore
	p.conclude(j, report)
	return report, nil
}

func (p *printer) rewrite(j *Job, w io.Writer) (*Report, error) {
	if why := p.whyLeftAlone(); why != "" {
		report := &Report{File: j.Path, kind: p}
		report.warn(why)
		return report, j.read(copyTo(w))
	}
	g := p.gated
	if g == nil {
		var err error
		g, err = p.gate(j)
		if err != nil {
			return nil, err
		}
	}
	g.report.Rewritten = g.report.ChangedLines > 0 || p.added()
	if !g.report.Rewritten {
		return g.report, g.reread(j, copyTo(w))
	}
	return g.report, p.finish(j, w, g)
}

func copyTo(w io.Writer) func(io.Reader) error {
	return func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	}
}

func (p *printer) gate(j *Job) (*gated, error) {
	below, stop := j.lookAhead()
	defer stop()
	return p.gateOn(below, j)
}

func (p *printer) gateOn(below *support.Relay, j *Job, watchers ...Watcher) (*gated, error) {
	g := &gated{source: j.source, sum: crc32.NewIEEE()}
	j.planned = g.sum
	defer func() { j.planned = nil }()
	var err error
	g.edits, err = j.spool(func(w io.Writer) (err error) {
		g.report, g.timeline, err = p.runOn(below, j, overhang.Options{}, append(watchers, j.noteEdits(w))...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

func (p *printer) whyLeftAlone() string {
	switch {
	case p.marked && !p.added():
		return "gproxy has rewritten this file before, so it is left as it is"
	case p.waves != nil && p.waves.AlreadyWaved && !p.added():
		return "the file has waves already, so it is left as it is; to gate it, leave out --waves"
	}
	return ""
}

// outputStem is the stem itself for an earlier output to which nothing is added.
func (p *printer) outputStem(stem string) string {
	if p.marked && !p.added() && (strings.HasSuffix(stem, "-waves") || strings.HasSuffix(stem, "-supported")) {
		return stem
	}
	return strings.TrimSuffix(stem, gatedTag) + p.suffix()
}
