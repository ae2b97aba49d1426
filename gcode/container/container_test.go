package container_test

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/container"
)

func section[T string | []byte](content T) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader([]byte(content)), 0, int64(len(content)))
}

// extract opens an archive and returns its first plate.
func extract(file []byte) (container.Archive, string, error) {
	format, err := container.Detect(section(file))
	if err != nil || format != container.BinaryGCode && format != container.ThreeMF {
		return nil, "", errors.Join(err, errors.New("no archive"))
	}
	archive, err := container.Open(section(file), format)
	if err != nil {
		return nil, "", err
	}
	var text strings.Builder
	err = archive.Extract(&text, archive.Plates()[0])
	return archive, text.String(), err
}

func mustExtract(t *testing.T, file []byte) (container.Archive, string) {
	t.Helper()
	archive, text, err := extract(file)
	if err != nil {
		t.Fatal(err)
	}
	return archive, text
}

func rebuild(t *testing.T, archive container.Archive, changes map[int]container.Change) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := archive.Rebuild(&file, changes); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestModelsAreToldToBeSliced(t *testing.T) {
	for name, file := range map[string][]byte{
		"ASCII STL":  []byte("solid part\r\n  facet normal 0 0 1\r\n"),
		"binary STL": append(binary.LittleEndian.AppendUint32([]byte(fmt.Sprintf("%-80s", "solid part")), 2), make([]byte, 100)...),
		"3MF":        zipOf("3D/3dmodel.model", "<model/>", "Metadata/plate_1.png", "", "Metadata/custom_gcode_per_layer.xml", ""),
	} {
		if _, _, err := extract(file); !errors.Is(err, container.ErrModel) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func gzipped(content string) []byte {
	var file bytes.Buffer
	_ = container.WriteGzip(&file, func(w io.Writer) error { return container.RenewSum(w, section(content)) })
	return file.Bytes()
}

func TestGzipIsCheckedAndWhatIsNoTextStopsAtOnce(t *testing.T) {
	file := gzipped("G28\nG1 X5\n")
	for size := 2; size <= len(file); size++ {
		var text strings.Builder
		err := container.Gunzip(&text, section(file[:size]))
		if size < len(file) && !errors.Is(err, container.ErrDamaged) || size == len(file) && (err != nil || text.String() != "G28\nG1 X5\n") {
			t.Errorf("%d of %d bytes: %q, %v", size, len(file), &text, err)
		}
	}
	for _, filler := range []string{"\x00", "G"} {
		var text bytes.Buffer
		if err := container.Gunzip(&text, section(gzipped(strings.Repeat(filler, 8<<20)))); err == nil || text.Len() > gcode.MaxLineBytes {
			t.Errorf("%q: unpacked %d bytes, %v", filler, text.Len(), err)
		}
	}
}

func TestTheSumOnTheFirstLineIsCheckedAndRenewed(t *testing.T) {
	for _, line := range []string{"; MD5:%x\n", "; MD5:%X \r\n", "\ufeff;md5: %x\n"} {
		file := func(stated, body string) string { return fmt.Sprintf(line, md5.Sum([]byte(stated))) + body }
		if hasSum, err := container.CheckSum(section(file("G28\n", "G28\n"))); !hasSum || err != nil {
			t.Errorf("%q: a right sum gives %v, %v", line, hasSum, err)
		}
		stale := section(file("G28\n", "G29\n"))
		if _, err := container.CheckSum(stale); !errors.Is(err, container.ErrWrongSum) {
			t.Errorf("%q: a wrong sum gives %v", line, err)
		}
		var renewed strings.Builder
		if err := container.RenewSum(&renewed, stale); err != nil || renewed.String() != file("G29\n", "G29\n") {
			t.Errorf("%q: renewed to %q, %v", line, &renewed, err)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("; MD5:d41d8cd98f00b204e9800998ecf8427e\nG28\n"))
	f.Add(gzipped("G28\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		_, _ = container.Detect(section(file))
		_ = container.Gunzip(io.Discard, section(file))
		var renewed bytes.Buffer
		err := container.RenewSum(&renewed, section(file))
		if _, checked := container.CheckSum(section(renewed.Bytes())); err != nil || checked != nil || renewed.Len() != len(file) {
			t.Errorf("renewed to %q: %v, %v", &renewed, err, checked)
		}
	})
}

// fuzzArchive holds that whatever can be read can be changed, written and read again.
func fuzzArchive(t *testing.T, file []byte) {
	archive, text, err := extract(file)
	if err != nil || strings.Contains(text, "\r") || strings.Contains(text, "\xff") {
		return
	}
	const added = "M117 added\n"
	plate := archive.Plates()[0]
	_, again := mustExtract(t, rebuild(t, archive, map[int]container.Change{plate: {Text: section(text + "\n" + added), AddedS: 1}}))
	if squeeze := strings.NewReplacer(" ", ""); squeeze.Replace(again) != squeeze.Replace(text+"\n"+added) {
		t.Errorf("%q came back as %q", text, again)
	}
}
