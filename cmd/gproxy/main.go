// Command gproxy sits between a G-code host and a printer or sand table, and
// rewrites the stream: fast edges on a table, gated overhangs on a printer.
package main

import (
	"cmp"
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
	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/memory"
	"gproxy/internal/receipts"
)

// version is set when packages are built.
var version string

const (
	exitFailed = 1
	exitUsage  = 2
)

type cli struct {
	HelpAll  bool   `help:"Show every flag of a command."`
	Config   string `placeholder:"FILE" help:"A TOML file whose keys are flag names. Flags win over it."`
	LogLevel string `enum:"debug,info,warn,error" default:"info" help:"One of: ${enum}."`
	Version  bool   `help:"Print the version."`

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

// loadConfig reads the file in time for it to supply the other flags.
func (c *cli) loadConfig(ctx *kong.Context, path string) (err error) {
	c.file, err = config.Load(path)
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
	if errors.Is(err, errAnswered) {
		return 0
	}
	if err != nil {
		c.complain(os.Stderr, err)
		return exitUsage
	}
	name := command.Selected().Name
	memory.TuneCollector(name == "rewrite" || name == "analyze")
	stderr := io.Writer(os.Stderr)
	if name == "serve" || name == "send" {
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
	err = c.dispatch(ctx, command, stderr)
	if err == nil {
		return 0
	}
	c.complain(stderr, err)
	if errors.As(err, new(usageError)) || errors.As(err, new(*config.InvalidError)) {
		return exitUsage
	}
	return exitFailed
}

// parse and dispatch stand in for Kong's Parse and Run. Those find methods by their names at run time,
// so the linker must then keep every method of every library: 2.4 MB that a daemon has in memory.
func (c *cli) parse(args []string) (*kong.Context, error) {
	ctx, err := kong.Trace(c.parser(args[0]), args)
	if err != nil || ctx.Error != nil {
		return nil, cmp.Or(err, ctx.Error)
	}
	given := map[string]any{}
	for _, step := range ctx.Path {
		if step.Flag != nil {
			given[step.Flag.Name] = ctx.FlagValue(step.Flag)
		}
	}
	switch { // before any other flag is checked
	case given["help"] != nil:
		return nil, cmp.Or(printCommonHelp(ctx), errAnswered)
	case given["help-all"] != nil:
		putCommonFirst(ctx)
		return nil, cmp.Or(printHelp(ctx), errAnswered)
	case given["version"] != nil:
		fmt.Println("gproxy", buildVersion())
		return nil, errAnswered
	}
	err = ctx.Reset()
	if path, ok := given["config"].(string); ok && err == nil {
		err = c.loadConfig(ctx, path)
	}
	if err == nil {
		err = ctx.Resolve()
	}
	if err == nil {
		_, err = ctx.Apply()
	}
	if err != nil {
		return nil, err
	}
	return ctx, ctx.Validate()
}

// errAnswered ends a run that has only asked for help, or for the version.
var errAnswered = errors.New("there is no command to run")

func (c *cli) dispatch(ctx context.Context, parsed *kong.Context, stderr io.Writer) error {
	log := newLogger(stderr, c.LogLevel)
	switch command := parsed.Selected().Target.Addr().Interface().(type) {
	case *sendCmd:
		return command.Run(ctx, parsed, stderr, log)
	case *doctorCmd:
		return command.Run(ctx)
	case interface {
		Run(*receipts.Store, zerolog.Logger) error
	}:
		return command.Run(openReceipts(&c.Receipts.Instance, log), log)
	case interface {
		Run(context.Context, zerolog.Logger) error
	}:
		return command.Run(ctx, log)
	}
	panic(parsed.Command() + " has no Run method")
}

func (c *cli) parser(command string) *kong.Kong {
	return kong.Must(c, append(c.grammar(command),
		kong.Name("gproxy"),
		kong.Description("A G-code proxy for 3D printers and sand tables. Speeds are in mm/s and lengths in mm."),
		config.Vars(),
		kong.WithHyphenPrefixedParameters(true),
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
