// Package playlist plays a folder of sand patterns, one after another, on whatever runs files.
package playlist

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/status"
	"gproxy/internal/wait"
)

const (
	scanEvery = 5 * time.Second
	// retryEvery is how often a table that is busy, or a folder that is empty, is tried again.
	retryEvery = time.Second
	// settleTime is how long a file must have been left alone, since one that is being copied looks like a short pattern.
	settleTime = time.Second
	// leastTurn keeps a folder of files that move nothing from flooding the log.
	leastTurn = time.Second
)

// Table is the machine that a Playlist drives. Home and Play return when the motion has ended, and cancel it when ctx ends.
type Table interface {
	// Homed reports whether the table has been homed since its controller started, and is not locked.
	Homed() bool
	Home(ctx context.Context) error
	// Play runs a file from where the ball is. Any error but those below is the file's fault.
	Play(ctx context.Context, path, name string, wipe *config.Wipe) error
	// Check is a dry run, whose error names the file without its folder.
	Check(ctx context.Context, path string) error
	// Warn tells the owner something.
	Warn(message string)
	// Changed is called when State may differ.
	Changed()
}

// What a Table answers when it is not the file's fault.
var (
	// ErrBusy means that nothing was started, and that it is worth trying again: a host or another file has the table.
	ErrBusy = errors.New("the table is busy")
	// ErrInterrupted means that the job was cancelled, or that the controller went away.
	ErrInterrupted = errors.New("the job was interrupted")
)

// Playlist is safe for concurrent use.
type Playlist struct {
	settings config.Playlist
	folder   folder
	table    Table
	wake     chan struct{}

	scanning sync.Mutex // so that an older listing never replaces a newer one

	mu      sync.Mutex
	order   order
	phase   status.Phase
	endTurn context.CancelFunc // ends the present pattern, or the rest after it
	trouble string             // with the folder, already told
}

// New returns a Playlist that is stopped.
func New(settings config.Playlist, table Table) (*Playlist, error) {
	p := &Playlist{
		settings: settings, folder: folder(settings.Patterns), table: table, wake: make(chan struct{}, 1),
		order: newOrder(settings.Shuffle), phase: status.Stopped, endTurn: func() {},
	}
	patterns, err := p.folder.scan()
	if err != nil && len(patterns) == 0 {
		return nil, err
	}
	p.order.update(patterns)
	return p, nil
}

// State returns what the Playlist is doing.
func (p *Playlist) State() status.FolderState {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := func(name string) *string {
		if _, found := p.order.find(name); found {
			return &name
		}
		return nil
	}
	return status.FolderState{Playlist: new(p.phase), Pattern: name(p.order.last), NextPattern: name(p.order.next)}
}

// Names lists the patterns, as the folder was last seen.
func (p *Playlist) Names() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	names := make([]string, len(p.order.patterns))
	for i, pattern := range p.order.patterns {
		names[i] = pattern.name
	}
	return names
}

// Path returns the file of a pattern. Nothing but a name from the folder is one.
func (p *Playlist) Path(name string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, found := p.order.find(name); !found {
		return "", noPattern(name)
	}
	return p.folder.path(name), nil
}

func noPattern(name string) error { return fmt.Errorf("the folder has no pattern %.80q", name) }

// Add puts a new pattern in the folder, if it passes a dry run.
func (p *Playlist) Add(ctx context.Context, name string, content io.Reader) error {
	defer p.scan()
	return p.folder.add(name, content, func(path string) error { return p.table.Check(ctx, path) })
}

// Play starts the folder or, given a name, draws that pattern now and goes on from there.
func (p *Playlist) Play(name string) error {
	p.scan()
	return p.change(func() error {
		pattern, found := p.order.find(name)
		switch {
		case name != "" && !found:
			return noPattern(name)
		case name != "":
			p.order.choose(pattern)
			p.endTurn()
		case p.order.next == "":
			return fmt.Errorf("%s has no pattern to play", p.folder)
		case p.phase != status.Stopped && p.phase != status.Held:
			return nil
		}
		p.phase = status.Playing
		return nil
	})
}

// Start is Play for a table that starts by itself, which waits for a folder that is still empty.
func (p *Playlist) Start() { p.shift(status.Playing, status.Stopped) }

// Skip goes on to the next pattern at once.
func (p *Playlist) Skip() error {
	return p.change(func() error {
		if p.phase == status.Stopped {
			return errors.New("the folder is not playing")
		}
		p.phase = status.Playing
		p.endTurn()
		return nil
	})
}

// Stop cancels the pattern, if there is one, and starts no other. It reports whether the folder was playing.
func (p *Playlist) Stop() (wasPlaying bool) {
	_ = p.change(func() error {
		wasPlaying, p.phase = p.phase != status.Stopped, status.Stopped
		p.endTurn()
		return nil
	})
	return wasPlaying
}

