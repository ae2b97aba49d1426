package outlook

import (
	"fmt"
	"io"
)

// Write prints the outlook for a terminal, with no more than so many places.
func (o *Outlook) Write(w io.Writer, mostPlaces int) {
	fmt.Fprintln(w, o.Headline)
	if o.Warning != "" {
		fmt.Fprintf(w, "\nWARNING: %s\n", o.Warning)
	}
	var places, advice []string
	for _, place := range o.Places[:min(len(o.Places), mostPlaces)] {
		places = append(places, fmt.Sprintf("%s, %s. %s", place.Headline, place.Box.Place(), place.Detail))
	}
	if more := len(o.Places) - mostPlaces; more > 0 {
		places = append(places, "And "+counted(more, "less risky place")+".")
	}
	for _, a := range o.Advice {
		advice = append(advice, a.WithFlag())
	}
	writeList(w, "Where", places)
	writeList(w, "What gproxy does", o.Actions)
	writeList(w, "What you can do", advice)
	fmt.Fprintf(w, "\n%s\n", o.Basis)
}

// WithFlag returns the advice for the command line.
func (a Advice) WithFlag() string {
	if a.Setting == "" {
		return a.Text
	}
	return a.Text + " (--" + a.Setting + ")"
}

func writeList(w io.Writer, title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(w, "\n%s\n", title)
	}
	for _, item := range items {
		fmt.Fprintf(w, "  %s\n", item)
	}
}
