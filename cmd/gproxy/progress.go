package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/schollz/progressbar/v3"

	"gproxy/internal/status"
)

const barSteps = 1000

// progressBar shows a job on a terminal, and elsewhere logs each tenth of it.
type progressBar struct {
	name   string
	bar    *progressbar.ProgressBar
	log    zerolog.Logger
	tenths int
}

func newProgressBar(name string, stderr io.Writer, log zerolog.Logger) *progressBar {
	return &progressBar{name: name, log: log, bar: progressbar.NewOptions(barSteps,
		progressbar.OptionSetWriter(stderr), progressbar.OptionSetVisibility(onTerminal(os.Stderr)),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetWidth(24),
	)}
}

func (p *progressBar) show(state *status.State) {
	if state.Percent == nil || state.SecondsLeft == nil || state.Source == nil {
		return
	}
	if tenths := int(*state.Percent / 10); tenths > p.tenths && !onTerminal(os.Stderr) {
		p.tenths = tenths
		p.log.Info().Str("file", p.name).Float64("percent", *state.Percent).Float64("seconds_left", *state.SecondsLeft).Msg("progress")
	}
	p.bar.Describe(fmt.Sprintf("%.30s: %s, %v left", p.name, state.Status, time.Duration(*state.SecondsLeft)*time.Second))
	_ = p.bar.Set(int(*state.Percent * barSteps / 100)) // a terminal that has gone does not stop a job
}

func (p *progressBar) clear() { _ = p.bar.Clear() }
