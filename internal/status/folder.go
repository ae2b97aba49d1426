package status

import (
	"context"
	"io"
)

// Phase is what a table's folder of patterns is doing.
type Phase string

// The phases.
const (
	Stopped Phase = "stopped"
	Playing Phase = "playing"
	Resting Phase = "resting"
	Held    Phase = "paused" // between two patterns
)

// FolderState is the part of State that tells of a table's folder. All of it is null without one.
type FolderState struct {
	Playlist    *Phase  `json:"playlist"`
	Pattern     *string `json:"pattern"` // the one that was started last
	NextPattern *string `json:"next_pattern"`
}

// Folder is what a Machine also implements if it can play a folder of patterns.
type Folder interface {
	// Patterns lists the names that the play command takes. It is nil only if there is no folder.
	Patterns() []string
	// Picture writes a pattern as a small PNG.
	Picture(ctx context.Context, name string, w io.Writer) error
	// AddPattern stores a file in the folder, if it passes a dry run.
	AddPattern(ctx context.Context, name string, content io.Reader) error
}

// MaxPatternBytes bounds a pattern that is added to the folder.
const MaxPatternBytes = 64 << 20
