package container

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"gproxy/gcode"
)

// Copy is io.Copy for a stream of unknown size, which must be text or a container, and within MaxBytes.
func Copy(w io.Writer, r io.Reader) error {
	content := bufio.NewReaderSize(r, 64<<10)
	head, err := content.Peek(len(binaryMagic))
	if err != nil && err != io.EOF { //nolint:errorlint // readers return it unwrapped
		return err
	}
	w = &limited{w, MaxBytes}
	if formatOf(head) == Text {
		w = &textOnly{w: w}
	}
	_, err = io.Copy(w, content)
	return err
}

// limited refuses to write more than left bytes.
type limited struct {
	w    io.Writer
	left int64
}

func (l *limited) Write(p []byte) (int, error) {
	l.left -= int64(len(p))
	if l.left < 0 {
		return 0, ErrTooLarge
	}
	return l.w.Write(p)
}

// textOnly refuses what gcode.Scanner would, before gigabytes of it have been unpacked.
type textOnly struct {
	w         io.Writer
	lineBytes int
}

func (t *textOnly) Write(p []byte) (int, error) {
	if bytes.IndexByte(p, 0) >= 0 {
		return 0, gcode.ErrNotText
	}
	if end := bytes.LastIndexAny(p, "\r\n"); end >= 0 {
		t.lineBytes = len(p) - end
		return t.w.Write(p)
	}
	t.lineBytes += len(p)
	if t.lineBytes > gcode.MaxLineBytes {
		return 0, fmt.Errorf("has a line longer than the limit of %d bytes", gcode.MaxLineBytes)
	}
	return t.w.Write(p)
}
