package job

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"gproxy/gcode"
	"gproxy/planner"
)

// An edit is what the Planner has done at one line of a file. Most lines have
// none, so a list of them is spooled in place of the whole output. Each is
// three varints (its offset, whether the line goes, the text's length) and the text.
type edit struct {
	offset   int64 // of the line; math.MaxInt64 after the last edit
	replaces bool  // or else the line follows the text
	text     []byte
}

// noteEdits returns the Watcher that writes them to w.
func (j *Job) noteEdits(w io.Writer) Watcher {
	var record []byte
	return func(line *gcode.Line, d *planner.Decision) error {
		if !d.Changed {
			return nil
		}
		text, replaces := j.at.output, uint64(0)
		switch {
		case d.Effect == gcode.Moved:
			replaces = 1
		case line != nil:
			text = bytes.TrimSuffix(text, line.Raw)
		}
		record = record[:0]
		for _, number := range [...]uint64{uint64(j.at.offset), replaces, uint64(len(text))} {
			record = binary.AppendUvarint(record, number)
		}
		record = append(record, text...)
		_, err := w.Write(record)
		return err
	}
}

// editList reads what noteEdits wrote.
type editList struct {
	edit // the one in hand
	from *bufio.Reader
}

func (l *editList) next() error {
	var numbers [3]uint64
	for i := range numbers {
		var err error
		numbers[i], err = binary.ReadUvarint(l.from)
		if i == 0 && errors.Is(err, io.EOF) {
			l.edit = edit{offset: math.MaxInt64}
			return nil
		} else if err != nil {
			return err
		}
	}
	l.offset, l.replaces = int64(numbers[0]), numbers[1] != 0
	l.text = append(l.text[:0], make([]byte, numbers[2])...)
	_, err := io.ReadFull(l.from, l.text)
	return err
}
