package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"gproxy/internal/atomicfile"
	"gproxy/internal/config"
	"gproxy/internal/job"
)

type rewriteCmd struct {
	Files   []string `arg:"" name:"file" help:"G-code or .thr files, or folders of them."`
	Output  string   `short:"o" placeholder:"PATH" xor:"output" help:"A file, a folder, or - for standard output. Default: a new file beside the input."`
	InPlace bool     `xor:"output" help:"Replace the input, as a slicer's post-processing script does."`

	Machine config.Machine `embed:""`
}

func (c *rewriteCmd) Validate() error { return c.Machine.Check() }

func (c *rewriteCmd) Run(ctx context.Context, log zerolog.Logger) error {
	files, err := expand(c.Files)
	if err != nil {
		return err
	}
	if !c.InPlace {
		var outputs []string
		files, outputs = job.SplitOutputs(files)
		for _, path := range outputs {
			log.Info().Str("file", path).Msg("passed over, as an earlier rewrite of another of the files")
		}
	}
	if len(files) > 1 && c.Output != "" && !isFolder(c.Output) {
		return config.Invalid("output", c.Output, fmt.Sprintf("a folder, since there are %d files", len(files)))
	}
	written := map[string]string{}
	return eachJob(ctx, files, func(string) config.Machine { return c.Machine }, func(j *job.Job) error {
		path, err := c.destination(j)
		if err != nil {
			return err
		}
		if earlier, taken := written[path]; taken && earlier != j.Path {
			return fmt.Errorf("%s: %s has just been written from %s; rename one of them", j.Path, path, earlier)
		}
		written[path] = j.Path
		report, err := c.write(j, path)
		if err != nil {
			return err
		}
		logEvents(log, report)
		log.Info().Str("file", j.Path).Str("output", path).Int64("changed_lines", report.ChangedLines).Msg("rewritten")
		return nil
	})
}

func (c *rewriteCmd) destination(j *job.Job) (string, error) {
	switch {
	case c.InPlace && (j.IsThetaRho() || j.IsPacked()):
		return "", fmt.Errorf("%s: --in-place would leave plain G-code under this name; leave the flag out", j.Path)
	case c.InPlace:
		return j.Path, nil
	case c.Output == "":
		return j.OutputPath(), nil
	case isFolder(c.Output):
		return filepath.Join(c.Output, filepath.Base(j.OutputPath())), nil
	}
	return c.Output, nil
}

func (c *rewriteCmd) write(j *job.Job, path string) (report *job.Report, err error) {
	if path == "-" {
		return rewriteToStdout(j)
	}
	err = atomicfile.Write(path, func(w io.Writer) (err error) {
		if report, err = j.Rewrite(w); err == nil && c.InPlace && !report.Rewritten {
			return atomicfile.Keep
		}
		return err
	})
	return report, err
}

// rewriteToStdout holds the output back until it is whole, since a machine may be reading it.
func rewriteToStdout(j *job.Job) (*job.Report, error) {
	spool, err := os.CreateTemp("", "gproxy-*.gcode")
	if err != nil {
		return nil, err
	}
	// Unlinked now, it cannot outlive a broken pipe; Windows allows that only after Close.
	if os.Remove(spool.Name()) != nil {
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	report, err := j.Rewrite(spool)
	if err != nil {
		return nil, err
	}
	_, seekErr := spool.Seek(0, io.SeekStart)
	_, err = io.Copy(os.Stdout, spool)
	return report, errors.Join(seekErr, err)
}
