package container

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"gproxy/gcode"
)

const (
	binaryMagic       = "GCDE"
	binaryHeaderBytes = 10
	// blockTextBytes is the most text that libbgcode puts in one block.
	blockTextBytes = 1<<16 - 1
	// maxBlocks allows the largest file in blocks of a quarter of the usual size.
	maxBlocks = 4 * MaxBytes / blockTextBytes
)

// binaryFile is Prusa's binary G-code: blocks of metadata and thumbnails, and then blocks of G-code.
type binaryFile struct {
	file     *io.SectionReader
	head     []block
	gcode    []block
	metadata metadata
}

func openBinary(file *io.SectionReader) (Archive, error) {
	var header [binaryHeaderBytes]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return nil, damaged(BinaryGCode, "its header: %w", err)
	}
	version, checksum := le.Uint32(header[4:]), le.Uint16(header[8:])
	if version != 1 {
		return nil, fmt.Errorf("this is version %d of binary G-code, and gproxy reads version 1: export plain G-code", version)
	}
	if checksum > 1 {
		return nil, damaged(BinaryGCode, "it has the unknown checksum type %d", checksum)
	}
	f := &binaryFile{file: file}
	if err := f.findBlocks(checksum == 1); err != nil {
		return nil, err
	}
	buffer := make([]byte, blockTextBytes)
	for i := range f.head {
		if err := f.head[i].check(file, buffer); err != nil {
			return nil, err
		}
		if err := f.metadata.read(file, &f.head[i]); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *binaryFile) findBlocks(hasCRC bool) error {
	for at, total := int64(binaryHeaderBytes), int64(0); at < f.file.Size(); {
		b, err := readBlock(f.file, at, hasCRC)
		at, total = b.end(), total+b.size
		switch {
		case err != nil:
			return err
		case total > MaxBytes:
			return ErrTooLarge
		case len(f.head)+len(f.gcode) == maxBlocks:
			return fmt.Errorf("has more than the limit of %d blocks", maxBlocks)
		case b.kind == gcodeBlock:
			f.gcode = append(f.gcode, b)
		case len(f.gcode) > 0:
			return damaged(BinaryGCode, "%v is not G-code, and follows some", &b)
		default:
			f.head = append(f.head, b)
		}
	}
	if len(f.gcode) == 0 {
		return damaged(BinaryGCode, "it ends before its G-code")
	}
	return nil
}

func (f *binaryFile) Plates() []int { return []int{1} }

// Extract starts with the metadata as comments, which is how a plain file has them.
func (f *binaryFile) Extract(w io.Writer, _ int) error {
	progress := &progressWatcher{w: &textOnly{w: &limited{w, MaxBytes}}}
	w = progress
	if _, err := w.Write(f.metadata.comments()); err != nil {
		return err
	}
	unpacker, buffer := &meatUnpacker{w: w}, make([]byte, blockTextBytes)
	for i := range f.gcode {
		b, text := &f.gcode[i], w
		if err := b.check(f.file, buffer); err != nil {
			return err
		}
		if b.encoding != plainEncoding {
			text = unpacker.nextBlock()
		}
		if err := b.unpack(text, f.file, buffer); err != nil {
			return err
		}
	}
	return progress.checkEnd()
}

// Rebuild takes the metadata back from the comments that Extract made, and so its times as the text now states them.
func (f *binaryFile) Rebuild(w io.Writer, changes map[int]Change) error {
	change, changed := changes[1]
	if !changed {
		_, err := io.Copy(w, fromStart(f.file))
		return err
	}
	lines := gcode.NewScanner(fromStart(change.Text))
	edits, text, found := f.metadata.takeBack(lines)
	if !found {
		return errors.Join(lines.Err(), errors.New("the new text has lost the metadata of the binary G-code"))
	}
	out := bufio.NewWriter(w)
	blocks := &blockWriter{w: out}
	if err := f.writeHead(blocks, edits); err != nil {
		return err
	}
	if err := f.writeGCode(blocks, text, lines); err != nil {
		return err
	}
	return out.Flush()
}

func (f *binaryFile) writeHead(blocks *blockWriter, edits map[string]string) error {
	_, err := io.Copy(blocks.w, io.NewSectionReader(f.file, 0, binaryHeaderBytes))
	for i := 0; i < len(f.head) && err == nil; i++ {
		if table, edited := f.metadata.edited(&f.head[i], edits); edited {
			err = blocks.write(f.head[i].style, table)
		} else {
			_, err = io.Copy(blocks.w, f.head[i].whole(f.file))
		}
	}
	return err
}

// writeGCode writes text and then lines. Prusa's firmware wants all blocks alike, and libbgcode wants whole lines in each.
func (f *binaryFile) writeGCode(blocks *blockWriter, text []byte, lines *gcode.Scanner) error {
	style := f.gcode[0].style
	var packed []byte
	flush := func() error {
		data := text
		if style.encoding != plainEncoding {
			packed = appendMeatPacked(packed[:0], text)
			data = packed
		}
		text = text[:0]
		return blocks.write(style, data)
	}
	for line := lines.Scan(); line != nil; line = lines.Scan() {
		if len(text) > 0 && len(text)+len(line) >= blockTextBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		text = append(text, line...)
		if !bytes.HasSuffix(line, []byte("\n")) {
			text = append(text, '\n')
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return flush()
}
