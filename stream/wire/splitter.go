package wire

import "bytes"

// MaxLineBytes is far beyond any firmware's line. The rest of a longer line is dropped.
const MaxLineBytes = 4096

// Splitter cuts bytes into lines. LF, CR and CRLF each end one line.
type Splitter struct {
	Partial []byte // the unfinished line
	afterCR bool
}

// Next returns the first whole line, valid until the next call, and the bytes after it.
func (s *Splitter) Next(p []byte) (line, rest []byte, ok bool) {
	if len(p) == 0 {
		return nil, nil, false
	}
	if s.afterCR && p[0] == '\n' {
		p = p[1:]
	}
	s.afterCR = false
	end := bytes.IndexByte(p, '\n')
	if end < 0 {
		end = len(p)
	}
	if cr := bytes.IndexByte(p[:end], '\r'); cr >= 0 {
		end, s.afterCR = cr, true
	}
	line = p[:min(end, MaxLineBytes-len(s.Partial))]
	if end == len(p) {
		s.Partial = append(s.Partial, line...)
		return nil, nil, false
	}
	if len(s.Partial) > 0 {
		line = append(s.Partial, line...)
		s.Partial = line[:0]
	}
	return line, p[end+1:], true
}

// Clear drops the unfinished line.
func (s *Splitter) Clear() { s.Partial, s.afterCR = s.Partial[:0], false }
