package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gproxy/gcode/thr"
)

// Endings are those of the files that are taken from a folder, gzipped or not.
var Endings = []string{".gcode", ".gco", ".g", ".gc", ".nc", ".ngc", ".thr", ".bgcode", ".bgc", ".gcode.3mf"}

// BelongsInFolder reports whether a file that was found in a folder is a job.
// A .txt or .csv is one if it holds theta-rho, and may as well be notes.
func BelongsInFolder(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	switch ext := filepath.Ext(name); {
	case name[0] == '.':
		return false
	case ext == ".txt" || ext == ".csv":
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return false
		}
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		return thr.Detect(file)
	}
	name = strings.TrimSuffix(name, ".gz")
	return slices.ContainsFunc(Endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
