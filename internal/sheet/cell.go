package sheet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// formulaStarts are the characters that make a spreadsheet run a cell.
const formulaStarts = "=+-@\t\r\n"

// Text returns a cell for users' text, which a spreadsheet will not take for a formula.
func Text(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

func isFormula(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, " '"), formulaStarts) == 0
}

// Number returns a cell for a number, which is empty for nil.
func Number(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}

// Bool returns a cell for a yes or no, which is empty for nil.
func Bool(answer *bool) string {
	if answer == nil {
		return ""
	}
	return strconv.FormatBool(*answer)
}

// Text returns a cell's text, undoing the function of that name. It is empty for a missing column.
func (r Row) Text(column string) string {
	position, ok := r.sheet.positions[column]
	if !ok || position >= len(r.cells) {
		return ""
	}
	text := strings.TrimSpace(r.cells[position])
	if isFormula(text) {
		return strings.TrimPrefix(text, "'")
	}
	return text
}

// value returns a cell in lower case, and whether it says anything.
func (r Row) value(column string) (string, bool) {
	text := strings.ToLower(r.Text(column))
	return text, !slices.Contains([]string{"", "-", "–", "—", "?", "na", "n/a", "#n/a", "null"}, text)
}

// Number returns a cell's number, or nil if it is empty. It may have a decimal comma, and end in one of the units.
func (r Row) Number(column string, units ...string) (*float64, error) {
	text, ok := r.value(column)
	if !ok {
		return nil, nil
	}
	for _, unit := range units {
		text = strings.TrimSpace(strings.TrimSuffix(text, unit))
	}
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, r.Errorf("%s is %.40q, want a number", column, r.Text(column))
	}
	return &number, nil
}

// Bool returns a cell's yes or no, or nil if it is empty. Each list adds words for that answer.
func (r Row) Bool(column string, yes, no []string) (*bool, error) {
	text, ok := r.value(column)
	yes = slices.Concat(yes, []string{"yes", "y", "true", "t", "1", "1.0", "wahr", "vrai", "waar", "verdadero", "ja"})
	no = slices.Concat(no, []string{"no", "n", "none", "false", "f", "0", "0.0", "falsch", "faux", "onwaar", "falso", "nein"})
	switch {
	case !ok:
		return nil, nil
	case slices.Contains(yes, text), slices.Contains(no, text):
		return new(slices.Contains(yes, text)), nil
	}
	return nil, r.Errorf("%s is %.40q, want %s or %s", column, r.Text(column), yes[0], no[0])
}

// Errorf returns an error that names the row's line.
func (r Row) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", r.Line, fmt.Errorf(format, args...))
}
