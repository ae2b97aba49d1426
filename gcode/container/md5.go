package container

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"io"
	"regexp"
	"sync"
)

// ErrWrongSum is for a text whose first line has the MD5 of something else.
var ErrWrongSum = errors.New(`the "; MD5:" on its first line does not match the rest, so the file was cut off, damaged or edited ` +
	"(a change of line endings counts): export it again, or delete that line")

// sumLine is a first line with the MD5 of all that follows it. FlashForge
// printers with community firmware delete a file that does not match.
var sumLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\x{FEFF}?;[ \t]*(?i:MD5):[ \t]*([[:xdigit:]]{32})[ \t]*\r?\n`)
})

// findSum returns where a text states its MD5, and the part that it covers, or nil.
func findSum(text *io.SectionReader) (offset int64, stated []byte, covered *io.SectionReader) {
	head := make([]byte, 128)
	n, _ := text.ReadAt(head, 0) // whoever reads the text will meet the error
	at := sumLine().FindSubmatchIndex(head[:n])
	if at == nil {
		return 0, nil, nil
	}
	return int64(at[2]), head[at[2]:at[3]], io.NewSectionReader(text, int64(at[1]), text.Size()-int64(at[1]))
}

// CheckSum reports whether a text starts with a line "; MD5:…", and returns ErrWrongSum
// if that does not match. To renew a wrong sum would hide the damage from the printer.
func CheckSum(text *io.SectionReader) (hasSum bool, err error) {
	_, stated, covered := findSum(text)
	if covered == nil {
		return false, nil
	}
	sum, err := hexSum(covered, stated)
	if err == nil && !bytes.EqualFold(sum, stated) {
		err = ErrWrongSum
	}
	return true, err
}

// RenewSum copies a text, with the right sum in its line "; MD5:…".
func RenewSum(w io.Writer, text *io.SectionReader) (err error) {
	offset, sum, covered := findSum(text)
	if covered != nil {
		sum, err = hexSum(covered, sum)
		if err != nil {
			return err
		}
	}
	after := offset + int64(len(sum))
	_, err = io.Copy(w, io.MultiReader(io.NewSectionReader(text, 0, offset), bytes.NewReader(sum), io.NewSectionReader(text, after, text.Size()-after)))
	return err
}

// hexSum returns an MD5 in the case of an old one, since printers compare them as strings.
func hexSum(r io.Reader, old []byte) ([]byte, error) {
	hash := md5.New()
	_, err := io.Copy(hash, r)
	sum := hex.AppendEncode(nil, hash.Sum(nil))
	if bytes.ContainsAny(old, "ABCDEF") {
		sum = bytes.ToUpper(sum)
	}
	return sum, err
}
