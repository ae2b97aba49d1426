// Command gproxy sits between a G-code host and a printer or sand table, and
// rewrites the stream: fast edges on a table, gated overhangs on a printer.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"gproxy/internal/config"
)

// version is set when packages are built.
var version string

const (
	exitFailed = 1
	exitUsage  = 2
)

type cli struct {
	Config   configFlag       `placeholder:"FILE" help:"A TOML file whose keys are flag names. Flags win over it."`
	LogLevel string           `enum:"debug,info,warn,error" default:"info" help:"One of: ${enum}."`
	Version  kong.VersionFlag `help:"Print the version."`

	Demo      demoCmd      `cmd:"" help:"Watch it work on a simulated machine."`
	Doctor    doctorCmd    `cmd:"" help:"Find the controller, check the set-up and print a starter config."`
	Serve     serveCmd     `cmd:"" help:"Sit between a host and the controller."`
	Send      sendCmd      `cmd:"" help:"Stream files, to --device or through a running daemon."`
	Reset     resetCmd     `cmd:"" help:"Reset a halted board, or take back a released port."`
	Release   releaseCmd   `cmd:"" help:"Free the controller's port, for flashing."`
	Rewrite   rewriteCmd   `cmd:"" help:"Rewrite files."`
	Analyze   analyzeCmd   `cmd:"" help:"Report what would change, and why."`
	Sim       simCmd       `cmd:"" help:"Run a simulated controller on a pty."`
	Receipts  receiptsCmd  `cmd:"" help:"List print records, and record outcomes."`
	Calibrate calibrateCmd `cmd:"" help:"Fit the risk score to recorded outcomes."`

	file *config.File
}

type configFlag string

// BeforeResolve loads the file in time for it to supply the other flags.
func (configFlag) BeforeResolve(ctx *kong.Context, trace *kong.Path, c *cli) (err error) {
	if c.file, err = config.Load(string(ctx.FlagValue(trace.Flag).(configFlag))); err != nil {
		return err
	}
	ctx.AddResolver(c.file)
	return c.file.Validate(ctx.Model)
}

// usageError is a command's complaint about how it was called.
type usageError struct{ error }

func main() {
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var c cli
	command, err := c.parse(args)
	if err != nil {
		c.complain(os.Stderr, err)
		return exitUsage
	}
	c.tuneCollector(command.Command())
	stderr := io.Writer(os.Stderr)
	if name := command.Selected().Name; name == "serve" || name == "send" {
		lossy := newLossyStderr()
		defer lossy.drain()
		stderr = lossy
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	command.BindTo(ctx, (*context.Context)(nil))
	command.BindTo(stderr, (*io.Writer)(nil))
	if err = command.Run(newLogger(stderr, c.LogLevel)); err == nil {
		return 0
	}
	c.complain(stderr, err)
	if errors.As(err, new(usageError)) || errors.As(err, new(*config.InvalidError)) {
		return exitUsage
	}
	return exitFailed
}

func (c *cli) parse(args []string) (*kong.Context, error) {
	parser := kong.Must(c,
		kong.Name("gproxy"),
		kong.Description("A G-code proxy for 3D printers and sand tables. Speeds are in mm/s and lengths in mm."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{"version": "gproxy " + buildVersion()},
		config.Vars(),
		kong.WithHyphenPrefixedParameters(true),
		kong.Bind(c),
	)
	return parser.Parse(args)
}

// complain prints an error, naming the file or flag that a bad setting came from.
func (c *cli) complain(stderr io.Writer, err error) {
	message := err.Error()
	invalid, isSetting := errors.AsType[*config.InvalidError](err)
	switch {
	case errors.Is(err, context.Canceled):
		message = "interrupted"
	case isSetting && c.file.Supplied(invalid.Key):
		message = c.file.Path + ": " + invalid.Error()
	case isSetting && (c.file == nil || !strings.HasPrefix(message, c.file.Path)):
		message = "--" + invalid.Error()
	}
	for line := range strings.Lines(message) {
		fmt.Fprintln(stderr, "gproxy:", strings.TrimSpace(line))
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
