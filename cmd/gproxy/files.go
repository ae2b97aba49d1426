package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/job"
)

var jobExtensions = []string{".gcode", ".gco", ".g", ".gc", ".nc", ".ngc", ".thr", ".bgcode", ".bgc", ".gcode.3mf"}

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
			name := strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz")
			isJob := slices.ContainsFunc(jobExtensions, func(ext string) bool { return strings.HasSuffix(name, ext) })
			if !entry.IsDir() && entry.Name()[0] != '.' && isJob {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s: no files that end in %s", path, strings.Join(jobExtensions, ", "))
		}
	}
	return files, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// eachFile opens each file in turn. One that fails does not stop the others.
func eachFile(ctx context.Context, files []string, machine func(path string) config.Machine, use func(*job.File) error) error {
	var failures []error
	for _, path := range files {
		f, err := job.OpenFile(ctx, path, machine(path))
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

// logEvents tells the user what a dry run or a rewrite found.
func logEvents(log zerolog.Logger, report *job.Report) {
	for _, event := range report.Events {
		level := zerolog.DebugLevel
		if event.Alarm || !strings.HasPrefix(event.Type, "gate_") {
			level = zerolog.WarnLevel
		}
		log.WithLevel(level).Str("file", report.Title()).Int("line", event.Line).Msg(event.Message)
	}
}
