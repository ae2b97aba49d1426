package receipts

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"gproxy/internal/optional"
)

// WriteTable lists receipts for a person.
func WriteTable(w io.Writer, list []*Receipt) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tJOB\tMATERIAL\tENDED\tOUTCOME\tRISK")
	for _, r := range list {
		risk := ""
		if value, status := r.Simulation.Risk, optional.OrZero(r.Simulation.Status); value != nil && r.OldScale() {
			risk = fmt.Sprintf("%.0f %s, old scale", *value, status)
		} else if value != nil {
			risk = fmt.Sprintf("%d %s", int(*value), status) // rounded up, it could cross into the next verdict
		}
		cells := []string{r.ID, cmp.Or(optional.OrZero(r.Job), optional.OrZero(r.Geometry.Model)), optional.OrZero(r.Material.Name), r.Ended.String(), r.Outcome.brief(), risk}
		for i, cell := range cells {
			cells[i] = cmp.Or(strings.Map(printable, cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printable keeps a file's name from steering the terminal.
func printable(c rune) rune {
	if unicode.IsControl(c) {
		return '?'
	}
	return c
}

func (o *Outcome) brief() string {
	var parts []string
	if o.Passed != nil {
		parts = append(parts, map[bool]string{true: "pass", false: "fail"}[*o.Passed])
	}
	if o.CurlMM != nil {
		parts = append(parts, fmt.Sprintf("%g mm", *o.CurlMM))
	}
	if optional.OrZero(o.Detached) {
		parts = append(parts, "detached")
	}
	if optional.OrZero(o.BeadBreak) {
		parts = append(parts, "bead break")
	}
	return strings.Join(parts, ", ")
}
