package sim_test

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
)

// unlike names what the simulator is not meant to repeat, and why: a case, or the rest of one after a note.
var unlike = map[string]string{
	"first boot with a blank EEPROM":                       "there is no EEPROM",
	"homing with no switch":                                "the switches always work",
	"M109 (simulated heater, values are not realistic)":    "the recording has the emulator's heater",
	"five 0x91 back to back":                               "how many are seen depends on single CPU cycles",
	"five 0x91 back to back while an arc is being planned": "likewise",
	"2.0.9.3/G28": "homing always takes as long as on 2.1.2.7",
	"2.0.9.3/feed rate is shared by G0 and G1": "the feed at power-on is always that of 2.1.2.7",
}

// A step is one line of a transcript.
type step struct {
	line int
	kind byte // '>', '<' or '#'
	text string
}

type recordedCase struct {
	name  string
	steps []step
}

func readTranscript(t *testing.T, path string) (cases []recordedCase) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n") {
		if name, ok := strings.CutPrefix(line, "# case: "); ok {
			cases = append(cases, recordedCase{name: name})
		} else if len(cases) > 0 {
			plain, err := strconv.Unquote(`"` + strings.ReplaceAll(line[2:], `"`, `\"`) + `"`)
			if err != nil {
				t.Fatalf("%s:%d: %v", path, i+1, err)
			}
			last := &cases[len(cases)-1]
			last.steps = append(last.steps, step{i + 1, line[0], plain})
		}
	}
	return cases
}

// recordedBoard returns the board that a transcript was recorded from.
func recordedBoard(file string) sim.Config {
	if strings.HasPrefix(file, "grbl") {
		c := sim.GRBL().EightBit()
		if strings.Contains(file, "basics") {
			c.Limits.MaxSpeedMMS, c.Limits.MaxAccelMMS2 = [4]float64{500. / 60, 500. / 60, 500. / 60}, [4]float64{10, 10, 10}
		}
		return c
	}
	c := sim.Marlin().EightBit()
	c.Build.AdvancedOK = strings.Contains(file, "advok")
	c.Build.EmergencyParser = c.Build.AdvancedOK
	c.Build.HostActions = strings.Contains(file, "prompts")
	if strings.Contains(file, "2.0.9.3") {
		c.Build.Version, c.Build.RefuseRepeats = "2.0.9.3", true
		c.Limits.MaxSpeedMMS, c.Limits.MaxAccelMMS2 = [4]float64{300, 300, 5, 25}, [4]float64{3000, 3000, 100, 10000}
		c.Limits.AccelMMS2, c.Limits.JunctionDeviationMM = 3000, 0.013
	}
	return c
}

func TestRepeatsTheTranscriptsOfRealFirmware(t *testing.T) {
	paths, _ := filepath.Glob("testdata/transcripts/*.txt")
	if len(paths) == 0 {
		t.Fatal("no transcripts")
	}
	for _, path := range paths {
		for _, c := range readTranscript(t, path) {
			t.Run(filepath.Base(path)+"/"+c.name, func(t *testing.T) {
				config := recordedBoard(filepath.Base(path))
				if why := cmp.Or(unlike[c.name], unlike[config.Build.Version+"/"+c.name]); why != "" {
					t.Skip(why)
				}
				config.Running = c.name != "boot"
				p := player{host: newHost(t, config), recordedCase: c}
				p.prepare(filepath.Base(path))
				p.play()
			})
		}
	}
}

const (
	unnoted = 250 * time.Millisecond // the recordings leave out shorter gaps
	slack   = 150 * time.Millisecond // how far the simulator's timing may be off
)

type player struct {
	*host
	recordedCase
	linger time.Duration // how long the recorder listened for more after a reply
	last   time.Duration // when the previous line was sent or received
	gap    time.Duration // noted since
}

func (p *player) prepare(file string) {
	switch {
	case strings.Contains(file, "grbl-1.1h-buffer"):
		p.ask("$10=3")
	case strings.Contains(file, "grbl"), strings.Contains(p.name, "repeated line number"), strings.Contains(p.name, "flush cuts"):
		p.linger = 85 * time.Millisecond
	case strings.Contains(file, "prompts"):
		p.linger = 150 * time.Millisecond
	case strings.Contains(p.name, "M155"):
		p.linger = 190 * time.Millisecond
	}
}

func (p *player) play() {
	for i, s := range p.steps {
		switch s.kind {
		case '#':
			if unlike[s.text] != "" {
				return
			}
			p.note(s.text)
		case '>':
			p.sendAfterGap(s, p.steps[max(i-1, 0)])
		case '<':
			p.expect(s)
		}
	}
}