// Hold keeps the next pattern from starting, until Release. It is the pause of a table that has no job to pause.
func (p *Playlist) Hold() (held bool) {
	_ = p.change(func() error {
		held = p.phase != status.Stopped
		if held {
			p.phase = status.Held
			p.endTurn()
		}
		return nil
	})
	return held
}

// Release ends a Hold, and reports whether there was one.
func (p *Playlist) Release() bool { return p.shift(status.Playing, status.Held) }

func (p *Playlist) shift(to status.Phase, from ...status.Phase) (shifted bool) {
	_ = p.change(func() error {
		shifted = slices.Contains(from, p.phase)
		if shifted {
			p.phase = to
		}
		return nil
	})
	return shifted
}

func (p *Playlist) change(apply func() error) error {
	p.mu.Lock()
	err := apply()
	p.mu.Unlock()
	wait.Wake(p.wake)
	p.table.Changed()
	return err
}

func (p *Playlist) scan() {
	p.scanning.Lock()
	defer p.scanning.Unlock()
	patterns, err := p.folder.scan()
	p.mu.Lock()
	changed, told := !slices.Equal(patterns, p.order.patterns), p.trouble
	p.order.update(patterns)
	p.trouble = ""
	if err != nil {
		p.trouble = err.Error()
	}
	p.mu.Unlock()
	if err != nil && err.Error() != told {
		p.table.Warn(err.Error())
	}
	if changed {
		p.table.Changed()
	}
}

// Run plays and watches the folder until ctx ends.
func (p *Playlist) Run(ctx context.Context) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watcher.Go(func() {
		for wait.Sleep(ctx, scanEvery) {
			p.scan()
		}
	})
	for ctx.Err() == nil {
		turn, end := context.WithCancel(ctx)
		p.mu.Lock()
		playing := p.phase == status.Playing
		p.endTurn = end
		p.mu.Unlock()
		if playing {
			p.takeTurn(turn)
		} else {
			select {
			case <-p.wake:
			case <-turn.Done():
			}
		}
		end()
	}
}

// takeTurn homes the table if it needs that, draws a pattern, and rests.
func (p *Playlist) takeTurn(ctx context.Context) {
	p.scan()
	p.mu.Lock()
	next, found := p.order.find(p.order.next)
	p.mu.Unlock()
	if age := next.age(); !found || age >= 0 && age < settleTime {
		wait.Sleep(ctx, retryEvery)
		return
	}
	if !p.table.Homed() {
		if err := p.table.Home(ctx); err != nil {
			p.giveUp(ctx, fmt.Errorf("the table could not be homed: %w", err))
			return
		}
	}
	began := time.Now()
	switch err := p.draw(ctx); {
	case ctx.Err() != nil:
	case errors.Is(err, ErrBusy), errors.Is(err, ErrInterrupted):
		p.giveUp(ctx, err)
	case err == nil:
		p.rest(ctx, max(time.Duration(p.settings.RestS*float64(time.Second)), leastTurn-time.Since(began)))
	}
}

func (p *Playlist) rest(ctx context.Context, duration time.Duration) {
	if wasPlaying := p.shift(status.Resting, status.Playing); wasPlaying {
		wait.Sleep(ctx, duration)
		p.shift(status.Playing, status.Resting)
	}
}

// draw plays the next pattern. One that is at fault is passed over from then on.
func (p *Playlist) draw(ctx context.Context) error {
	p.mu.Lock()
	next, found := pattern{}, false
	if ctx.Err() == nil { // or a pattern that has just been asked for would be cancelled
		next, found = p.order.take()
	}
	p.mu.Unlock()
	if !found {
		return ErrBusy
	}
	p.table.Changed()
	path := p.folder.path(next.name)
	err := p.table.Play(ctx, path, next.name, p.settings.Wipe())
	atFault := err != nil && ctx.Err() == nil && !errors.Is(err, ErrBusy) && !errors.Is(err, ErrInterrupted)
	_ = p.change(func() error {
		if atFault {
			p.order.reject(next)
		} else if (errors.Is(err, ErrBusy) || p.phase == status.Held) && !p.order.chosen {
			p.order.choose(next)
		}
		return nil
	})
	if atFault {
		p.table.Warn(fmt.Sprintf("%s is passed over: %v", next.name, job.Unnamed(err)))
	}
	return err
}

// giveUp stops the folder, unless the table is only busy or the turn was ended on purpose.
func (p *Playlist) giveUp(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, ErrBusy):
		wait.Sleep(ctx, retryEvery)
	default:
		wasPlaying := p.Stop()
		if wasPlaying && !errors.Is(err, ErrInterrupted) {
			p.table.Warn(err.Error() + "; the folder has stopped")
		}
	}
}
