// Package moonrakertest is a stand-in for Moonraker and Klipper, whose print goes on only when a test says so.
// A test in package moonraker holds its replies to those recorded from the real programs.
package moonrakertest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Server is one printer.
type Server struct {
	// Address is its HOST:PORT.
	Address string

	mu       sync.Mutex
	key      string
	process  func(content []byte) ([]byte, error)
	files    map[string]file
	objects  map[string]fields
	booted   time.Time
	started  time.Time // the print, or zero once it has ended
	away     Outage
	sockets  map[*socket]struct{}
	commands []string
	gcode    sync.Mutex // Klipper runs one command at a time
}

type file struct {
	content    []byte
	processors []string
}

// Outage is what has gone away.
type Outage int

// The outages.
const (
	None Outage = iota
	NoKlipper
	NoMoonraker
)

// New starts a Server on loopback. With a key, it trusts no client without it.
func New(t testing.TB, key string) *Server {
	s := &Server{key: key, files: map[string]file{}, objects: freshObjects(), booted: time.Now(), sockets: map[*socket]struct{}{}}
	server := httptest.NewServer(s.handler())
	s.Address = server.Listener.Addr().String()
	t.Cleanup(func() {
		s.SetOutage(NoMoonraker)
		server.Close()
	})
	return s
}

// SetProcessor runs each later upload through a processor named gproxy. After an error the file stays as it came.
func (s *Server) SetProcessor(process func(content []byte) ([]byte, error)) {
	s.locked(func() { s.process = process })
}

// SetOutage takes a program away, or brings it back. Klipper's state is kept.
func (s *Server) SetOutage(away Outage) {
	s.locked(func() {
		s.away = away
		for socket := range s.sockets {
			socket.cut(away)
		}
	})
}

// Commands returns what Klipper has been told to run.
func (s *Server) Commands() (commands []string) {
	s.locked(func() { commands = slices.Clone(s.commands) })
	return commands
}

// File returns a file in the gcodes folder, or nil.
func (s *Server) File(name string) (content []byte) {
	s.locked(func() { content = s.files[name].content })
	return content
}

// Put is an upload.
func (s *Server) Put(name string, content []byte) {
	s.locked(func() {
		f := file{content, []string{}}
		if s.process != nil {
			if processed, err := s.process(content); err == nil {
				f = file{processed, []string{"gproxy"}}
			}
		}
		s.files[name] = f
	})
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

type refusal struct {
	code    int
	message string
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) any{
		"GET /server/info": func(*http.Request) any {
			return fields{"components": []string{"file_manager"}, "moonraker_version": "v0.10.0"}
		},
		"GET /printer/info":              s.info,
		"GET /server/files/metadata":     s.metadata,
		"POST /printer/print/{action}":   s.command,
		"POST /printer/gcode/script":     s.command,
		"POST /printer/emergency_stop":   func(*http.Request) any { s.ShutDown("Shutdown due to webhooks request"); return "ok" },
		"POST /printer/firmware_restart": func(*http.Request) any { s.Restart(); return "ok" },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if result := answer(r); !refused(w, result) {
				reply(w, http.StatusOK, fields{"result": result})
			}
		})
	}
	mux.HandleFunc("POST /server/files/upload", s.upload)
	mux.HandleFunc("GET /websocket", s.serveSocket)
	mux.HandleFunc("GET /server/files/gcodes/{name...}", func(w http.ResponseWriter, r *http.Request) {
		if content := s.File(r.PathValue("name")); content != nil {
			_, _ = w.Write(content)
		} else {
			refused(w, refusal{http.StatusNotFound, "Not Found"})
		}
	})
	return s.guard(mux)
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var away Outage
		s.locked(func() { away = s.away })
		switch {
		case away == NoMoonraker:
			panic(http.ErrAbortHandler)
		case s.key != "" && r.Header.Get("X-Api-Key") != s.key:
			refused(w, refusal{http.StatusUnauthorized, "Unauthorized"})
		case away == NoKlipper && strings.HasPrefix(r.URL.Path, "/printer/"):
			refused(w, refusal{http.StatusServiceUnavailable, "Klippy Host not connected"})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func refused(w http.ResponseWriter, result any) bool {
	r, is := result.(refusal)
	if is {
		reply(w, r.code, fields{"error": fields{"code": r.code, "message": r.message}})
	}
	return is
}

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) metadata(r *http.Request) (result any) {
	name := r.FormValue("filename")
	s.locked(func() {
		result = refusal{http.StatusNotFound, "Unknown"}
		if f, has := s.files[name]; has {
			result = fields{"filename": name, "size": len(f.content), "file_processors": f.processors}
		}
	})
	return result
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	part, header, err := r.FormFile("file")
	if err != nil {
		refused(w, refusal{http.StatusBadRequest, "Multipart filename omitted"})
		return
	}
	content, _ := io.ReadAll(part)
	inUse := false
	s.locked(func() { inUse = !s.started.IsZero() && s.objects["print_stats"]["filename"] == header.Filename })
	switch sum := r.FormValue("checksum"); {
	case sum != "" && sum != fmt.Sprintf("%x", sha256.Sum256(content)):
		refused(w, refusal{http.StatusUnprocessableEntity, "Unprocessable Entity"})
	case inUse:
		refused(w, refusal{http.StatusForbidden, "Forbidden"})
	default:
		s.Put(header.Filename, content)
		reply(w, http.StatusCreated, fields{"item": fields{"path": header.Filename, "root": "gcodes"}, "print_started": false})
	}
}
