package container_test

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"gproxy/gcode/container"
)

// zipOf takes each member's name and then its content.
func zipOf(members ...string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for member := range slices.Chunk(members, 2) {
		w, _ := archive.Create(member[0])
		_, _ = io.WriteString(w, member[1])
	}
	_ = archive.Close()
	return file.Bytes()
}

func membersOf(t *testing.T, file []byte) (members []string) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	for _, member := range archive.File {
		r, _ := member.Open()
		content, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		members = append(members, member.Name, string(content))
	}
	return members
}

func project(plate10 string, plate10Seconds int) []string {
	const plate = "<plate>\r\n<metadata key=\"index\" value=\"%d\"/>\r\n<metadata value='%d' key='prediction' />\r\n<object name=\"a & b\"/></plate>"
	return []string{
		"Metadata/", "",
		"Metadata/plate_10.gcode.md5", fmt.Sprintf("%X", md5.Sum([]byte(plate10))),
		"Metadata/plate_10.gcode", plate10,
		"Metadata/plate_2.gcode.md5", fmt.Sprintf("%X", md5.Sum([]byte("G28\n"))),
		"Metadata/plate_2.gcode", "G28\n",
		"Metadata/plate_2.png", "\x89PNG\x00",
		"Auxiliaries/Größe.txt", "notes",
		"Metadata/slice_info.config", "<config>" + fmt.Sprintf(plate, 2, 100) + fmt.Sprintf(plate, 10, plate10Seconds) + "</config>",
	}
}

func TestAChangedPlateGetsANewSumAndTimeAndAllElseIsKept(t *testing.T) {
	file := zipOf(project("G1 X1\n", 990)...)
	archive, first := mustExtract(t, file)
	if plates := archive.Plates(); !slices.Equal(plates, []int{2, 10}) || first != "G28\n" {
		t.Errorf("got plates %v, the first being %q", plates, first)
	}
	got := membersOf(t, rebuild(t, archive, map[int]container.Change{10: {Text: section("G1 X1 F60\n"), AddedS: 20.6}}))
	if want := project("G1 X1 F60\n", 1011); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !bytes.Equal(rebuild(t, archive, nil), file) {
		t.Error("with no change, the bytes differ")
	}
}

func TestADamagedArchiveIsRefused(t *testing.T) {
	file := zipOf(project("G1 X1\n", 990)...)
	for size := 4; size < len(file); size++ {
		if _, _, err := extract(file[:size]); !errors.Is(err, container.ErrDamaged) {
			t.Fatalf("cut at %d: %v", size, err)
		}
	}
	for _, member := range []string{"plate_2.gcode", "plate_2.png"} {
		changed := zipOf("Metadata/plate_2.gcode", "G28\n", "Metadata/plate_2.png", "picture")
		changed[bytes.Index(changed, []byte(member))+len(member)+2] ^= 0x55
		if _, _, err := extract(changed); !errors.Is(err, container.ErrDamaged) || !strings.Contains(err.Error(), member) {
			t.Errorf("%s changed: %v", member, err)
		}
	}
}

func TestAnArchivePastTheLimitsIsRefusedUnread(t *testing.T) {
	var large bytes.Buffer
	archive := zip.NewWriter(&large)
	for _, name := range []string{"Metadata/plate_1.gcode", "Metadata/plate_2.gcode"} {
		_, _ = archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: 3 << 30})
	}
	_ = archive.Close()
	if _, _, err := extract(large.Bytes()); !errors.Is(err, container.ErrTooLarge) {
		t.Error(err)
	}
	crowded := zipOf(slices.Repeat([]string{strings.Repeat("n", 60000) + "/", ""}, 80)...)
	if _, _, err := extract(crowded); err == nil || !strings.Contains(err.Error(), "index past the limit") {
		t.Error(err)
	}
}

func FuzzThreeMF(f *testing.F) {
	f.Add(zipOf(project("G1 X1\n", 990)...))
	f.Fuzz(fuzzArchive)
}

func FuzzPredictions(f *testing.F) {
	f.Add(project("", 5)[15])
	f.Fuzz(func(t *testing.T, info string) {
		fuzzArchive(t, zipOf("Metadata/plate_2.gcode", "G28\n", "Metadata/slice_info.config", info))
	})
}

func TestAPlatesFilamentGrowsForEachTool(t *testing.T) {
	members := func(plate, total, secondM, secondG string) []string {
		return []string{"Metadata/plate_1.gcode", plate, "Metadata/slice_info.config", `<plate><metadata key="weight" value="` + total + `"/>
			<filament id="1" used_m="1.00" used_g="3.0"/><filament used_g='` + secondG + `' used_m='` + secondM + `' id="2"/>
			<filament id="40" used_g="1"/><metadata key="index" value="1"/></plate>`}
	}
	archive, _ := mustExtract(t, zipOf(members("G28\n", "10.00", "2.00", "6.0")...))
	got := membersOf(t, rebuild(t, archive, map[int]container.Change{1: {Text: section("G1\n"), AddedShare: 0.3, AddedShares: []float64{0, 0.5}}}))
	if want := members("G1\n", "13.00", "3.00", "9.0"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
