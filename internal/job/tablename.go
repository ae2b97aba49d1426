package job

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// gatedTag ends the name of a print that has only been gated.
const gatedTag = "-gated"

// taggedStem splits a name into the original's, and the tags that outputStem adds.
var taggedStem = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(.*?)(-draw[\d.]+)?(-edge[\d.]+)?(-trimmed)?(?:-gproxy)*$`)
})

// outputStem puts the speeds in a name, in place of those of an earlier rewrite.
func (t *pattern) outputStem(stem string) string {
	parts := taggedStem().FindStringSubmatch(stem)
	original, draw, edge, trimmed := parts[1], parts[2], parts[3], parts[4]
	if t.drawMMS > 0 {
		draw = fmt.Sprintf("-draw%g", t.drawMMS)
	}
	if t.edgeMMS > 0 {
		edge = fmt.Sprintf("-edge%g", t.edgeMMS)
	}
	if t.untrimmed != nil {
		trimmed = "-trimmed"
	}
	if tagged := original + draw + edge + trimmed; tagged != stem && tagged != original {
		return tagged
	}
	return stem + "-gproxy"
}

// SplitOutputs sets aside the files that an earlier rewrite made from the same
// original as another of the files. They would give the same motion under the same name.
func SplitOutputs(files []string) (kept, outputs []string) {
	taken := map[string]bool{}
	for _, path := range files {
		if original, isOutput := originalOf(path); !isOutput {
			taken[original] = true
		}
	}
	for _, path := range files {
		original, isOutput := originalOf(path)
		if isOutput && taken[original] {
			outputs = append(outputs, path)
		} else {
			kept, taken[original] = append(kept, path), true
		}
	}
	return kept, outputs
}

// originalOf returns the path without its ending and, if it names a speed or is gated, without its tags.
func originalOf(path string) (original string, isOutput bool) {
	stem, _ := splitName(nameOf(path))
	stem = filepath.Join(filepath.Dir(path), stem)
	if parts := taggedStem().FindStringSubmatch(stem); parts[2]+parts[3] != "" {
		return parts[1], true
	}
	return strings.CutSuffix(stem, gatedTag)
}
