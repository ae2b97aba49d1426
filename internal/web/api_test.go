package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/status/statustest"
)

func TestAnUploadsNameIsNeverAPath(t *testing.T) {
	machine := statustest.New("table")
	s := serve(t, machine, config.Web{})
	for _, name := range []string{"../../a.gcode", "/tmp/a.gcode", `C:%5CUsers%5Ca.gcode`} {
		s.ask(t, "POST api/uploads?name="+name, "G28")
		machine.Expect(t, `upload "a.gcode" "G28"`)
	}
}

func TestBadRequestsNeverReachTheMachine(t *testing.T) {
	machine := statustest.New("table")
	s := serve(t, machine, config.Web{})
	for _, c := range []struct{ line, body, contentType, want string }{
		{"POST api/uploads", "G28", "", "no name"},
		{"POST api/uploads?name=a", "G28", "multipart/form-data; boundary=x", "the file itself"},
		{"POST api/commands/job", strings.Repeat("x", status.MaxPayloadBytes+1), "", "at most 1024 bytes"},
		{"GET api/uploads/other/preview", "", "", "no such upload"},
	} {
		if code, text := s.ask(t, c.line, c.body, "Content-Type", c.contentType); code < 400 || !strings.Contains(text, c.want) {
			t.Errorf("%s gives %d %s, want %q", c.line, code, text, c.want)
		}
	}
	machine.ExpectNothing(t)
}

// sink takes uploads without keeping them.
type sink struct{ status.Machine }

func (sink) Upload(_ context.Context, _ string, content io.Reader) (status.Upload, error) {
	_, err := io.Copy(io.Discard, content)
	return status.Upload{}, err
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnUploadPastTheLimitIsRefused(t *testing.T) {
	for _, declared := range []int64{status.MaxUploadBytes + 1, -1} {
		request := httptest.NewRequest(http.MethodPost, "/api/uploads?name=a", endless{})
		request.ContentLength = declared
		response := httptest.NewRecorder()
		NewAPI("bench", sink{statustest.New("table")}, "").ServeHTTP(response, request)
		if response.Code != http.StatusRequestEntityTooLarge || !strings.Contains(response.Body.String(), "a: larger than the limit of 1024 MiB") {
			t.Errorf("a length of %d gives %d %s", declared, response.Code, response.Body)
		}
	}
}

func TestAFilePastTheLimitIsRefusedBeforeItIsCopied(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "a"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(status.MaxUploadBytes + 1); err != nil {
		t.Fatal(err)
	}
	client, _ := serveSocket(t, sink{statustest.New("table")})
	if _, err := client.Upload(t.Context(), "a", file, nil); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("it gives %v", err)
	}
	if read, err := file.Seek(0, io.SeekCurrent); err != nil || read > 0 {
		t.Errorf("%d bytes were read: %v", read, err)
	}
}

func serveSocket(t *testing.T, machine status.Machine) (client *Client, stop func()) {
	// t.TempDir can be too long for a socket's path.
	dir, err := os.MkdirTemp("", "web")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "socket")
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	return NewClient(path), background(t, func(ctx context.Context) error { return Serve(ctx, listener, NewAPI("bench", machine, "")) })
}

func TestClientRunsAFileAndHearsItsEnd(t *testing.T) {
	machine := statustest.New("table")
	machine.Set(func(d *statustest.Data) { d.Report = map[string]int{"lines": 7} })
	client, stop := serveSocket(t, machine)

	var report struct{ Lines int }
	upload, err := client.Upload(t.Context(), "a+b #1.gcode", strings.NewReader("G28\n"), &report)
	if err != nil || report.Lines != 7 {
		t.Fatalf("the upload gives %+v, %v", report, err)
	}
	feed, err := client.Follow(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	if err := client.Start(t.Context(), upload.ID); err != nil {
		t.Fatal(err)
	}
	machine.Expect(t, `upload "a+b #1.gcode" "G28\n"`, `start "u1"`)

	machine.Set(func(d *statustest.Data) { d.State.Lines = 7 })
	machine.Publish(status.Event{Type: "job_done", Message: "two\n\nlines"})
	stop()
	var lines int64
	update, err := feed.Next()
	for ; err == nil && update.Event == nil; update, err = feed.Next() {
		if update.State != nil {
			lines = update.State.Lines
		}
	}
	if err != nil || update.Event.Message != "two\n\nlines" || lines != 7 {
		t.Fatalf("the feed gives %+v after %d lines, %v", update.Event, lines, err)
	}
	if _, err := feed.Next(); !errors.Is(err, errDaemonStopped) {
		t.Errorf("the feed ends with %v", err)
	}
	if _, err := client.State(t.Context()); !errors.Is(err, ErrNoDaemon) {
		t.Errorf("without a daemon, State gives %v", err)
	}
}

// picky refuses an upload without reading it.
type picky struct{ status.Machine }

func (picky) Upload(context.Context, string, io.Reader) (status.Upload, error) {
	return status.Upload{}, errors.New("the disk is full")
}

func TestClientPassesOnTheDaemonsWords(t *testing.T) {
	machine := statustest.New("table")
	machine.Set(func(d *statustest.Data) { d.Refusal = errors.New("a job is running") })
	client, _ := serveSocket(t, picky{machine})
	if err := client.Command(t.Context(), "release", ""); err == nil || err.Error() != "a job is running" {
		t.Errorf("a refused command gives %v", err)
	}
	for range 20 {
		if _, err := client.Upload(t.Context(), "a", io.LimitReader(endless{}, 50<<20), nil); err == nil || err.Error() != "the disk is full" {
			t.Fatalf("a refused upload gives %v", err)
		}
	}
}

func TestLiveStreamsAreBounded(t *testing.T) {
	client, _ := serveSocket(t, statustest.New("table"))
	for range maxStreams {
		feed, err := client.Follow(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer feed.Close()
	}
	if _, err := client.Follow(t.Context()); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("one more stream gives %v", err)
	}
	if err := client.Command(t.Context(), "pause", ""); err != nil {
		t.Errorf("with every stream taken, a command gives %v", err)
	}
}

func FuzzFeedEnds(f *testing.F) {
	f.Add("event: state\ndata: {\"lines\":1}\n\n:\n\nevent: path\ndata: {}\n\n")
	f.Add("event: event\ndata: null\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		feed := newFeed(io.NopCloser(strings.NewReader(text)))
		for range len(text) + 1 {
			if _, err := feed.Next(); err != nil {
				return
			}
		}
		t.Error("the feed gives more updates than it has bytes")
	})
}
