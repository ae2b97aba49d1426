package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rs/zerolog"

	"gproxy/internal/job"
	"gproxy/internal/outlook"
)

// expand replaces each folder with the job files directly in it.
func expand(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		if !isFolder(path) {
			files = append(files, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		before := len(files)
		for _, entry := range entries {
			if file := filepath.Join(path, entry.Name()); !entry.IsDir() && job.BelongsInFolder(file) {
				files = append(files, file)
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s: no files that end in %s", path, strings.Join(job.Endings, ", "))
		}
	}
	return files, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// eachFile opens each file in turn. One that fails does not stop the others.
func eachFile(ctx context.Context, files []string, open func(path string) (*job.File, error), use func(*job.File) error) error {
	var failures []error
	for _, path := range files {
		f, err := open(path)
		if err == nil {
			err = use(f)
			f.Close()
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// logReport tells the user what a dry run or a rewrite found, the verdict first.
func logReport(log zerolog.Logger, report *job.Report) {
	var advice []outlook.Advice
	if o := report.Outlook; o != nil {
		log.Info().Str("file", report.Title()).Str("modelled", report.RiskStatus).Msg(o.Headline)
		advice = o.Advice
	}
	logEvents(log, report, report.Events)
	for _, a := range advice {
		log.Info().Str("file", report.Title()).Msg(a.WithFlag())
	}
}

func logEvents(log zerolog.Logger, report *job.Report, events []job.Event) {
	for _, event := range events {
		level := zerolog.DebugLevel
		if event.Alarm || !event.Type.IsGate() {
			level = zerolog.WarnLevel
		}
		log.WithLevel(level).Str("file", report.Title()).Int("line", event.Line).Msg(event.Message)
	}
}
