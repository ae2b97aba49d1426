package splice

import (
	"context"
	"errors"
	"io"
	"sync"

	"gproxy/classify/support"
	"gproxy/gcode"
)

// ErrHasWork is why a pass breaks its File's Relay: the file may change, so the steps so far are of no use.
var ErrHasWork = errors.New("the pass has found work")

// A File is a print that a pass can read as often as it needs.
//
// A pass that finds no work reads it once and writes nothing. One that does
// breaks the Relay with ErrHasWork, and writes the whole file, changed or not.
type File struct {
	*Firmware
	// Read gives the same text to use each time, to several goroutines at once.
	Read func(use func(r io.Reader) error) error
	// Profile surveys the print as it was sliced, when it is first called. Most files are spared that read.
	Profile func() (*Profile, error)
	// Stopped returns an error once the pass is no longer wanted. Planning a full bed takes long between two reads.
	Stopped func() error
	// Relay, if set, takes the steps of the pass's support map.
	Relay *support.Sender
}

// NewFile returns a File. FilamentMM is the diameter that the user gave, or 0.
func NewFile(ctx context.Context, read func(use func(r io.Reader) error) error, firmware *Firmware, filamentMM float64) File {
	return File{Firmware: firmware, Read: read, Stopped: ctx.Err, Profile: sync.OnceValues(func() (profile *Profile, err error) {
		err = read(func(r io.Reader) (err error) {
			profile, err = Survey(r, firmware, filamentMM)
			return err
		})
		return profile, err
	})}
}

// Each shows take every line, until it fails. It stops with no error at io.EOF.
func (f *File) Each(take func(lines *gcode.Reader) error) error {
	return f.Read(func(r io.Reader) error {
		lines := gcode.NewReader(r)
		for lines.Next() {
			switch err := take(lines); {
			case err == nil:
			case errors.Is(err, io.EOF):
				return nil
			default:
				return err
			}
		}
		return lines.Err()
	})
}

// Copy writes the bytes of the file from one offset up to another, or to its end.
func (f *File) Copy(w io.Writer, from, to int64) error {
	return f.Read(func(r io.Reader) error {
		if _, err := io.CopyN(io.Discard, r, from); err != nil {
			return err
		}
		_, err := io.Copy(w, io.LimitReader(r, to-from))
		return err
	})
}
