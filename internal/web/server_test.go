package web

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/status/statustest"
)

const testToken = "correct horse battery"

func tokenFile(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(path, []byte(testToken+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// site is a running page, reached over loopback.
type site struct {
	address, url string
	stop         func()
}

func serve(t testing.TB, machine status.Machine, cfg config.Web) site {
	t.Helper()
	cfg.Address = cmp.Or(cfg.Address, "127.0.0.1:0")
	page, err := Listen(cfg)
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(page.listener.Addr().String())
	api := NewAPI("bench", machine, "")
	background(t, api.Record)
	stop := background(t, func(ctx context.Context) error { return page.Serve(ctx, api) })
	return site{"127.0.0.1:" + port, "http://127.0.0.1:" + port + "/", stop}
}

// background runs a server until the test ends or stop is called.
func background(t testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	go func() { result <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// ask sends a request such as "GET api/state", with headers as name and value in turn.
func (s site) ask(t *testing.T, line, body string, headers ...string) (int, string) {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestEveryDaemonGetsALoopbackPortByDefault(t *testing.T) {
	urls := map[string]bool{}
	for range autoPorts + 2 {
		page, err := Listen(config.Web{Address: config.HTTPAuto})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = page.Close() })
		if !strings.HasPrefix(page.URL(), "http://127.0.0.1:") || urls[page.URL()] {
			t.Fatalf("the address is %s, after %v", page.URL(), urls)
		}
		urls[page.URL()] = true
	}
}

func TestListenRefusesWhatIsUnsafeOrTaken(t *testing.T) {
	busy := serve(t, statustest.New("table"), config.Web{})
	for _, c := range []struct {
		cfg         config.Web
		token, want string
	}{
		{config.Web{Address: "0.0.0.0:0"}, "", "needs a token"},
		{config.Web{Address: ":0"}, "", "needs a token"},
		{config.Web{Address: ":0"}, "   ", "needs a token"},
		{config.Web{Address: "0", Hosts: []string{"pi.example"}}, "", "--http-hosts lets other computers"},
		{config.Web{Address: ":0"}, "1234", "at least 8"},
		{config.Web{Address: ":0", TokenFile: os.DevNull}, "", "a file of one line"},
		{config.Web{Address: busy.address}, "", "in use"},
	} {
		t.Setenv(tokenVariable, c.token)
		if _, err := Listen(c.cfg); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v, want %q", c.cfg, err, c.want)
		}
	}
}

func TestOnlyThePageItselfAndLocalProgramsGetIn(t *testing.T) {
	machine := statustest.New("table")
	s := serve(t, machine, config.Web{})
	for _, headers := range [][]string{
		{"Host", "other.example"},
		{"Host", "localhost.other.example:8470"},
		{"Host", "192.0.2.1"},
		{"Host", "other.example", "Origin", "http://other.example", "Sec-Fetch-Site", "same-origin"},
		{"Origin", "http://other.example"},
		{"Origin", "http://127.0.0.1:1"},
		{"Origin", "null"},
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"},
	} {
		for _, line := range []string{"POST api/commands/cancel", "POST api/uploads?name=a", "GET api/state"} {
			if code, _ := s.ask(t, line, "", headers...); code != http.StatusForbidden {
				t.Errorf("%s with %q gives %d", line, headers, code)
			}
		}
	}
	if code, _ := s.ask(t, "GET api/commands/cancel", ""); code != http.StatusMethodNotAllowed {
		t.Errorf("a command by GET gives %d", code)
	}
	machine.ExpectNothing(t)

	for _, headers := range [][]string{nil, {"Host", "LOCALHOST:9"}, {"Host", "[::1]:9"}, {"Origin", "http://" + s.address}} {
		s.ask(t, "POST api/commands/pause", "", headers...)
		machine.Expect(t, `pause ""`)
	}
	if code, _ := s.ask(t, "GET ", "", "Sec-Fetch-Site", "cross-site"); code != http.StatusOK {
		t.Errorf("a link to the page gives %d", code)
	}
}

func TestOffLoopbackEveryCallNeedsTheToken(t *testing.T) {
	t.Setenv(tokenVariable, testToken)
	machine := statustest.New("table")
	s := serve(t, machine, config.Web{Address: ":0", Hosts: []string{"Sand.example:443"}})
	for _, line := range []string{"GET api/state", "GET api/live", "GET api/receipts", "POST api/commands/cancel", "POST api/uploads/u1/start"} {
		for _, offered := range []string{"", "Bearer", "Bearer " + testToken + "x", testToken} {
			if code, _ := s.ask(t, line, "", "Authorization", offered); code != http.StatusUnauthorized {
				t.Errorf("%s with %q gives %d", line, offered, code)
			}
		}
	}
	machine.ExpectNothing(t)
	own, _ := os.Hostname()
	for host, want := range map[string]int{"sand.example": 200, own + ".local:80": 200, "192.0.2.1": 200, "other.example": 403} {
		if code, _ := s.ask(t, "GET api/state", "", "Authorization", "Bearer "+testToken, "Host", host); code != want {
			t.Errorf("the Host %s gives %d, want %d", host, code, want)
		}
	}
}
