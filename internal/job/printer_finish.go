package job

import (
	"bufio"
	"cmp"
	"hash/crc32"
	"io"

	"gproxy/classify/support"
	"gproxy/gcode"
)

// finish writes the file with the Planner's edits, starting the fan early, correcting its times and totals, and marking it.
func (p *printer) finish(j *Job, w io.Writer, g *gated) error {
	return g.reread(j, func(source io.Reader) error {
		return j.readFile(g.edits, func(edits io.Reader) error {
			return p.merge(j, w, gcode.NewScanner(source), &editList{from: bufio.NewReader(edits)}, g)
		})
	})
}

// reread gives use the whole source again, and fails if that is not what the Planner read.
func (g *gated) reread(j *Job, use func(r io.Reader) error) error {
	sum := crc32.NewIEEE()
	err := j.readFile(g.source, func(r io.Reader) error { return use(io.TeeReader(r, sum)) })
	if err == nil && sum.Sum32() != g.sum.Sum32() {
		return support.ErrOutOfStep
	}
	return err
}

func (p *printer) merge(j *Job, w io.Writer, lines *gcode.Scanner, edits *editList, g *gated) error {
	cuer, cues, progress := j.Machine.NewPlanner(nil), g.report.Cues, newProgress(g.timeline)
	out, err := make([]byte, 0, 2*bufferBytes), edits.next()
	for offset := int64(0); err == nil; {
		if fan, due := cues.Due(offset); due {
			out = cuer.Cue(out, fan, lines.Ending)
		}
		untilStated := progress.untilStated(offset)
		raw := lines.ScanBytes(min(untilStated, cues.nextOffset()-offset, edits.offset-offset))
		if raw == nil {
			break
		}
		replaced := false
		if edits.offset == offset {
			out, replaced = append(out, edits.text...), edits.replaces
			err = edits.next()
		}
		switch {
		case replaced:
		case untilStated > 0:
			out = append(out, raw...)
		default:
			out = progress.appendCorrected(out, p.correctTotal(raw))
		}
		offset += int64(len(raw))
		if len(out) >= bufferBytes && err == nil {
			_, err = w.Write(out)
			out = out[:0]
		}
	}
	if err := cmp.Or(err, lines.Err()); err != nil {
		return err
	}
	if lines.Unterminated {
		out = append(out, lines.Ending...)
	}
	out = append(out, edits.text...) // what is put back after the last line
	if !p.marked {
		out = append(out, "; "+marker+", format 1"+lines.Ending...)
	}
	_, err = w.Write(out)
	return err
}
