// Package sheet reads tables as spreadsheets save them, and writes tables that are safe to open in one.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on what Read takes.
const (
	MaxBytes = 8 << 20
	MaxRows  = 100_000

	maxTitleRows = 50
	maxColumns   = 1000
)

// Column is a column that a reader knows, under each of its names. The first is its own.
type Column []string

// Sheet is a table under its header.
type Sheet struct {
	Title   []string // the rows above the header
	Unknown []string // headings that name no Column
	Rows    []Row

	positions map[string]int
	width     int
}

// Row is one row that is not empty.
type Row struct {
	Line  int
	sheet *Sheet
	cells []string
}

// Read finds the header, which is the first row that names two of the columns,
// and reads the rows below it. Case, spaces and punctuation in headings do not count.
func Read(r io.Reader, columns []Column) (*Sheet, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, xunicode.BOMOverride(encoding.UTF8Validator)), MaxBytes+1))
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	switch {
	case bytes.HasPrefix(text, []byte("PK\x03\x04")):
		return nil, errors.New("is a workbook; save it as CSV")
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return nil, fmt.Errorf(`line %d: not UTF-8; save the file as "CSV UTF-8"`, 1+bytes.Count(text, []byte("\n")))
	case err != nil:
		return nil, err
	case len(text) > MaxBytes:
		return nil, fmt.Errorf("larger than the limit of %d MiB", MaxBytes>>20)
	}
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(bytes.NewReader(text))
		// With a tab between cells, trimming would swallow the empty ones.
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		if s, err := findHeader(reader, columns); err != nil {
			return nil, err
		} else if s != nil {
			return s, s.readRows(reader)
		}
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column[0]
	}
	return nil, fmt.Errorf("has no header row with at least two of: %s", strings.Join(names, ", "))
}

func findHeader(reader *csv.Reader, columns []Column) (*Sheet, error) {
	var title []string
	for range maxTitleRows {
		cells, _ := reader.Read() // a title need not be CSV
		s := &Sheet{Title: title, positions: map[string]int{}, width: len(cells)}
		repeated := ""
		for position, heading := range cells[:min(len(cells), maxColumns)] {
			name := identify(heading, columns)
			if _, seen := s.positions[name]; seen {
				repeated = name
			} else if name != "" {
				s.positions[name] = position
			} else if heading := strings.TrimSpace(heading); heading != "" {
				s.Unknown = append(s.Unknown, heading)
			}
		}
		if len(s.positions) < 2 {
			title = append(title, strings.Join(cells, string(reader.Comma)))
			continue
		}
		line, _ := reader.FieldPos(0)
		if repeated != "" {
			return nil, fmt.Errorf("line %d: two columns give %s, want one", line, repeated)
		}
		return s, nil
	}
	return nil, nil
}

func identify(heading string, columns []Column) string {
	heading = fold(heading)
	for _, column := range columns {
		if slices.ContainsFunc(column, func(name string) bool { return fold(name) == heading }) {
			return column[0]
		}
	}
	return ""
}

func fold(heading string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case c == 'µ' || c == 'μ':
			return 'u'
		case unicode.IsLetter(c) || unicode.IsDigit(c):
			return unicode.ToLower(c)
		}
		return -1
	}, heading)
}

func (s *Sheet) readRows(reader *csv.Reader) error {
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
			cells = cells[:len(cells)-1]
		}
		switch line, _ := reader.FieldPos(0); {
		case len(cells) > s.width:
			return fmt.Errorf("line %d: %d cells under %d headings; put quotes around a cell with %q in it", line, len(cells), s.width, reader.Comma)
		case len(s.Rows) == MaxRows:
			return fmt.Errorf("more than the limit of %d rows", MaxRows)
		case len(cells) > 0:
			s.Rows = append(s.Rows, Row{line, s, slices.Clone(cells)})
		}
	}
}

// Has reports whether the header names a column.
func (s *Sheet) Has(column string) bool {
	_, ok := s.positions[column]
	return ok
}
