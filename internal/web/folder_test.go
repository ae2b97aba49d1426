package web

import (
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/internal/status/statustest"
	"gproxy/internal/web/webtest"
)

type tableWithFolder struct {
	*statustest.Machine
	mu    sync.Mutex
	names []string
}

func (f *tableWithFolder) Patterns() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.names)
}

func (f *tableWithFolder) Picture(_ context.Context, name string, w io.Writer) error {
	if name == "torn.thr" {
		return errors.New("line 3 cannot be read")
	}
	return png.Encode(w, image.NewGray(image.Rect(0, 0, 8, 8)))
}

func (f *tableWithFolder) AddPattern(_ context.Context, name string, _ io.Reader) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.names = append(f.names, name)
	return nil
}

func folderIsShownPlayedAndAddedTo(browser context.Context, t *testing.T) {
	const odd = "a&b/<b>#1.thr"
	machine := &tableWithFolder{Machine: statustest.New("table"), names: []string{odd, "torn.thr"}}
	machine.Set(func(d *statustest.Data) {
		d.State.FolderState = status.FolderState{Playlist: new(status.Stopped), NextPattern: new("torn.thr")}
	})
	page := webtest.Open(browser, t, serve(t, machine, config.Web{}).url)
	page.Shows(odd, "next: torn.thr")
	page.Lacks("Skip")
	webtest.Evaluate[bool](page, `!document.getElementById("patterns").scrollIntoView()`)
	page.Shows("line 3 cannot be read")
	page.Until(`document.querySelector("#patterns img")?.naturalWidth === 8`)

	page.Click("#patterns button")
	machine.Expect(t, `play "`+odd+`"`)

	path := filepath.Join(t.TempDir(), "new.thr")
	if err := os.WriteFile(path, []byte("0 0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	page.Do(chromedp.SetUploadFiles(chromedp.CSS("#add-pattern"), []string{path}))
	page.Until(`document.querySelectorAll("#patterns li").length === 3`)
}
