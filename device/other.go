//go:build !linux

package device

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

func unsupported(name string) error {
	return fmt.Errorf("%s: %w on %s: ports need Linux, and only the file commands run here", name, errors.ErrUnsupported, runtime.GOOS)
}

// Open needs Linux.
func Open(_ context.Context, name string, _ int) (Port, error) { return nil, unsupported(name) }

// ListenPTY needs Linux.
func ListenPTY(path string) (Listener, error) { return nil, unsupported(path) }

// ListenSharedPTY needs Linux.
func ListenSharedPTY(path string) (Listener, error) { return nil, unsupported(path) }

// ListenTCP needs Linux.
func ListenTCP(address string, _ []string) (Listener, error) { return nil, unsupported(address) }
