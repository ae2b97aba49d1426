package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/job"
)

type analyzeCmd struct {
	Files   []string `arg:"" name:"file" help:"G-code, .bgcode, .gcode.3mf or .thr files, or folders of them."`
	JSON    bool     `help:"Print one JSON object for each file, not a summary."`
	Verbose bool     `short:"v" help:"After the verdict, list the regions, gates and observables behind it."`
	Picture string   `placeholder:"OUT.png" help:"Draw the pattern, or the part from the side and its riskiest layers, as .png or .svg."`
	Field   string   `placeholder:"OUT.csv" help:"Export the heat field of each risky layer."`
	Strict  bool     `help:"Fail if there is an alarm that gproxy cannot cure."`
	Receipt bool     `help:"Keep a receipt for each file, for a print made without gproxy."`

	Machine config.Machine `embed:""`
}

func (c *analyzeCmd) Validate() error {
	return cmp.Or(checkPicture(c.Picture), c.Machine.Check())
}

func checkPicture(path string) error {
	if ext := strings.ToLower(filepath.Ext(path)); path != "" && ext != ".png" && ext != ".svg" {
		return config.Invalid("picture", path, "a name that ends in .png or .svg")
	}
	return nil
}

func (c *analyzeCmd) Run(ctx context.Context, log zerolog.Logger) error {
	files, err := expand(c.Files)
	if err != nil {
		return err
	}
	if len(files) > 1 && c.Picture+c.Field != "" {
		return usageError{fmt.Errorf("--picture and --field take one file, and there are %d", len(files))}
	}
	var suggestion *job.Suggestion
	if len(files) > 1 || isFolder(c.Files[0]) {
		suggestion = job.SuggestTable(ctx, files, c.Machine)
	}
	open := func(path string) (*job.File, error) {
		return job.OpenFile(ctx, path, suggestion.Apply(c.Machine, path))
	}
	err = eachFile(ctx, files, open, func(f *job.File) (err error) {
		if len(f.Jobs) > 1 && c.Picture+c.Field != "" {
			return usageError{fmt.Errorf("--picture and --field take one plate, and %s has %d: add --plate", f.Path, len(f.Jobs))}
		}
		for _, j := range f.Jobs {
			err = errors.Join(err, c.report(j, log))
		}
		return err
	})
	if suggestion != nil {
		err = errors.Join(err, c.print(suggestion))
	}
	return err
}

func (c *analyzeCmd) report(j *job.Job, log zerolog.Logger) error {
	report, err := c.analyze(j, log)
	if err != nil {
		return err
	}
	switch {
	case c.JSON:
		err = c.print(report)
	case c.Verbose:
		report.WriteDetails(os.Stdout)
	default:
		report.WriteSummary(os.Stdout)
	}
	if err != nil {
		return err
	}
	if c.JSON || c.Verbose || report.Outlook == nil {
		logEvents(log, report, report.Events)
	} else {
		logEvents(log, report, report.Remarks())
		fmt.Println()
	}
	return strictError(c.Strict, report)
}

func (c *analyzeCmd) analyze(j *job.Job, log zerolog.Logger) (*job.Report, error) {
	options := job.Analysis{Picture: c.Picture, Field: c.Field, Compare: true}
	if c.Receipt {
		return analyzeWithReceipt(j, options, log)
	}
	return j.Analyze(options)
}

func (c *analyzeCmd) print(report interface{ WriteSummary(io.Writer) }) error {
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	report.WriteSummary(os.Stdout)
	return nil
}

func strictError(strict bool, report *job.Report) error {
	if alarms := report.Alarms(); strict && len(alarms) > 0 {
		return fmt.Errorf("%s: line %d: %s (alarm 1 of %d, and --strict is set)", report.Title(), alarms[0].Line, alarms[0].Message, len(alarms))
	}
	return nil
}
