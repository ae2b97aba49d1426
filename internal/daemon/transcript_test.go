package daemon

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gproxy/gcode"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// TestTranscripts plays the stories in testdata against the daemon, with a controller that says ok to all but a few commands.
//
//	case NAME BOARD FLAGS   starts a daemon in front of one of boards
//	H> a|b                  the host sends lines, each after the last one's reply if that comes within 2 s
//	C> text                 the controller says something by itself
//	answer CMD: text        from now on it answers so to a command that starts with CMD; nothing blocks it, and # is a number that grows
//	unblock                 it gives the ok that it has kept back
//	file a|b                an upload is started; "layers N" stands for a print's first layers, here and after H>
//	do COMMAND [PAYLOAD]    a command, or: stop, crash, start, leave (the host), unplug, wipe (the state folder)
//	refused text            the last file or command was refused in such words
//	wait 5s                 time passes
//	ran a|b                 since the last such line, the controller has run these in order, among others
//	never regexp            and nothing like this
//	heard text              the host has been sent a line that holds this; "hangup" if its port was closed
//	status S                the state says so
//	state text              its JSON holds this
//	event TYPE text         has been published, or with "no event" has not
func TestTranscripts(t *testing.T) {
	for _, path := range testkit.Must(filepath.Glob("testdata/*.txt")) {
		lines := strings.Split(string(testkit.Must(os.ReadFile(path))), "\n")
		for start, line := range lines {
			if words := strings.Fields(line); len(words) > 2 && words[0] == "case" {
				t.Run(strings.TrimSuffix(filepath.Base(path), ".txt")+"/"+words[1], func(t *testing.T) {
					inBubble(t, func(t *testing.T) {
						s := newStory(t, words[2], words[3:])
						for i := start + 1; i < len(lines) && !strings.HasPrefix(lines[i], "case "); i++ {
							s.play(fmt.Sprintf("%s:%d", path, i+1), lines[i])
						}
					})
				})
			}
		}
	}
}

var boards = map[string]string{
	"marlin":  "FIRMWARE_NAME:Marlin 2.1.2.7 EXTRUDER_COUNT:1\nok",
	"mk3":     "FIRMWARE_NAME:Prusa-Firmware 3.13.2 based on Marlin\nok",
	"buddy":   "FIRMWARE_NAME:Prusa-Firmware-Buddy 6.1.3\nok",
	"duet":    "FIRMWARE_NAME: RepRapFirmware for Duet 3 MB6HC\nok",
	"klipper": "ok FIRMWARE_NAME:Klipper FIRMWARE_VERSION:v0.12.0",
}

// scripted is that controller. Like Marlin, it queues what comes while it blocks, and acts on M108 at once.
type scripted struct {
	socket

	lock    sync.Mutex
	answers map[string]string
	partial []byte
	queued  []string
	blocked bool
	ran     []string
	count   int // of the commands so far
}

func (b *scripted) receive(p []byte) {
	b.lock.Lock()
	defer b.lock.Unlock()
	for b.partial = append(b.partial, p...); bytes.IndexByte(b.partial, '\n') >= 0; {
		var raw []byte
		raw, b.partial, _ = bytes.Cut(b.partial, []byte("\n"))
		var l gcode.Line
		l.Parse(raw)
		if l.Code != gcode.Blank && !bytes.ContainsAny(raw, "\b?") {
			b.queued = append(b.queued, string(l.Command()))
			if l.Code == gcode.M|108 && b.blocked {
				b.blocked = false
				b.say("ok\n")
			}
		}
	}
	b.run()
}

func (b *scripted) run() {
	for ; len(b.queued) > 0 && !b.blocked; b.queued = b.queued[1:] {
		command, answer, longest := b.queued[0], "ok", 0
		for start, text := range b.answers {
			if strings.HasPrefix(command, start) && len(start) > longest {
				answer, longest = text, len(start)
			}
		}
		b.ran, b.blocked, b.count = append(b.ran, command), answer == "", b.count+1
		if !b.blocked {
			b.say(strings.ReplaceAll(answer, "#", strconv.Itoa(b.count)) + "\n")
		}
	}
}

type story struct {
	t        *testing.T
	stateDir string
	flags    []string
	board    *scripted
	daemon   *rig
	host     *listener
	refusal  error
	events   []status.Event
}

func newStory(t *testing.T, board string, flags []string) *story {
	s := &story{t: t, stateDir: filepath.Join(t.TempDir(), "state"), flags: flags, board: &scripted{answers: map[string]string{
		"M115": boards[board], "M105": "ok T:20.0 /0.0 B:20.0 /0.0", "M27": "Not SD printing\nok",
	}}}
	s.start()
	return s
}

func (s *story) start() {
	s.daemon = startDaemon(s.t, s.stateDir, func() plug { return s.board.open(s.board) }, s.flags...)
}

// listener is a host's end of the port.
type listener struct {
	plug
	replies chan string // the lines that end a command

	mu    sync.Mutex
	heard []string
}

