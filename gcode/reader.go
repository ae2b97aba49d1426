package gcode

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
)

// MaxLineBytes bounds a line in a file. Slicers put whole scripts in one comment.
const MaxLineBytes = 1 << 20

const readBytes = 64 << 10

// ErrNotText is for a file that is not G-code text.
var ErrNotText = errors.New("this is a binary or UTF-16 file, want plain text (ASCII or UTF-8)")

// LineError is an error at one line of a file.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Scanner cuts a text file into lines that end in LF, CRLF or CR.
type Scanner struct {
	Count        int    // lines so far
	Ending       string // of the first line
	Unterminated bool   // the last line read has no ending

	blocks *bufio.Scanner // of whole lines
	block  []byte         // what is left of the last
	hasCR  bool           // in that block
}

// NewScanner returns a Scanner that refuses binary files and overlong lines.
func NewScanner(r io.Reader) *Scanner {
	blocks := bufio.NewScanner(textReader{r})
	blocks.Buffer(make([]byte, readBytes), MaxLineBytes)
	blocks.Split(splitAfterLastEnding)
	return &Scanner{Ending: "\n", blocks: blocks}
}

// Scan returns the next line with its ending, valid until the next call, or nil at the end.
func (s *Scanner) Scan() []byte {
	if len(s.block) == 0 && !s.nextBlock() {
		return nil
	}
	var length int
	if s.hasCR {
		length = lineLength(s.block)
	} else {
		length = bytes.IndexByte(s.block, '\n') + 1
	}
	s.Unterminated = length == 0
	if s.Unterminated {
		length = len(s.block)
	}
	raw := s.block[:length]
	s.block = s.block[length:]
	s.Count++
	if s.Count == 1 {
		s.Ending = endingOf(raw)
	}
	return raw
}

// ScanBytes returns the next lines, up to a length at which one ends, and does not count them.
// It is Scan for the first line of all, and for a length of 0 or less.
func (s *Scanner) ScanBytes(length int64) []byte {
	if s.Count == 0 || length <= 0 {
		return s.Scan()
	}
	if len(s.block) == 0 && !s.nextBlock() {
		return nil
	}
	raw := s.block[:min(length, int64(len(s.block)))]
	s.block = s.block[len(raw):]
	s.Unterminated = raw[len(raw)-1] != '\n' && raw[len(raw)-1] != '\r'
	return raw
}

// Comments yields what follows the semicolon on each line that has one, without surrounding space. It passes over the rest unread.
func (s *Scanner) Comments() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(s.block) > 0 || s.nextBlock() {
			var found bool
			_, s.block, found = bytes.Cut(s.block, []byte(";"))
			if found && !yield(bytes.TrimSpace(s.Scan())) {
				return
			}
		}
	}
}

func (s *Scanner) nextBlock() bool {
	if !s.blocks.Scan() {
		return false
	}
	s.block = s.blocks.Bytes()
	s.hasCR = bytes.IndexByte(s.block, '\r') >= 0
	return true
}

// Err returns what stopped Scan, or nil at the end of the file.
func (s *Scanner) Err() error {
	err := s.blocks.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return &LineError{s.Count + 1, fmt.Errorf("longer than the limit of %d bytes", MaxLineBytes)}
	}
	return err
}

func splitAfterLastEnding(data []byte, atEOF bool) (int, []byte, error) {
	length := len(data)
	if !atEOF {
		// An LF may yet follow a last CR.
		length = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1
	}
	if length == 0 {
		return 0, nil, nil
	}
	return length, data[:length], nil
}

// lineLength returns that of the first line with its ending, or 0 if it has none.
func lineLength(text []byte) int {
	// A window keeps a file without any LF from being searched over and over.
	const window = 256
	for from := 0; from < len(text); from += window {
		part := text[from:min(from+window, len(text))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
			if from+cr+1 < len(text) && text[from+cr+1] == '\n' {
				end++
			}
		}
		if end >= 0 {
			return from + end + 1
		}
	}
	return 0
}

