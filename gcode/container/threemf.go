package container

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	// maxIndexBytes bounds the archive's list of members, and the list of plates, which are held in memory.
	maxIndexBytes = 4 << 20
	sliceInfo     = "metadata/slice_info.config"
)

var (
	errLongIndex = fmt.Errorf("has an index past the limit of %d MiB", maxIndexBytes>>20)

	plateMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^/?Metadata/plate_(\d{1,6})\.gcode(\.md5)?$`) })
)

// threeMF is the zip archive that Bambu Studio and OrcaSlicer save as .gcode.3mf.
type threeMF struct {
	file   *io.SectionReader
	zip    *zip.Reader
	plates map[int]*zip.File
}

func openThreeMF(file *io.SectionReader) (Archive, error) {
	index := &rationed{file, maxIndexBytes}
	archive, err := zip.NewReader(index, file.Size())
	index.left = math.MaxInt64
	switch {
	case errors.Is(err, errLongIndex):
		return nil, err
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // no member is ever written under its name
		return nil, damaged(ThreeMF, "its list of members: %w", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	f := &threeMF{file: file, zip: archive, plates: map[int]*zip.File{}}
	if err := f.findPlates(); err != nil {
		return nil, err
	}
	for _, member := range archive.File {
		if plate, isSum := plateOf(member); plate < 0 || isSum {
			if err := extractMember(io.Discard, member); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// rationed refuses to read more than left bytes.
type rationed struct {
	r    io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= int64(len(p))
	if r.left < 0 {
		return 0, errLongIndex
	}
	return r.r.ReadAt(p, offset)
}

func (f *threeMF) findPlates() error {
	total, hasModel := uint64(0), false
	for _, member := range f.zip.File {
		// The zip package holds each member to its stated size.
		total += member.UncompressedSize64
		if max(total, member.UncompressedSize64) > MaxBytes {
			return ErrTooLarge
		}
		hasModel = hasModel || strings.HasSuffix(strings.ToLower(member.Name), ".model")
		if plate, isSum := plateOf(member); plate >= 0 && !isSum {
			if f.plates[plate] != nil {
				return damaged(ThreeMF, "it has plate %d twice", plate)
			}
			f.plates[plate] = member
		}
	}
	switch {
	case len(f.plates) > 0:
		return nil
	case hasModel:
		return fmt.Errorf(`%w (in Bambu Studio and OrcaSlicer, then "Export plate sliced file")`, ErrModel)
	}
	return errors.New("this is a zip archive, and no sliced 3MF: unpack it first")
}

// plateOf returns the plate whose G-code or MD5 a member is, or -1.
func plateOf(member *zip.File) (plate int, isSum bool) {
	parts := plateMember().FindStringSubmatch(member.Name)
	if parts == nil {
		return -1, false
	}
	plate, _ = strconv.Atoi(parts[1]) // the pattern has checked it
	return plate, parts[2] != ""
}

func (f *threeMF) Plates() []int { return slices.Sorted(maps.Keys(f.plates)) }

func (f *threeMF) Extract(w io.Writer, plate int) error {
	return extractMember(&textOnly{w: w}, f.plates[plate])
}

func extractMember(w io.Writer, member *zip.File) error {
	name := fmt.Sprintf("%.80q", member.Name)
	content, err := member.Open()
	if err != nil {
		return damaged(ThreeMF, "%s: %w", name, err)
	}
	defer content.Close()
	_, err = io.Copy(w, blamed{content, ThreeMF, name})
	return err
}

func (f *threeMF) Rebuild(w io.Writer, changes map[int]Change) error {
	if len(changes) == 0 {
		_, err := io.Copy(w, fromStart(f.file))
		return err
	}
	out := zip.NewWriter(w)
	out.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 6) })
	for _, member := range f.zip.File {
		content, err := newContent(member, changes)
		if err == nil {
			err = writeMember(out, member, content)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(out.SetComment(f.zip.Comment), out.Close())
}

// newContent returns nil for a member that stays as it is.
func newContent(member *zip.File, changes map[int]Change) (io.Reader, error) {
	plate, isSum := plateOf(member)
	change, changed := changes[plate]
	switch {
	case changed && !isSum:
		return fromStart(change.Text), nil
	case !changed && strings.ToLower(strings.TrimPrefix(member.Name, "/")) != sliceInfo:
		return nil, nil
	case member.UncompressedSize64 > maxIndexBytes:
		return nil, errLongIndex
	}
	var old bytes.Buffer
	if err := extractMember(&old, member); err != nil {
		return nil, err
	}
	if !isSum {
		return bytes.NewReader(correctTotals(old.Bytes(), changes)), nil
	}
	sum, err := hexSum(fromStart(change.Text), old.Bytes())
	return bytes.NewReader(sum), err
}

func writeMember(out *zip.Writer, member *zip.File, content io.Reader) (err error) {
	// Extra fields can hold old sizes and offsets. A name's Unicode spelling is the one that readers need.
	header := member.FileHeader
	header.Extra = extraField(header.Extra, 0x7075)
	var w io.Writer
	if content != nil {
		w, err = out.CreateHeader(&zip.FileHeader{
			Name: header.Name, Comment: header.Comment, Method: header.Method, ExternalAttrs: header.ExternalAttrs, CreatorVersion: header.CreatorVersion,
			ModifiedDate: header.ModifiedDate, ModifiedTime: header.ModifiedTime, //nolint:staticcheck // Modified would add an extra field
		})
	} else {
		content, err = member.OpenRaw()
		if err == nil {
			w, err = out.CreateRaw(&header)
		}
	}
	if err != nil || strings.HasSuffix(header.Name, "/") {
		return err
	}
	_, err = io.Copy(w, content)
	return err
}

// extraField returns one of a zip member's extra fields, with its header, or nil.
func extraField(fields []byte, id uint16) []byte {
	for len(fields) >= 4 {
		size := min(4+int(le.Uint16(fields[2:])), len(fields))
		if le.Uint16(fields) == id {
			return fields[:size:size]
		}
		fields = fields[size:]
	}
	return nil
}
