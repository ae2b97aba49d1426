package container

import (
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// Gunzip writes what a file of format Gzip holds.
func Gunzip(w io.Writer, file *io.SectionReader) error {
	unpacked, err := gzip.NewReader(fromStart(file))
	if err != nil {
		return damaged(Gzip, "its header: %w", err)
	}
	return Copy(w, blamed{unpacked, Gzip, "its data"})
}

// WriteGzip packs what fill writes.
func WriteGzip(w io.Writer, fill func(w io.Writer) error) error {
	packer := gzip.NewWriter(w)
	return errors.Join(fill(packer), packer.Close())
}
