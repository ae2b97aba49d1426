// Package container takes G-code text out of the files that slicers wrap it in,
// and puts changed text back: gzip, Prusa's binary G-code and sliced 3MF.
// A file is known by its content, never by its name.
package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// MaxBytes bounds what a file holds, after unpacking. The largest real prints have a few hundred megabytes.
const MaxBytes = 4 << 30

// Errors for files that cannot be printed.
var (
	ErrTooLarge = fmt.Errorf("larger than the limit of %d GiB", MaxBytes>>30)
	ErrModel    = errors.New("this is a model, not G-code: slice it first")
	ErrDamaged  = errors.New("damaged or cut off")
)

// Format is a kind of file.
type Format int

// The formats.
const (
	Text Format = iota
	Gzip        // around any other
	BinaryGCode
	ThreeMF
)

func (f Format) String() string { return [...]string{"text", "gzip", "binary G-code", "3MF"}[f] }

// Detect returns a file's format. What is in no container counts as Text, unless it is an STL model.
func Detect(file *io.SectionReader) (Format, error) {
	head := make([]byte, 512)
	n, err := file.ReadAt(head, 0)
	head = head[:n]
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return Text, err
	case isSTL(head, file.Size()):
		return Text, ErrModel
	}
	return formatOf(head), nil
}

func formatOf(head []byte) Format {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(head, []byte(binaryMagic)):
		return BinaryGCode
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return ThreeMF
	}
	return Text
}

func isSTL(head []byte, size int64) bool {
	const titleBytes, triangleBytes = 80, 50
	if len(head) >= titleBytes+4 && size == titleBytes+4+triangleBytes*int64(binary.LittleEndian.Uint32(head[titleBytes:])) {
		return true
	}
	head = bytes.ToLower(bytes.TrimSpace(head))
	return bytes.HasPrefix(head, []byte("solid")) && bytes.Contains(head, []byte("facet"))
}

// Archive is binary G-code or a 3MF: G-code, and other things that must be kept with it.
type Archive interface {
	// Plates returns the numbers of its prints, in order. Binary G-code has one, numbered 1.
	Plates() []int
	// Extract writes one plate as text. It checks the checksums as it goes, so after an error w is of no use.
	Extract(w io.Writer, plate int) error
	// Rebuild writes the archive with these plates replaced, and all else kept.
	Rebuild(w io.Writer, changes map[int]Change) error
}

// Change is a plate's new text.
type Change struct {
	Text   *io.SectionReader
	AddedS float64 // how much longer it takes than the old text
	// How much more filament it takes, as a share of the old text's: in all, and for each tool.
	AddedShare  float64
	AddedShares []float64
}

// Open checks the structure of a file of format BinaryGCode or ThreeMF, which must stay open while the Archive is used.
func Open(file *io.SectionReader, format Format) (Archive, error) {
	if format == BinaryGCode {
		return openBinary(file)
	}
	return openThreeMF(file)
}

func damaged(format Format, cause string, args ...any) error {
	return fmt.Errorf("this %v file is %w (%w): export or copy it again", format, ErrDamaged, fmt.Errorf(cause, args...))
}

// fromStart returns a reader with a position of its own.
func fromStart(file *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(file, 0, file.Size())
}

// blamed says that an unpacker's errors are the file's fault, which a writer's in the same copy are not.
type blamed struct {
	r      io.Reader
	format Format
	part   string
}

func (b blamed) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // readers return it unwrapped
		err = damaged(b.format, "%s: %w", b.part, err)
	}
	return n, err
}
