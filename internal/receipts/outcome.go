package receipts

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"unicode/utf8"

	"gproxy/internal/optional"
)

// Bounds on what can be recorded.
const (
	MaxCurlMM      = 100
	maxRoughnessUM = 10000
	maxNoteBytes   = 2000
)

// Outcome is how a print came out, as a person judged it. What nobody has said is null.
type Outcome struct {
	Passed      *bool    `json:"passed"`
	CurlMM      *float64 `json:"curl_mm"`
	Detached    *bool    `json:"detached"`
	BeadBreak   *bool    `json:"bead_break"`
	RoughnessUM *float64 `json:"roughness_um"`
	PhotoSHA256 *string  `json:"photo_sha256"`
	Note        *string  `json:"note"`
}

// Entry is what a person adds to a receipt. Its nil fields leave the receipt's as they are.
type Entry struct {
	Outcome
	Label       *string // names the geometry, so that prints of one shape are held out together
	CoolingDuct *string
	Clear       bool // forget the earlier outcome first
	clearPassed bool // or only whether it passed
}

// Check refuses values that no print can have.
func (e *Entry) Check() error {
	if curl := optional.OrZero(e.CurlMM); !(curl >= 0 && curl <= MaxCurlMM) {
		return fmt.Errorf("curl is %g mm, want 0 to %d", curl, MaxCurlMM)
	}
	if roughness := optional.OrZero(e.RoughnessUM); !(roughness >= 0 && roughness <= maxRoughnessUM) {
		return fmt.Errorf("roughness is %g µm, want 0 to %d", roughness, maxRoughnessUM)
	}
	if e.PhotoSHA256 != nil {
		if hash, err := hex.DecodeString(*e.PhotoSHA256); err != nil || len(hash) != sha256.Size {
			return fmt.Errorf("the photo's hash is %.80q, want the 64 hex digits of a SHA-256", *e.PhotoSHA256)
		}
	}
	for _, text := range []*string{e.Note, e.Label, e.CoolingDuct} {
		if !utf8.ValidString(optional.OrZero(text)) {
			return fmt.Errorf("the text %.40q is not UTF-8", *text)
		}
		if len(optional.OrZero(text)) > maxNoteBytes {
			return fmt.Errorf("the text %.20q… has %d bytes, want at most %d", *text, len(*text), maxNoteBytes)
		}
	}
	return nil
}

func (e *Entry) applyTo(r *Receipt) {
	o := &r.Outcome
	if e.Clear {
		*o = Outcome{}
	} else if e.clearPassed {
		o.Passed = nil
	}
	override(&o.Passed, e.Passed)
	override(&o.CurlMM, e.CurlMM)
	override(&o.Detached, e.Detached)
	override(&o.BeadBreak, e.BeadBreak)
	override(&o.RoughnessUM, e.RoughnessUM)
	overrideText(&o.Note, e.Note)
	overrideText(&r.Material.CoolingDuct, e.CoolingDuct)
	overrideText(&r.Geometry.Label, e.Label)
	if e.PhotoSHA256 != nil {
		o.PhotoSHA256 = new(strings.ToLower(*e.PhotoSHA256))
	}
}

// changes reports whether the entry says anything new of a receipt.
func (e *Entry) changes(r *Receipt) bool {
	after := *r
	e.applyTo(&after)
	return !reflect.DeepEqual(after.entry(), r.entry())
}

// entry returns all that people have added to the receipt.
func (r *Receipt) entry() *Entry {
	return &Entry{Outcome: r.Outcome, Label: r.Geometry.Label, CoolingDuct: r.Material.CoolingDuct}
}

func override[T any](field **T, value *T) {
	if value != nil {
		*field = value
	}
}

// overrideText stores text as a spreadsheet's cell gives it back. An empty one clears the field.
func overrideText(field **string, text *string) {
	if text != nil {
		*field = optional.UnlessZero(strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(*text)))
	}
}

// HashPhoto returns the SHA-256 of a file, which ties it to a receipt without storing it.
func HashPhoto(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// ParseVerdict returns true for "pass", false for "fail", and nil for any other word.
func ParseVerdict(word string) *bool {
	word = strings.ToLower(strings.TrimSpace(word))
	if word == "pass" || word == "fail" {
		return new(word == "pass")
	}
	return nil
}
