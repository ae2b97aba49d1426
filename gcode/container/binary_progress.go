package container

import (
	"bytes"
	"io"
)

// progressWatcher notes the highest percent of the "M73 P" lines that pass through it. Binary G-code
// has no end mark, so a cut between two blocks shows only in a progress that stops short of 100.
type progressWatcher struct {
	w       io.Writer
	percent int
	text    []byte // the end of what came before, and then what is being written
}

func (p *progressWatcher) Write(data []byte) (int, error) {
	const command, mostBytes = "\nM73 P", len("\nM73 P100")
	p.text = append(p.text, data...)
	for _, rest, found := bytes.Cut(p.text, []byte(command)); found; _, rest, found = bytes.Cut(rest, []byte(command)) {
		percent := 0
		for i := 0; i < min(len(rest), 3) && '0' <= rest[i] && rest[i] <= '9'; i++ {
			percent = 10*percent + int(rest[i]-'0')
		}
		p.percent = max(p.percent, percent)
	}
	p.text = p.text[:copy(p.text, p.text[max(len(p.text)-mostBytes, 0):])]
	return p.w.Write(data)
}

func (p *progressWatcher) checkEnd() error {
	if 0 < p.percent && p.percent < 100 {
		return damaged(BinaryGCode, "its M73 progress stops at %d%%", p.percent)
	}
	return nil
}
