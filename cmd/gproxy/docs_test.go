package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gproxy/internal/testkit"
)

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(testkit.Repo("docs", "*.md"))
	pages := map[string]string{}
	for _, path := range append(paths, testkit.Repo("README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, strings.ReplaceAll(match[1], "\\\n", ""))
	}
	return found
}

func TestConfigsLoad(t *testing.T) {
	paths, _ := filepath.Glob(testkit.Repo("configs", "*.toml"))
	examples := len(paths)
	for page, text := range manual(t) {
		for _, block := range blocks(text, "toml") {
			path := filepath.Join(t.TempDir(), filepath.Base(page))
			if err := os.WriteFile(path, []byte(block), 0o600); err != nil {
				t.Fatal(err)
			}
			paths = append(paths, path)
		}
	}
	if examples == 0 || len(paths) == examples {
		t.Fatal("found no configs")
	}
	for _, path := range paths {
		if _, err := new(cli).parse([]string{"serve", "--config", path, "--device", "sim:marlin"}); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for path, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			heading := regexp.MustCompile(`(?im)^#+ \W*` + strings.ReplaceAll(regexp.QuoteMeta(link[2]), "-", `\W+`) + `\W*$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
}

func TestTheFilesAndTestsThatThePagesNameExist(t *testing.T) {
	var tests strings.Builder
	err := filepath.WalkDir(testkit.Repo(), func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, "_test.go") {
			var text []byte
			text, err = os.ReadFile(path)
			tests.Write(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	file := regexp.MustCompile("`((?:classify|cmd/gproxy|configs|device|gcode|internal|packaging|planner|stream|thermal)/[\\w./-]*)`")
	test := regexp.MustCompile("`(Test\\w+)`")
	for path, text := range manual(t) {
		for _, name := range file.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(testkit.Repo(name[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		for _, name := range test.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(tests.String(), "func "+name[1]+"(") {
				t.Errorf("%s: there is no %s", path, name[1])
			}
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("table = \"round:250\"\ndraw-speed = 1e2\naccel = [1, 2.5]\nstill-commands = [\"A\"]\n")
	f.Add("\xef\xbb\xbfbaud = 9600\r\nrepeat = true\r\n[x]\r\n")
	f.Add("allow = 5\nwave-spacing = nan\npty = 1979-05-27\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "materials") {
			t.Skip("it names another file to read")
		}
		path := filepath.Join(t.TempDir(), "fuzz.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var c cli
		if _, err := c.parse([]string{"serve", "--config", path, "--device", "sim:marlin"}); err == nil && c.Serve.Validate() != nil {
			t.Fatal("a config that fails its checks was accepted")
		}
	})
}
