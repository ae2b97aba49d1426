package main

import (
	"bytes"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

func onTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func newLogger(stderr io.Writer, levelName string) zerolog.Logger {
	const eraseLine = "\r\x1b[K" // a progress bar may be on it
	if onTerminal(os.Stderr) {
		stderr = zerolog.ConsoleWriter{Out: stderr, TimeFormat: eraseLine + time.TimeOnly}
	}
	level, _ := zerolog.ParseLevel(levelName) // the flag's enum has checked it
	return zerolog.New(stderr).Level(level).With().Timestamp().Logger()
}

// lossyStderr is standard error for a command that drives a machine. A reader
// that has stalled or gone costs log lines, and never the job.
type lossyStderr struct {
	queue chan []byte // nil ends it
	done  chan struct{}
}

func newLossyStderr() *lossyStderr {
	const mostWrites = 1024
	signal.Ignore(syscall.SIGPIPE)
	l := &lossyStderr{queue: make(chan []byte, mostWrites), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		for p := <-l.queue; p != nil; p = <-l.queue {
			_, _ = os.Stderr.Write(p)
		}
	}()
	return l
}

func (l *lossyStderr) Write(p []byte) (int, error) {
	if len(p) > 0 {
		l.offer(bytes.Clone(p))
	}
	return len(p), nil
}

func (l *lossyStderr) offer(p []byte) {
	select {
	case l.queue <- p:
	default:
	}
}

// drain gives the reader a second to take what is left.
func (l *lossyStderr) drain() {
	l.offer(nil)
	select {
	case <-l.done:
	case <-time.After(time.Second):
	}
}
