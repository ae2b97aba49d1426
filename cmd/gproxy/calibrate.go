package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"gproxy/internal/atomicfile"
	"gproxy/internal/calibrate"
	"gproxy/internal/config"
	"gproxy/thermal"
)

type calibrateCmd struct {
	Picture string `placeholder:"OUT.png" help:"Plot predicted against measured, as .png or .svg."`
	JSON    bool   `help:"Print the result as JSON."`
	DryRun  bool   `help:"Report, and install nothing."`
	Reset   bool   `help:"Remove the installed weights, going back to the shipped ones."`

	Samples     string `group:"Tables of prints" placeholder:"FILE" help:"Fit to this CSV table of prints, not to the receipts."`
	GcodeDir    string `group:"Tables of prints" placeholder:"DIR" help:"Measure the table's features afresh from the files that it names, which are in DIR."`
	SaveSamples string `group:"Tables of prints" placeholder:"FILE" help:"Write the table of prints that was fitted to."`
	SaveWeights string `group:"Tables of prints" placeholder:"FILE" help:"Write the fitted weights here, and install nothing."`

	Instance config.Instance `embed:""`
}

func (c *calibrateCmd) Validate() error {
	if c.GcodeDir != "" && c.Samples == "" {
		return errors.New("--gcode-dir needs --samples, to say which files to measure")
	}
	return cmp.Or(checkPicture(c.Picture), c.Instance.Check())
}

func (c *calibrateCmd) Run(ctx context.Context, log zerolog.Logger) error {
	if c.Reset {
		return c.reset()
	}
	inUse, err := c.Instance.Weights()
	if err != nil {
		return err
	}
	set, err := c.samples(ctx, log)
	if err != nil {
		return err
	}
	if unscored := set.Unscored(); unscored > 0 {
		log.Warn().Int("prints", unscored).Msg("passes and failures left out: their risk is on the old scale, or is not given. " +
			"Score the files again with --samples TABLE --gcode-dir DIR; --save-samples TABLE writes the table")
	}
	if c.SaveSamples != "" {
		if err := atomicfile.Write(c.SaveSamples, set.WriteTable); err != nil {
			return err
		}
	}
	result, err := calibrate.Run(ctx, set, inUse)
	if errors.Is(err, calibrate.ErrTooFew) && c.Samples == "" {
		return fmt.Errorf("%w\nrecord more with: gproxy receipts outcome last pass --curl 0.4", err)
	} else if err != nil {
		return err
	}
	if err := c.report(result, log); err != nil {
		return err
	}
	return c.keep(result, inUse)
}

func (c *calibrateCmd) reset() error {
	if c.DryRun {
		return usageError{errors.New("--reset and --dry-run do not go together")}
	}
	if err := os.Remove(c.Instance.WeightsPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.say("The shipped weights are in use.")
	return nil
}

func (c *calibrateCmd) samples(ctx context.Context, log zerolog.Logger) (*calibrate.Set, error) {
	if c.Samples == "" {
		list, err := listReceipts(openReceipts(&c.Instance, log), 0, log)
		set, leftOut := calibrate.FromReceipts(list)
		for _, reason := range slices.Sorted(maps.Keys(leftOut)) {
			log.Warn().Int("receipts", leftOut[reason]).Msg("left out: " + reason)
		}
		return set, err
	}
	file, err := os.Open(c.Samples)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	set, err := calibrate.ReadTable(file, c.GcodeDir != "")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Samples, err)
	}
	if c.GcodeDir != "" {
		err = set.MeasureFeatures(ctx, c.GcodeDir, c.Instance)
	}
	return set, err
}

func (c *calibrateCmd) report(result *calibrate.Result, log zerolog.Logger) error {
	if c.Picture != "" {
		if err := result.Plot(c.Picture); errors.Is(err, calibrate.ErrNoPicture) {
			log.Warn().Msg(err.Error())
		} else if err != nil {
			return err
		}
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	return result.WriteSummary(os.Stdout)
}

func (c *calibrateCmd) keep(result *calibrate.Result, inUse *thermal.Weights) error {
	switch {
	case c.SaveWeights != "" && result.Fitted(inUse) == nil:
		return fmt.Errorf("nothing to write to %s: %s", c.SaveWeights, strings.Join(result.Missing, "; "))
	case c.SaveWeights != "":
		return calibrate.SaveWeights(c.SaveWeights, result.Fitted(inUse))
	case result.Weights == nil:
		c.say("Nothing was installed: the weights in use stay.")
		return nil
	case c.DryRun:
		c.say("Without --dry-run this would be installed:\n%s", calibrate.Claims(result.Weights))
		return nil
	}
	if err := os.MkdirAll(c.Instance.StateDir(), 0o777); err != nil {
		return err
	}
	if err := calibrate.SaveWeights(c.Instance.WeightsPath(), result.Weights); err != nil {
		return err
	}
	c.say("Installed as %s, for the next job:\n%s", c.Instance.WeightsPath(), calibrate.Claims(result.Weights))
	return nil
}

// say adds a line to the summary, and keeps it out of JSON.
func (c *calibrateCmd) say(format string, args ...any) {
	w := os.Stdout
	if c.JSON {
		w = os.Stderr
	}
	fmt.Fprintf(w, format+"\n", args...)
}
