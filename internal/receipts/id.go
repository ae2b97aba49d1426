package receipts

import (
	"crypto/rand"
	"fmt"
	"path"
	"strings"
	"time"

	"gproxy/internal/optional"
)

// newID sorts by time, to within 2 ms. Its random end keeps apart the machines of a farm.
func newID(now time.Time) string {
	const sequence = "abcdefghijkmnopqrstuvwxyz"
	// Letters, because a spreadsheet would take digits for a number.
	step := now.Nanosecond() / (1e9 / (len(sequence) * len(sequence)))
	tick := []byte{sequence[step/len(sequence)], sequence[step%len(sequence)]}
	return now.UTC().Format("20060102-150405-") + string(tick) + strings.ToLower(rand.Text()[:3])
}

// isID keeps an ID from naming any file outside the store.
func isID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// Index finds receipts by what people call them.
type Index map[string][]*Receipt

// NewIndex indexes a list that has the newest first.
func NewIndex(list []*Receipt) Index {
	index := Index{}
	add := func(name string, r *Receipt) {
		if known := index[name]; name != "" && (len(known) == 0 || known[len(known)-1] != r) {
			index[name] = append(known, r)
		}
	}
	for _, r := range list {
		job := strings.ToLower(optional.OrZero(r.Job))
		for _, name := range []string{r.ID, r.ID[strings.LastIndex(r.ID, "-")+1:], job, stem(job)} {
			add(name, r)
		}
	}
	return index
}

// Find returns the one receipt that a name means: an ID, an ID's last part or a job's file name.
func (x Index) Find(name string) (*Receipt, error) {
	switch found := x[strings.ToLower(fileName(name))]; {
	case len(x) == 0:
		return nil, errNone
	case len(found) == 0:
		return nil, fmt.Errorf("no receipt has the ID or job %.80q; see gproxy receipts list", name)
	case len(found) > 1:
		return nil, fmt.Errorf("%.80q names %d receipts, such as %s and %s; give the ID", name, len(found), found[0].ID, found[1].ID)
	default:
		return found[0], nil
	}
}

// stem returns a job's file name without its extensions.
func stem(job string) string {
	job = strings.TrimSuffix(job, ".gz")
	return strings.TrimSuffix(job, path.Ext(job))
}
