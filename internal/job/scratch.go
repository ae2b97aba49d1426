package job

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
)

// scratch owns the files that the jobs of one input use. Reading them fails once ctx ends.
type scratch struct {
	ctx       context.Context
	opened    []*os.File
	temporary []string
}

// Close removes the temporary files.
func (s *scratch) Close() {
	for _, file := range s.opened {
		_ = file.Close() // it was only read
	}
	for _, path := range s.temporary {
		_ = os.Remove(path) // the system clears what is left
	}
}

// open returns a file's content, which lasts until Close.
func (s *scratch) open(path string) (*io.SectionReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s.opened = append(s.opened, file)
	return s.content(file)
}

func (s *scratch) content(file *os.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(interruptible{s.ctx, file}, 0, info.Size()), nil
}

func (s *scratch) readFile(path string, use func(r io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(interruptible{s.ctx, file})
}

// spool returns the path of a new file, written by fill, that lasts until Close.
func (s *scratch) spool(fill func(w io.Writer) error) (string, error) {
	file, err := s.create()
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(buffered(file, fill), file.Close())
}

func (s *scratch) create() (*os.File, error) {
	file, err := os.CreateTemp("", "gproxy-*.gcode")
	if err == nil {
		s.temporary = append(s.temporary, file.Name())
	}
	return file, err
}

func buffered(w io.Writer, fill func(w io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, bufferBytes)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// hold is spool and then open.
func (s *scratch) hold(fill func(w io.Writer) error) (*io.SectionReader, error) {
	path, err := s.spool(fill)
	if err != nil {
		return nil, err
	}
	return s.open(path)
}

type interruptible struct {
	ctx  context.Context
	file *os.File
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.file.Read(p)
}

func (i interruptible) ReadAt(p []byte, offset int64) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.file.ReadAt(p, offset)
}
