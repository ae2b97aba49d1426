package job

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// taggedStem splits a name into the original's, and the tags that outputStem adds.
var taggedStem = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(.*?)(-draw[\d.]+)?(-edge[\d.]+)?(-trimmed)?(?:-gproxy)*$`)
})

// outputStem puts the speeds in a name, in place of those of an earlier rewrite.
func (t *table) outputStem(stem string) string {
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
	if tagged := original + draw + edge + trimmed; tagged != stem {
		return tagged
	}
	return stem + "-gproxy"
}

// WithoutOutputs drops the rewritten patterns whose original is among the files too.
func WithoutOutputs(files []string) []string {
	stemOf := func(path string) string {
		name := (&Job{Path: path}).Name()
		return filepath.Join(filepath.Dir(path), strings.TrimSuffix(name, filepath.Ext(name)))
	}
	listed := map[string]bool{}
	for _, path := range files {
		listed[stemOf(path)] = true
	}
	return slices.DeleteFunc(files, func(path string) bool {
		stem := stemOf(path)
		original := taggedStem().FindStringSubmatch(stem)[1]
		return original != stem && listed[original]
	})
}
