package playlist_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gproxy/classify/edge"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/playlist"
	"gproxy/internal/status"
)

// table takes a minute over each pattern, and refuses a file that says "bad".
type table struct {
	mu       sync.Mutex
	homed    bool
	refusal  error
	did      []string
	warnings []string
}

func (f *table) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *table) Homed() (homed bool) {
	f.with(func() { homed = f.homed })
	return homed
}

func (f *table) Home(context.Context) (err error) {
	f.with(func() {
		err = f.refusal
		if err == nil {
			f.homed, f.did = true, append(f.did, "home")
		}
	})
	return err
}

func (f *table) Check(_ context.Context, path string) error {
	if text, _ := os.ReadFile(path); string(text) == "bad" {
		return &job.FileError{Path: filepath.Base(path), Err: errors.New("is bad")}
	}
	return nil
}

func (f *table) Play(ctx context.Context, path, name string, _ *config.Wipe) error {
	err := f.Check(ctx, path)
	f.with(func() {
		err = errors.Join(err, f.refusal)
		if err == nil {
			f.did = append(f.did, name)
		}
	})
	if err != nil {
		return err
	}
	select {
	case <-time.After(time.Minute):
		return nil
	case <-ctx.Done():
		return playlist.ErrInterrupted
	}
}

func (f *table) Warn(message string) { f.with(func() { f.warnings = append(f.warnings, message) }) }
func (f *table) Changed()            {}

type evening struct {
	*playlist.Playlist
	table
	t   *testing.T
	dir string
}

func (e *evening) save(text string, names ...string) {
	for _, name := range names {
		path := filepath.Join(e.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, time.Now(), time.Now())); err != nil {
			e.t.Fatal(err)
		}
	}
}

// after lets time pass, and returns what the table did meanwhile.
func (e *evening) after(duration time.Duration) (did string) {
	time.Sleep(duration)
	synctest.Wait()
	e.with(func() { did, e.did = strings.Join(e.did, " "), nil })
	return did
}

func (e *evening) expect(duration time.Duration, want string) {
	e.t.Helper()
	if got := e.after(duration); got != want {
		e.t.Fatalf("the table did %q, want %q", got, want)
	}
}

func (e *evening) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *evening) play(name string) { e.t.Helper(); e.must(e.Playlist.Play(name)) }

func spend(t *testing.T, settings config.Playlist, names []string, run func(e *evening)) {
	synctest.Test(t, func(t *testing.T) {
		e := &evening{t: t, dir: t.TempDir()}
		e.save("0 0\n", names...)
		settings.Patterns = e.dir
		var err error
		e.Playlist, err = playlist.New(settings, &e.table)
		e.must(err)
		go e.Run(t.Context())
		e.expect(time.Hour, "")
		run(e)
	})
}

func TestAFolderPlaysInOrderWithRestsAndNoticesNewFiles(t *testing.T) {
	names := []string{"10.thr", "2.thr", "B/deep.txt", "a.gcode", "notes.md", ".hidden/x.thr", "._a.gcode"}
	spend(t, config.Playlist{RestS: 60}, names, func(e *evening) {
		e.play("")
		e.expect(90*time.Second, "home 2.thr")
		if s := e.State(); *s.Playlist != status.Resting || *s.Pattern != "2.thr" || *s.NextPattern != "10.thr" {
			t.Errorf("it is %s before %s", *s.Playlist, *s.NextPattern)
		}
		e.save("0 0\n", "3.thr")
		e.save("Patterns by me\n", "readme.txt")
		e.expect(9*time.Minute, "3.thr 10.thr a.gcode B/deep.txt 2.thr")
		e.Stop()
		e.expect(time.Hour, "")
	})
}

func TestAShuffleDrawsEachOnceInARoundAndNoneTwiceInARow(t *testing.T) {
	names := []string{"a.thr", "b.thr", "c.thr", "d.thr"}
	spend(t, config.Playlist{Shuffle: true}, names, func(e *evening) {
		e.play("")
		drawn := strings.Fields(e.after(80*time.Minute - time.Second))[1:]
		rounds := map[string]bool{}
		for round := range slices.Chunk(drawn, len(names)) {
			rounds[strings.Join(round, " ")] = true
			if !slices.Equal(slices.Sorted(slices.Values(round)), names) {
				t.Errorf("a round is %v", round)
			}
		}
		if len(rounds) < 2 || len(slices.Compact(slices.Clone(drawn))) != len(drawn) {
			t.Errorf("it drew %v", drawn)
		}
	})
}

func TestABadFileIsPassedOverWithOneWarningUntilItChanges(t *testing.T) {
	spend(t, config.Playlist{}, []string{"b.thr"}, func(e *evening) {
		e.save("bad", "a.thr")
		e.play("")
		e.expect(150*time.Second, "home b.thr b.thr b.thr")
		e.save("0 0\n", "a.thr")
		e.expect(time.Minute, "a.thr")
		if !slices.Equal(e.warnings, []string{"a.thr is passed over: is bad"}) {
			t.Errorf("the warnings are %q", e.warnings)
		}
	})
}