// textReader fails at the first sign of a binary file.
type textReader struct{ r io.Reader }

func (t textReader) Read(p []byte) (int, error) {
	n, err := t.r.Read(p)
	if bytes.IndexByte(p[:n], 0) >= 0 {
		return 0, ErrNotText
	}
	return n, err
}

// Reader parses a G-code file line by line, and refuses moves that cannot be read.
type Reader struct {
	Scanner
	Line Line // valid until the next call to Next

	err error
}

// NewReader returns a Reader of r.
func NewReader(r io.Reader) *Reader { return &Reader{Scanner: *NewScanner(r)} }

// Next reads the next line into r.Line, and reports whether there was one.
func (r *Reader) Next() bool {
	// To read a plain move is to find its end, so most lines need no search for it.
	end := r.Line.start(r.block)
	if end > 0 && end < len(r.block) && r.block[end] == '\n' {
		r.Line.Raw, r.Line.plain, r.block = r.block[:end+1], true, r.block[end+1:]
		r.Count++
		return true
	}
	raw := r.Scan()
	if raw == nil {
		return false
	}
	r.Line.finish(raw, end)
	if err := r.Line.Check(); err != nil {
		r.err = &LineError{r.Count, err}
		return false
	}
	return true
}

// Err returns what stopped Next, or nil at the end of the file.
func (r *Reader) Err() error {
	if err := r.Scanner.Err(); err != nil {
		return err
	}
	return r.err
}

// impliesMove reports whether a line without a code is meant as a move. FlashPrint's "Q603 MINX-37.5 Z2.1" is not.
func (l *Line) impliesMove() bool {
	if l.Code != Bare || l.Letters&axisLetters == 0 {
		return false
	}
	first := l.Command()[0]
	return !isLetter(first) || moveLetters&bit(first&^0x20) != 0
}

// Check returns an error for a move that no firmware would run as its author meant.
// Expressions pass: some firmwares evaluate them, and State treats them as unknown.
func (l *Line) Check() error {
	if l.plain {
		return nil
	}
	return l.check()
}

func (l *Line) check() error {
	if l.Checksum == ChecksumBad && (l.Numbered || l.Code != Extended) {
		return l.errorf("has a wrong checksum, so the file is damaged")
	}
	if l.motion.end == 0 && l.Code != G|92 && !l.impliesMove() {
		return nil
	}
	switch {
	case l.Fault == FaultExpression:
		return nil
	case l.hasExponent():
		return l.errorf("has a number with an exponent, which firmware would read as an E word; want plain decimals")
	case l.Fault == FaultComma:
		return l.errorf("has a comma, want numbers with a decimal point and words apart by spaces")
	case l.Fault == FaultRepeated && l.valued == l.Letters:
		return l.errorf("gives one letter twice")
	case !l.Readable():
		return l.errorf("cannot be read, want a plain number after each letter")
	}
	for i := range l.count {
		if math.Abs(l.words[i].value) > MaxCoordinateMM {
			return l.errorf("has a number beyond the limit of ±%.0f", MaxCoordinateMM)
		}
	}
	return nil
}

// hasExponent tells 1.2e-05, as scripts print it, from the two words of X10E5:
// by a small e among capitals, or by a sign and a padded power.
func (l *Line) hasExponent() bool {
	at := l.word('E').start
	if !l.Has('E') || at == 0 || !isDigit(l.Raw[at-1]) {
		return false
	}
	power := l.Text('E')
	padded := len(power) == len("-05") && power[0] < '.' && power[1] == '0' && isDigit(power[2])
	return padded || l.Raw[at] == 'e' && bytes.ContainsAny(l.Command(), "XYZ")
}

func (l *Line) errorf(format string, args ...any) error {
	return fmt.Errorf("%.80q %s", l.Command(), fmt.Sprintf(format, args...))
}