func listen(port plug) *listener {
	l := &listener{plug: port, replies: make(chan string, 1024)}
	go func() {
		for lines := bufio.NewScanner(port); lines.Scan(); {
			l.note(lines.Text())
			if strings.HasPrefix(lines.Text(), "ok") || strings.HasPrefix(lines.Text(), "error:") {
				l.replies <- lines.Text()
			}
		}
		l.note("hangup")
	}()
	return l
}

func (l *listener) note(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard = append(l.heard, line)
}

// hasHeard forgets the line that it finds.
func (l *listener) hasHeard(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.heard, func(line string) bool { return strings.Contains(line, text) })
	if i >= 0 {
		l.heard = slices.Delete(l.heard, i, i+1)
	}
	return i >= 0
}

// ask returns the reply, or nothing if none comes in time.
func (l *listener) ask(line string, timeout time.Duration) string {
	_, _ = io.WriteString(l, line+"\n")
	select {
	case reply := <-l.replies:
		return reply
	case <-time.After(timeout):
		return ""
	}
}

func expand(text string) (lines []string) {
	for line := range strings.SplitSeq(text, "|") {
		if count, isPrint := strings.CutPrefix(line, "layers "); isPrint {
			lines = slices.Concat(lines, []string{"M83"}, squares(testkit.Must(strconv.Atoi(count))))
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *story) play(where, line string) {
	verb, rest, _ := strings.Cut(line, " ")
	rest = strings.ReplaceAll(rest, `\n`, "\n")
	if s.refusal != nil && verb != "refused" {
		s.t.Fatalf("%s: the line before was refused: %v", where, s.refusal)
	}
	if verb != "" && verb != "#" && !s.act(verb, rest) && !s.holds(verb, rest) {
		s.t.Fatalf("%s: not so: %s\nran %q\nevents %v\nstate %s\nrefusal %v", where, line, s.board.ran, s.events, testkit.Must(json.Marshal(s.daemon.State())), s.refusal)
	}
	for synctest.Wait(); len(s.daemon.events) > 0; {
		s.events = append(s.events, <-s.daemon.events)
	}
}

// act reports whether the verb is one that does something.
func (s *story) act(verb, rest string) bool {
	b := s.board
	switch verb {
	case "H>":
		if s.host == nil {
			s.host = listen(s.daemon.connectHost())
		}
		for _, line := range expand(rest) {
			s.host.ask(line, 2*time.Second)
		}
	case "C>":
		b.say(rest + "\n")
	case "answer":
		command, text, _ := strings.Cut(rest, ":")
		b.lock.Lock()
		defer b.lock.Unlock()
		b.answers[command] = strings.TrimPrefix(text, " ")
	case "unblock":
		b.lock.Lock()
		defer b.lock.Unlock()
		b.blocked = false
		b.say("ok\n")
		b.run()
	case "file":
		s.refusal = s.daemon.send(strings.Join(expand(rest), "\n") + "\n")
	case "wait":
		time.Sleep(testkit.Must(time.ParseDuration(rest)))
	case "do":
		s.do(rest)
	default:
		return false
	}
	return true
}

func (s *story) do(command string) {
	switch name, payload, _ := strings.Cut(command, " "); name {
	case "stop":
		s.refusal, s.host = s.daemon.close(), nil
	case "crash": // it stops without a word to the board, or another look at its files
		s.daemon.closed, s.host = true, nil
		s.daemon.Stop()
		s.daemon.Workers.Wait()
		s.refusal = s.daemon.Writer.Close(time.Second)
	case "start":
		s.start()
	case "leave":
		s.refusal, s.host = s.host.Close(), nil
	case "unplug":
		s.board.pull()
	case "wipe":
		s.refusal = os.RemoveAll(s.stateDir)
	default:
		s.refusal = s.daemon.Command(name, payload)
	}
}

func (s *story) holds(verb, rest string) bool {
	b := s.board
	b.lock.Lock()
	defer b.lock.Unlock()
	switch verb {
	case "refused":
		refused := s.refusal != nil && strings.Contains(s.refusal.Error(), rest)
		if refused {
			s.refusal = nil
		}
		return refused
	case "ran":
		left := b.ran
		for want := range strings.SplitSeq(rest, "|") {
			i := slices.Index(left, want)
			if i < 0 {
				return false
			}
			left = left[i+1:]
		}
		b.ran = left
		return true
	case "never":
		return !slices.ContainsFunc(b.ran, regexp.MustCompile(rest).MatchString)
	case "heard":
		return s.host.hasHeard(rest)
	case "status":
		return string(s.daemon.State().Status) == rest
	case "state":
		return strings.Contains(string(testkit.Must(json.Marshal(s.daemon.State()))), rest)
	case "event":
		return s.takeEvent(rest)
	case "no":
		kind, what, _ := strings.Cut(rest, " ")
		return kind == "event" && !s.takeEvent(what) || kind == "heard" && !s.host.hasHeard(what)
	}
	return false
}

func (s *story) takeEvent(want string) bool {
	eventType, text, _ := strings.Cut(want, " ")
	i := slices.IndexFunc(s.events, func(e status.Event) bool { return string(e.Type) == eventType && strings.Contains(e.Message, text) })
	if i >= 0 {
		s.events = slices.Delete(s.events, i, i+1)
	}
	return i >= 0
}