func TestPlaySkipAndPause(t *testing.T) {
	spend(t, config.Playlist{RestS: 600}, []string{"a.thr", "b.thr", "c.thr"}, func(e *evening) {
		for _, name := range []string{"../a.thr", filepath.Join(e.dir, "a.thr"), "A.thr", "a"} {
			if e.Playlist.Play(name) == nil || e.Skip() == nil {
				t.Errorf("%s was played, or skipped", name)
			}
		}
		e.play("c.thr")
		e.expect(time.Second, "home c.thr")
		e.must(e.Skip())
		e.expect(time.Second, "a.thr")
		e.play("")
		e.expect(2*time.Minute, "")
		e.play("a.thr")
		e.expect(2*time.Minute, "a.thr")
		e.Hold()
		e.expect(time.Hour, "")
		e.Release()
		e.expect(time.Second, "b.thr")
	})
}

func TestABusyTableIsWaitedForAndOneThatCannotHomeIsLeftAlone(t *testing.T) {
	spend(t, config.Playlist{}, []string{"a.thr", "b.thr"}, func(e *evening) {
		e.with(func() { e.homed, e.refusal = true, playlist.ErrBusy })
		e.Start()
		e.expect(time.Minute, "")
		e.with(func() { e.refusal = nil })
		e.expect(time.Second, "a.thr")
		e.with(func() { e.homed, e.refusal = false, errors.New("ALARM:9") })
		e.expect(time.Hour, "")
		if phase := *e.State().Playlist; phase != status.Stopped || len(e.warnings) != 1 {
			t.Errorf("it is %s, with the warnings %q", phase, e.warnings)
		}
	})
}

func TestOnlyAGoodNewPatternIsAdded(t *testing.T) {
	spend(t, config.Playlist{}, []string{"a.thr"}, func(e *evening) {
		for name, text := range map[string]string{"a.thr": "1 1\n", "../b.thr": "0 0\n", ".b.thr": "0 0\n", "b\n.thr": "0 0\n", "b.thr": "bad", "b.sh": "0 0\n"} {
			if err := e.Add(t.Context(), name, strings.NewReader(text)); err == nil || strings.Contains(err.Error(), e.dir) {
				t.Errorf("%q gives %v", name, err)
			}
		}
		e.must(e.Add(t.Context(), "b.txt", strings.NewReader("0,0\n")))
		if entries, _ := os.ReadDir(e.dir); len(entries) != 2 || !slices.Equal(e.Names(), []string{"a.thr", "b.txt"}) {
			t.Errorf("the folder has %v, and lists %v", entries, e.Names())
		}
	})
}

func TestHomingSuitsTheTable(t *testing.T) {
	square := config.Table{Shape: config.Shape{Outline: edge.Rectangle(geom.NewBox(0, 0, 500, 500))}}
	polar := config.Table{Shape: config.Shape{Outline: edge.Circle{RadiusMM: 200}}, Kinematics: "polar", UnitsPerTurn: new(50.0), UnitsPerRadius: new(20.0)}
	switched, switchless := polar, square
	switched.Home, switchless.Replies = "0,0", []string{"$22=0"}
	for _, c := range []struct {
		firmware string
		table    config.Table
		want     string
	}{
		{"grbl", square, "$H\n"}, {"marlin", polar, "G28 X Y\n"}, {"grbl", switched, "$H\n"},
		{"fluidnc", polar, "$X\n$J=G91 G21 Y-22 F400\n"}, {"grbl", switchless, ""},
	} {
		path, err := playlist.WriteHomingScript(&config.Machine{Firmware: c.firmware, Table: c.table}, true)
		script, _ := os.ReadFile(path)
		got, _ := string(script), os.Remove(path)
		if got != c.want || errors.Is(err, playlist.ErrCannotHome) != (c.want == "") {
			t.Errorf("%s: got %q, %v; want %q", c.firmware, got, err, c.want)
		}
	}
}

func TestStoredSpeedsLastUntilTheSettingIsEdited(t *testing.T) {
	dir := t.TempDir()
	configured := config.Table{DrawSpeedMMS: new(30.0)}
	if err := playlist.SaveSpeeds(dir, &configured, &config.Table{DrawSpeedMMS: new(45.0), EdgeSpeedMMS: new(200.0)}); err != nil {
		t.Fatal(err)
	}
	const version1 = `{"version":1,"draw_speed":{"mm_per_s":45,"replaces":30},"edge_speed":{"mm_per_s":200,"replaces":0}}` + "\n"
	path := filepath.Join(dir, "speeds.json")
	if text, _ := os.ReadFile(path); string(text) != version1 {
		t.Errorf("stored %s", text)
	}
	for _, c := range []struct {
		text                            string
		configuredMMS, drawMMS, edgeMMS float64
		fails                           bool
	}{
		{version1, 30, 45, 200, false},
		{version1, 35, 35, 200, false},
		{version1[:40], 30, 30, 0, true},
		{strings.Replace(version1, ":1,", ":2,", 1), 30, 30, 0, true},
		{strings.Replace(version1, "45", "1e9", 1), 30, 30, 0, true},
	} {
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := playlist.LoadSpeeds(dir, config.Table{DrawSpeedMMS: &c.configuredMMS})
		if drawMMS, edgeMMS := loaded.Speeds(); drawMMS != c.drawMMS || edgeMMS != c.edgeMMS || (err != nil) != c.fails {
			t.Errorf("%s gives %v and %v, %v", c.text, drawMMS, edgeMMS, err)
		}
	}
}
