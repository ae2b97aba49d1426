package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/web"
)

// The pattern is a Sandify export, and the print is from PrusaSlicer with the fan capped at 50%.
//
//go:embed demo
var demoFiles embed.FS

// demo is a simulated machine and a job for it.
type demo struct {
	machine, file, story string
	flags                []string
	speedup              float64 // for about twenty seconds on a terminal
}

var demos = []demo{
	{
		machine: "table", file: "star.gcode", speedup: 45,
		story: "A 500 mm sand table on GRBL draws a star that the walls have clipped.",
		flags: []string{
			"--device=sim:grbl", "--table=500x500", "--draw-speed=100", "--edge-speed=1000", "--max-speed=1000", "--accel=5000",
		},
	},
	{
		machine: "printer", file: "cantilever.gcode", speedup: 22,
		story: "A Marlin printer prints an 8 mm PLA cantilever that was sliced with half fan.",
		flags: []string{"--device=sim:marlin", "--material=PLA"},
	},
}

// unwatchedSpeedup is how much faster still a demo runs with no terminal to watch it on.
const unwatchedSpeedup = 5

type demoCmd struct {
	Machine string `arg:"" optional:"" enum:"table,printer,both" default:"both" help:"table or printer. Default: one after the other."`

	Web  config.Web  `embed:"" group:"Page"`
	MQTT config.MQTT `embed:"" group:"MQTT"`
}

func (c *demoCmd) Validate() error { return cmp.Or(c.Web.Check(), c.MQTT.Check()) }

func (c *demoCmd) Run(ctx context.Context, log zerolog.Logger) error {
	dir, err := os.MkdirTemp("", "gproxy-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if log.GetLevel() == zerolog.InfoLevel {
		log = log.Level(zerolog.WarnLevel)
	}
	for _, d := range demos {
		if c.Machine != d.machine && c.Machine != "both" {
			continue
		}
		if err := c.show(ctx, d, dir, log); err != nil {
			return err
		}
	}
	fmt.Println("These figures come from a model and a simulator. For a real machine, start with: gproxy doctor")
	return nil
}

func (c *demoCmd) show(ctx context.Context, d demo, dir string, log zerolog.Logger) (err error) {
	watched := onTerminal(os.Stdout) && onTerminal(os.Stdin)
	if !watched {
		d.speedup *= unwatchedSpeedup
	}
	if err := os.CopyFS(filepath.Join(dir, d.machine), demoFiles); err != nil {
		return err
	}
	path := filepath.Join(dir, d.machine, "demo", d.file)
	var send cli
	if _, err := send.parse(append([]string{
		"send", path, "--name=demo-" + d.machine, "--state=" + dir, "--speedup=" + strconv.Itoa(int(d.speedup)),
	}, d.flags...)); err != nil {
		return err
	}
	send.Send.Flags.MQTT = c.MQTT
	page, err := web.Listen(c.Web)
	if err != nil {
		return err
	}
	machine, err := newLocalPlayer(ctx, send.Send.Flags, path, nil, log)
	if err != nil {
		return err
	}
	running := false
	defer func() { err = errors.Join(err, machine.close(running)) }()

	fmt.Printf("%s It is simulated, at %.0f times real speed.\n", d.story, d.speedup)
	if page != nil {
		machine.servePage(page, machine.newAPI("demo-"+d.machine, ""))
		fmt.Println("Watch it at", page.URL())
	}
	_, start, err := machine.prepare(ctx, path)
	if err != nil {
		return err
	}
	running, err = playOne(ctx, machine, start, newProgressBar(d.file, os.Stderr, log))
	if err != nil {
		return err
	}
	if err := summarise(ctx, path, machine); err != nil {
		return err
	}
	if watched && page != nil {
		awaitEnter(ctx, "The page stays up until you press Enter.")
	}
	return nil
}

// summarise prints what changed, with the figures before gating beside those after.
func summarise(ctx context.Context, path string, machine *localPlayer) error {
	settings, err := machine.daemon.Settings(nil)
	if err != nil {
		return err
	}
	j, err := job.Open(ctx, path, settings)
	if err != nil {
		return err
	}
	defer j.Close()
	report, err := j.Analyze(job.Analysis{Compare: true})
	if err != nil {
		return err
	}
	report.File = j.Name()
	fmt.Println()
	report.WriteSummary(os.Stdout)
	fmt.Println()
	return nil
}

// awaitEnter returns what was typed, or nothing if ctx ends first.
func awaitEnter(ctx context.Context, prompt string) string {
	fmt.Fprint(os.Stderr, prompt, " ")
	typed := make(chan string, 1)
	go func() {
		var word string
		_, _ = fmt.Scanln(&word) // a bare Enter is an answer too
		typed <- word
	}()
	select {
	case word := <-typed:
		return word
	case <-ctx.Done():
		return ""
	}
}
