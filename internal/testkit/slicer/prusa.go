package slicer

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"gproxy/internal/testkit"
)

// A Mesh is the facets of a model, as STL text.
type Mesh []byte

// Prism adds a solid or, for clockwise corners, a hole. All corners must be in sight of the first.
func (m Mesh) Prism(corners []complex128, bottom, top float64) Mesh {
	facet := func(a, b, c complex128, za, zb, zc float64) {
		m = fmt.Appendf(m, "facet normal 0 0 0\nouter loop\nvertex %f %f %f\nvertex %f %f %f\nvertex %f %f %f\nendloop\nendfacet\n",
			real(a), imag(a), za, real(b), imag(b), zb, real(c), imag(c), zc)
	}
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		facet(a, b, b, bottom, bottom, top)
		facet(a, b, a, bottom, top, top)
		if i > 0 && i < len(corners)-1 {
			facet(corners[0], a, b, top, top, top)
			facet(corners[0], b, a, bottom, bottom, bottom)
		}
	}
	return m
}

// Prusa slices the model as the function Prusa does.
func (m Mesh) Prusa(t testing.TB, options ...string) string {
	t.Helper()
	model := filepath.Join(t.TempDir(), "model.stl")
	if err := os.WriteFile(model, fmt.Appendf(nil, "solid model\n%sendsolid model\n", []byte(m)), 0o600); err != nil {
		t.Fatal(err)
	}
	return Prusa(t, model, options...)
}

// Prusa slices a model file with PrusaSlicer, at 0.2 mm layers, or skips the test.
func Prusa(t testing.TB, model string, options ...string) string {
	t.Helper()
	program, path := testkit.Tool(t, "prusa-slicer"), filepath.Join(t.TempDir(), "model.gcode")
	args := slices.Concat([]string{"-g", "--layer-height", "0.2", "--first-layer-height", "0.2", "--fill-pattern", "rectilinear", "-o", path}, options, []string{model})
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
