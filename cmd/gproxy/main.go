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
	HelpAll  helpAllFlag      `help:"Show every flag of a command."`
	Config   configFlag       `placeholder:"FILE" help:"A TOML file whose keys are flag names. Flags win over it."`
	LogLevel string           `enum:"debug,info,warn,error" default:"info" help:"One of: ${enum}."`
	Version  kong.VersionFlag `help:"Print the version."`

	commands `kong:"-"`
	file     *config.File
}

type commands struct {
	Demo      demoCmd
	Doctor    doctorCmd
	Serve     serveCmd
	Send      sendCmd
	Reset     resetCmd
	Release   releaseCmd
	Rewrite   rewriteCmd
	Analyze   analyzeCmd
	Sim       simCmd
	Receipts  receiptsCmd
	Calibrate calibrateCmd
}

// grammar returns the command with this name, or all if there is none. To build all takes a third of a short run.
func (c *commands) grammar(name string) (options []kong.Option) {
	for _, command := range []struct {
		name  string
		flags any
		help  string
	}{
		{"demo", &c.Demo, "Watch it work on a simulated machine."},
		{"doctor", &c.Doctor, "Find the controller, check the set-up and print a starter config."},
		{"serve", &c.Serve, "Sit between a host and the controller."},
		{"send", &c.Send, "Stream files, to --device or through a running daemon."},
		{"reset", &c.Reset, "Reset a halted board, or take back a released port."},
		{"release", &c.Release, "Free the controller's port, for flashing."},
		{"rewrite", &c.Rewrite, "Rewrite files."},
		{"analyze", &c.Analyze, "Report what would change, and why."},
		{"sim", &c.Sim, "Run a simulated controller on a pty."},
		{"receipts", &c.Receipts, "List print records, and record outcomes."},
		{"calibrate", &c.Calibrate, "Fit the risk score to recorded outcomes."},
	} {
		option := kong.DynamicCommand(command.name, command.help, "", command.flags)
		if command.name == name {
			return []kong.Option{option}
		}
		options = append(options, option)
	}
	return options
}

type configFlag string

// BeforeResolve loads the file in time for it to supply the other flags.
func (configFlag) BeforeResolve(ctx *kong.Context, trace *kong.Path, c *cli) (err error) {
	c.file, err = config.Load(string(ctx.FlagValue(trace.Flag).(configFlag)))
	if err != nil {
		return err
	}
	ctx.AddResolver(kong.ResolverFunc(c.file.Resolve))
	if c.file.Validate(ctx.Model) == nil {
		return nil
	}
	return c.file.Validate(new(cli).parser("").Model) // it may have keys for other commands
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
	tuneCollector(command.Selected().Name)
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
	err = command.Run(newLogger(stderr, c.LogLevel))
	if err == nil {
		return 0
	}
	c.complain(stderr, err)
	if errors.As(err, new(usageError)) || errors.As(err, new(*config.InvalidError)) {
		return exitUsage
	}
	return exitFailed
}

func (c *cli) parse(args []string) (*kong.Context, error) {
	return c.parser(args[0]).Parse(args)
}

func (c *cli) parser(command string) *kong.Kong {
	return kong.Must(c, append(c.grammar(command),
		kong.Name("gproxy"),
		kong.Description("A G-code proxy for 3D printers and sand tables. Speeds are in mm/s and lengths in mm."),
		kong.Help(func(_ kong.HelpOptions, ctx *kong.Context) error { return printCommonHelp(ctx) }),
		kong.Vars{"version": "gproxy " + buildVersion()},
		config.Vars(),
		kong.WithHyphenPrefixedParameters(true),
		kong.Bind(c),
	)...)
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
