package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"gproxy/device"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/status"
	"gproxy/internal/web"
)

type sendCmd struct {
	Files  []string `arg:"" name:"file" help:"G-code or .thr files, or folders of them, to run one after another."`
	Repeat rounds   `help:"On a table, play the files until stopped, or with --repeat=N that many times."`
	Strict bool     `help:"Print nothing if there is an alarm that gproxy cannot cure."`

	Flags linkFlags `embed:""`
}

// rounds is how often to play the files, with 0 for once and -1 for ever.
type rounds int

func (*rounds) IsBool() bool { return true }

func (r *rounds) Decode(ctx *kong.DecodeContext) error {
	next := ctx.Scan.Peek()
	text := fmt.Sprint(next.Value)
	count, err := strconv.Atoi(text)
	switch explicit := next.Type == kong.FlagValueToken; {
	case err == nil && count > 0:
		*r = rounds(count)
	case !explicit:
		*r = -1
		return nil
	case text == "true":
		*r = -1
	case text != "false":
		return config.Invalid("repeat", text, "a count above 0, or no value")
	}
	ctx.Scan.Pop()
	return nil
}

// player is a machine that runs files: a daemon in this process, or one that is running already.
type player interface {
	// prepare dry-runs a file, and returns the function that starts it.
	prepare(ctx context.Context, path string) (*job.Report, func(context.Context) error, error)
	// follow returns a function that waits for the machine's next update.
	follow(ctx context.Context) (func() (web.Update, error), error)
	// close cancels a job that is still running, unless the printer runs it by itself.
	close(running bool) error
}

func (c *sendCmd) Validate() error { return c.Flags.check() }

func (c *sendCmd) Run(ctx context.Context, command *kong.Context, stderr io.Writer, log zerolog.Logger) error {
	files, err := expand(c.Files)
	if err != nil {
		return err
	}
	overrides, err := config.OverridesOf(command)
	if err != nil {
		return err
	}
	machine, err := c.connect(ctx, files[0], overrides, log)
	if err != nil {
		return err
	}
	running, err := c.play(ctx, machine, files, stderr, log)
	return errors.Join(err, machine.close(running))
}

// connect prefers the running daemon, unless --device names a port that is not the daemon's.
func (c *sendCmd) connect(ctx context.Context, firstFile string, overrides config.Overrides, log zerolog.Logger) (player, error) {
	client, wanted := daemonClient(&c.Flags.Machine.Instance), c.Flags.Link.Device
	state, err := client.State(ctx)
	switch {
	case err == nil && (wanted == "" || device.Same(wanted, state.Device)):
		if c.Flags.Link.Mode != status.ModeActive && c.Flags.Link.Mode != state.Mode {
			return nil, config.Invalid("mode", string(c.Flags.Link.Mode), "the running daemon's, which is "+string(state.Mode))
		}
		log.Info().Str("device", state.Device).Str("mode", string(state.Mode)).Msg("sending through the running daemon")
		return newRemotePlayer(client, state.Device, overrides, log)
	case wanted != "":
		return newLocalPlayer(ctx, c.Flags, firstFile, overrides, log)
	case errors.Is(err, web.ErrNoDaemon):
		return nil, fmt.Errorf("%w: give --device, or the daemon's --name, --state or --config", err)
	}
	return nil, err
}

// play checks every file before the first one moves anything. It reports whether it left a job running.
func (c *sendCmd) play(ctx context.Context, machine player, files []string, stderr io.Writer, log zerolog.Logger) (running bool, err error) {
	starts := make([]func(context.Context) error, len(files))
	for i, path := range files {
		var report *job.Report
		report, starts[i], err = machine.prepare(ctx, path)
		if err != nil {
			return false, err
		}
		logReport(log, report)
		if err := strictError(c.Strict, report); err != nil {
			return false, err
		}
		if c.Repeat != 0 && report.Table == "" {
			return false, usageError{errors.New("--repeat is for tables: a printer would print on top of its last part")}
		}
	}
	for round := rounds(0); round < max(c.Repeat, 1) || c.Repeat < 0; round++ {
		for i, start := range starts {
			running, err = playOne(ctx, machine, start, newProgressBar(filepath.Base(files[i]), stderr, log))
			if err != nil {
				return running, err
			}
		}
	}
	return false, nil
}

// playOne starts a file and shows its progress until it ends.
func playOne(ctx context.Context, machine player, start func(context.Context) error, bar *progressBar) (running bool, err error) {
	following, stop := context.WithCancel(ctx)
	defer stop()
	next, err := machine.follow(following)
	if err != nil {
		return false, err
	}
	// Once asked for, the start is seen through, so that an interrupt finds a job to cancel.
	if err := start(context.WithoutCancel(ctx)); err != nil {
		return false, err
	}
	defer bar.clear()
	for {
		update, err := next()
		switch {
		case ctx.Err() != nil:
			return true, ctx.Err()
		case err != nil:
			return false, err
		case update.State != nil:
			bar.show(update.State)
		case update.Event == nil:
		case update.Event.Type == status.EventJobDone:
			return false, nil
		case update.Event.Type == status.EventJobCancelled || update.Event.Type == status.EventJobFailed:
			return false, errors.New(update.Event.Message)
		}
	}
}
