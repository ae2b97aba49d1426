package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zlib"

	"gproxy/gcode/container/heatshrink"
)

// The numbers in this file are from doc/specifications.md in github.com/prusa3d/libbgcode.

type blockType uint16

const (
	fileMetadata blockType = iota
	gcodeBlock
	slicerMetadata
	printerMetadata
	printMetadata
	thumbnail
)

type compression uint16

const (
	stored compression = iota
	deflate
	heatshrink11
	heatshrink12
)

func (c compression) windowBits() uint { return 11 + uint(c-heatshrink11) }

// The encodings of a G-code block. Metadata has iniEncoding, or JSON, which is only copied.
const (
	plainEncoding       = 0
	meatPackWithComment = 2 // and 1 is without; they are read alike
	iniEncoding         = 0
)

var le = binary.LittleEndian

// style is how a block is written.
type style struct {
	kind        blockType
	compression compression
	encoding    uint16 // for a thumbnail, its image format
	hasCRC      bool
}

// block is the place of one block in a file.
type block struct {
	style
	start, dataStart, dataEnd int64
	size                      int64 // of the data when it is not compressed
}

func (b *block) end() int64 {
	if b.hasCRC {
		return b.dataEnd + crc32.Size
	}
	return b.dataEnd
}

func (b *block) String() string { return fmt.Sprintf("the block at byte %d", b.start) }

// readBlock reads the header at start.
func readBlock(file *io.SectionReader, start int64, hasCRC bool) (block, error) {
	var header [14]byte // the longest, with the first parameter
	if _, err := file.ReadAt(header[:], start); err != nil && !errors.Is(err, io.EOF) {
		return block{}, err
	}
	b := block{start: start, size: int64(le.Uint32(header[4:]))}
	b.kind, b.compression, b.hasCRC = blockType(le.Uint16(header[:])), compression(le.Uint16(header[2:])), hasCRC
	parameters, storedSize := int64(8), b.size
	if b.compression != stored {
		parameters, storedSize = 12, int64(le.Uint32(header[8:]))
	}
	b.encoding, b.dataStart = le.Uint16(header[parameters:]), start+parameters+2
	if b.kind == thumbnail {
		b.dataStart += 4 // its width and height
	}
	b.dataEnd = b.dataStart + storedSize
	switch {
	case b.kind > thumbnail:
		return b, damaged(BinaryGCode, "%v has type %d, which version 1 of the format lacks", &b, b.kind)
	case b.compression > heatshrink12:
		return b, damaged(BinaryGCode, "%v has the unknown compression %d", &b, b.compression)
	case b.kind == gcodeBlock && b.encoding > meatPackWithComment:
		return b, damaged(BinaryGCode, "%v has the unknown encoding %d", &b, b.encoding)
	case b.end() > file.Size():
		return b, damaged(BinaryGCode, "it ends %d bytes short of the end of %v", b.end()-file.Size(), &b)
	}
	return b, nil
}

// check compares the block with its CRC.
func (b *block) check(file *io.SectionReader, buffer []byte) error {
	if !b.hasCRC {
		return nil
	}
	// The CRC of any data with its own CRC appended.
	const residue = 0x2144DF1C
	hash := crc32.NewIEEE()
	if _, err := io.CopyBuffer(hash, b.whole(file), buffer); err != nil || hash.Sum32() == residue {
		return err
	}
	return damaged(BinaryGCode, "%v fails its CRC", b)
}

func (b *block) whole(file *io.SectionReader) io.Reader {
	return io.NewSectionReader(file, b.start, b.end()-b.start)
}

// unpack writes the block's data without its compression.
func (b *block) unpack(w io.Writer, file *io.SectionReader, buffer []byte) (err error) {
	data := io.Reader(io.NewSectionReader(file, b.dataStart, b.dataEnd-b.dataStart))
	switch b.compression {
	case deflate:
		data, err = zlib.NewReader(data)
		if err != nil {
			return damaged(BinaryGCode, "%v: %w", b, err)
		}
	case heatshrink11, heatshrink12:
		data = heatshrink.NewReader(data, b.compression.windowBits(), b.size)
	}
	size, err := io.CopyBuffer(w, blamed{io.LimitReader(data, b.size+1), BinaryGCode, b.String()}, buffer)
	if err == nil && size != b.size {
		return damaged(BinaryGCode, "%v does not have the size that it states", b)
	}
	return err
}

// blockWriter writes blocks of metadata or G-code.
type blockWriter struct {
	w          io.Writer
	heatshrink heatshrink.Packer
	deflate    *zlib.Writer
	out        []byte
}

func (bw *blockWriter) write(s style, data []byte) error {
	out := le.AppendUint16(le.AppendUint16(bw.out[:0], uint16(s.kind)), uint16(s.compression))
	out = le.AppendUint32(out, uint32(len(data)))
	if s.compression == stored {
		out = append(le.AppendUint16(out, s.encoding), data...)
	} else {
		out = le.AppendUint16(le.AppendUint32(out, 0), s.encoding)
		dataStart := len(out)
		out = bw.appendCompressed(out, s.compression, data)
		le.PutUint32(out[8:], uint32(len(out)-dataStart))
	}
	if s.hasCRC {
		out = le.AppendUint32(out, crc32.ChecksumIEEE(out))
	}
	bw.out = out
	_, err := bw.w.Write(out)
	return err
}

func (bw *blockWriter) appendCompressed(dst []byte, c compression, data []byte) []byte {
	if c != deflate {
		return bw.heatshrink.Append(dst, data, c.windowBits())
	}
	if bw.deflate == nil {
		bw.deflate = zlib.NewWriter(nil)
	}
	packed := bytes.NewBuffer(dst)
	bw.deflate.Reset(packed)
	_, _ = bw.deflate.Write(data) // a Buffer takes all
	_ = bw.deflate.Close()
	return packed.Bytes()
}