func (p *player) note(text string) {
	if seconds, ok := strings.CutPrefix(text, "+"); ok && (p.name != "boot" || p.last > 0) {
		p.gap, _ = time.ParseDuration(strings.ReplaceAll(seconds, " ", ""))
	}
	switch text {
	case "hardware reset":
		p.Reset()
	case "X limit switch closes":
		p.wait(500 * time.Millisecond)
		p.Trigger(sim.HardLimit)
	}
}

// sendAfterGap waits as long as the recorder did, which for short waits has to be inferred.
func (p *player) sendAfterGap(s, previous step) {
	switch {
	case p.gap > 0:
		p.wait(p.last + p.gap - p.Now())
		if extra := p.relevant(); len(extra) > 0 {
			p.t.Fatalf("line %d: the simulator also said %q", s.line, extra)
		}
	case previous.kind == '>' && len(previous.text) == 1, strings.Contains(p.name, "20 ms"):
		p.wait(20 * time.Millisecond)
	case previous.kind == '>' && s.text == "?" && !strings.HasPrefix(p.name, "character counting"):
		p.wait(200 * time.Millisecond)
	case previous.kind == '<' && previous.text[0] != '<':
		p.wait(p.linger)
	}
	p.Write([]byte(s.text))
	p.last, p.gap = p.Now(), 0
}

// Identity and the capabilities that are not simulated differ on purpose.
var irrelevant = regexp.MustCompile(`^(echo: (Last Updated|Compiled|Free Memory| M301)|FIRMWARE_NAME|Cap:)`)

func (p *player) relevant() (lines []string) {
	for _, line := range p.lines {
		if !irrelevant.MatchString(line.text) {
			lines = append(lines, line.text)
		}
	}
	return lines
}

func (p *player) expect(s step) {
	if irrelevant.MatchString(s.text) {
		return
	}
	got := p.next()
	for irrelevant.MatchString(got.text) {
		got = p.next()
	}
	// A keep-alive and a temperature report that fall due together come in either order.
	if busy := "echo:busy"; strings.HasPrefix(got.text, busy) != strings.HasPrefix(s.text, busy) && strings.Contains(got.text+s.text, " W:") {
		early := got
		got = p.next()
		p.lines = append([]reply{early}, p.lines...)
	}
	if !alike(got.text, s.text) {
		p.t.Fatalf("line %d: got %q, want %q", s.line, got.text, s.text)
	}
	if took := got.at - p.last; took < p.gap-slack || took > max(p.gap, unnoted)+slack {
		p.t.Fatalf("line %d: %q came after %v, want %v", s.line, s.text, took, p.gap)
	}
	p.last, p.gap = got.at, 0
}

var (
	number = regexp.MustCompile(`-?\d+\.\d+`)
	// What depends on the emulator's heaters, or on the instant at which a moving machine is asked.
	unrepeatable = regexp.MustCompile(`[TB]:[\d.]+|@:\d+|(Run|Jog|Hold:1)\|MPos:[^|]*|FS:\d+`)
	fragment     = regexp.MustCompile(`^echo:Unknown command: "([0-9.].*)"`)
	oddEnd       = regexp.MustCompile(`^(X|<\w+\|MPos):\d+\.\d[1-9]`) // no job here ends on such an X
	stepCounts   = regexp.MustCompile(` Count .*`)
)

// alike compares two replies. Where a move was cut short, its end may differ by a
// millimetre, and where a flush cut a line, the cut by two bytes.
func alike(got, want string) bool {
	got, want = unrepeatable.ReplaceAllString(got, "$1"), unrepeatable.ReplaceAllString(want, "$1")
	if got == want {
		return true
	}
	if a, b := fragment.FindStringSubmatch(got), fragment.FindStringSubmatch(want); a != nil && b != nil {
		return (strings.HasSuffix(a[1], b[1]) || strings.HasSuffix(b[1], a[1])) && max(len(a[1])-len(b[1]), len(b[1])-len(a[1])) <= 2
	}
	wantNumbers := number.FindAllString(want, -1)
	cutShort := strings.HasPrefix(want, "<Hold") || oddEnd.MatchString(want)
	got, want = stepCounts.ReplaceAllString(got, ""), stepCounts.ReplaceAllString(want, "")
	if number.ReplaceAllString(got, "") != number.ReplaceAllString(want, "") {
		return false
	}
	for i, text := range number.FindAllString(got, -1) {
		a, _ := strconv.ParseFloat(text, 64)
		b, _ := strconv.ParseFloat(wantNumbers[i], 64)
		if off := math.Abs(a - b); off > 0.011 && (off > 1 || !cutShort) {
			return false
		}
	}
	return true
}
