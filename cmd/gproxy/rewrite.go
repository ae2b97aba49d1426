package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"gproxy/device"
	"gproxy/gcode/container"
	"gproxy/internal/atomicfile"
	"gproxy/internal/config"
	"gproxy/internal/job"
)

type rewriteCmd struct {
	Files   []string `arg:"" name:"file" help:"G-code, .bgcode, .gcode.3mf or .thr files, or folders of them."`
	Output  string   `short:"o" placeholder:"PATH" xor:"output" help:"A file, a folder, or - for standard output. Default: a new file beside the input."`
	InPlace bool     `xor:"output" help:"Replace the input, as a slicer's post-processing script does."`
	Strict  bool     `help:"Fail, and write nothing, if there is an alarm that gproxy cannot cure. A slicer then shows it."`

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
	open := func(path string) (*job.File, error) { return job.OpenToRewrite(ctx, path, c.Machine) }
	return eachFile(ctx, files, open, func(f *job.File) error {
		path, err := c.destination(f)
		if err != nil {
			return err
		}
		if earlier, taken := written[path]; taken && earlier != f.Path {
			return fmt.Errorf("%s: %s has just been written from %s; rename one of them", f.Path, path, earlier)
		}
		written[path] = f.Path
		if err := c.refuseAlarms(f); err != nil {
			return err
		}
		reports, err := c.write(f, path)
		if err != nil {
			return err
		}
		for _, report := range reports {
			logReport(log, report)
			log.Info().Str("file", report.Title()).Str("output", path).Int64("changed_lines", report.ChangedLines).Msg("rewritten")
		}
		if path == c.Output && f.Format != container.Text && strings.EqualFold(filepath.Ext(path), ".gcode") {
			log.Warn().Str("output", path).Msgf("this is %v like its input, and a printer that goes by the name will not read it", f.Format)
		}
		return nil
	})
}

// refuseAlarms makes a dry run for --strict. That also finds the alarms in a file which would be left as it is.
func (c *rewriteCmd) refuseAlarms(f *job.File) error {
	if !c.Strict {
		return nil
	}
	for _, j := range f.Jobs {
		report, err := j.Analyze(job.Analysis{})
		if err != nil {
			return err
		}
		if err := strictError(true, report); err != nil {
			return err
		}
	}
	return nil
}

func (c *rewriteCmd) destination(f *job.File) (string, error) {
	switch {
	case c.InPlace && f.Jobs[0].IsThetaRho():
		return "", fmt.Errorf("%s: --in-place would leave plain G-code under this name; leave the flag out", f.Path)
	case c.InPlace:
		return f.Path, nil
	case c.Output == "":
		return f.OutputPath(), nil
	case isFolder(c.Output):
		return filepath.Join(c.Output, filepath.Base(f.OutputPath())), nil
	}
	return c.Output, nil
}

func (c *rewriteCmd) write(f *job.File, path string) (reports []*job.Report, err error) {
	// An earlier output would be given the name that it has.
	ownName := !c.InPlace && path != c.Output && device.Same(path, f.Path)
	fill := func(w io.Writer) (err error) {
		reports, err = f.Rewrite(w)
		changed := slices.ContainsFunc(reports, func(r *job.Report) bool { return err == nil && r.Rewritten })
		switch {
		case err != nil || !c.InPlace && !ownName:
		case !changed:
			return atomicfile.Keep
		case ownName:
			return fmt.Errorf("%s is named like gproxy's output, and would change: give -o PATH, or --in-place", f.Path)
		}
		return err
	}
	switch {
	case path == "-":
		err = writeStdout(fill)
	case c.InPlace && f.Gzipped || !c.InPlace && strings.EqualFold(filepath.Ext(path), ".gz"):
		err = atomicfile.Write(path, func(w io.Writer) error { return container.WriteGzip(w, fill) })
	default:
		err = atomicfile.Write(path, fill)
	}
	return reports, err
}

// writeStdout holds the output back until it is whole, since a machine may be reading it.
func writeStdout(fill func(w io.Writer) error) error {
	spool, err := os.CreateTemp("", "gproxy-*.gcode")
	if err != nil {
		return err
	}
	// Unlinked now, it cannot outlive a broken pipe; Windows allows that only after Close.
	if os.Remove(spool.Name()) != nil {
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	if err := fill(spool); err != nil {
		return err
	}
	_, seekErr := spool.Seek(0, io.SeekStart)
	_, err = io.Copy(os.Stdout, spool)
	return errors.Join(seekErr, err)
}
