// Package control is the socket through which gproxy send, reset and release reach a daemon.
package control

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"gproxy/internal/config"
	"gproxy/internal/uploads"
	"gproxy/internal/web"
)

// OverridesHeader carries gproxy send's machine flags, as JSON. Only the control socket heeds it.
const OverridesHeader = "Gproxy-Flags"

// SocketPath returns where the daemon with this state folder takes commands.
func SocketPath(stateDir string) string {
	const name, mostBytes = "control.sock", 107
	path := filepath.Join(stateDir, name)
	if len(path) > mostBytes {
		// A socket's address is short, so name the folder by a descriptor, which stays open.
		if dir, err := syscall.Open(stateDir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil {
			return fmt.Sprintf("/proc/self/fd/%d/%s", dir, name)
		}
	}
	return path
}

// Socket is a daemon's end.
type Socket struct {
	listener net.Listener
	lock     *flock.Flock
}

// Listen claims a state folder's socket. Its permissions, by the umask, say who may use it.
func Listen(stateDir string) (*Socket, error) {
	if err := os.MkdirAll(stateDir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(stateDir, "control.lock"), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another gproxy uses %s; give each machine its own --name", stateDir)
	}
	uploads.RemoveStale(stateDir)
	path := SocketPath(stateDir)
	_ = os.Remove(path) // a dead daemon's, if there is one
	listener, err := net.Listen("unix", path)
	if err != nil {
		_ = lock.Unlock()
		return nil, err
	}
	return &Socket{listener, lock}, nil
}

// Serve answers until ctx ends.
func (c *Socket) Serve(ctx context.Context, api http.Handler) error {
	defer c.lock.Unlock() //nolint:errcheck // closing the file frees it anyway
	return web.Serve(ctx, c.listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var overrides config.Overrides
		if text := r.Header.Get(OverridesHeader); text != "" && json.Unmarshal([]byte(text), &overrides) != nil {
			http.Error(w, "", http.StatusBadRequest)
			return
		}
		api.ServeHTTP(w, r.WithContext(uploads.WithOverrides(r.Context(), overrides)))
	}))
}
