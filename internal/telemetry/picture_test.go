package telemetry

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify"
	"gproxy/internal/status"
	"gproxy/internal/status/statustest"
)

func TestPictureHasYUpAndLeavesTravelOut(t *testing.T) {
	canvas := render(status.Path{Points: []status.Point{
		{X: 900, Y: 900},
		{Kind: classify.Travel},
		{X: 10, Kind: classify.Supported},
		{X: 10, Y: 10, Kind: classify.Cantilever, Risk: 100},
		{Y: 10, Kind: classify.Edge},
		{Kind: classify.Travel},
	}})
	const near, middle, far = pictureMarginPx, pictureSidePx / 2, pictureSidePx - pictureMarginPx
	for at, want := range map[[2]int]uint8{
		{middle, far}: inkPlain, {far, middle}: inkRisk + riskShades - 1, {middle, near}: inkEdge, {near, middle}: inkNone, {middle, middle}: inkNone,
	} {
		if got := canvas.ColorIndexAt(at[0], at[1]); got != want {
			t.Errorf("the pixel at %v has ink %d, want %d", at, got, want)
		}
	}
}

func TestAnyPathCanBeDrawn(t *testing.T) {
	coordinate := rapid.OneOf(rapid.Float32(), rapid.SampledFrom([]float32{float32(math.NaN()), float32(math.Inf(-1))}))
	points := rapid.SliceOf(rapid.Custom(func(t *rapid.T) status.Point {
		return status.Point{X: coordinate.Draw(t, "x"), Y: coordinate.Draw(t, "y"), Kind: classify.Kind(rapid.Byte().Draw(t, "kind")), Risk: rapid.Byte().Draw(t, "risk")}
	}))
	rapid.Check(t, func(t *rapid.T) {
		canvas := render(status.Path{Points: points.Draw(t, "points"), Outline: points.Draw(t, "outline")})
		for _, index := range canvas.Pix {
			if int(index) >= len(canvas.Palette) {
				t.Fatalf("ink %d is not in the palette", index)
			}
		}
	})
}

func TestAnUnchangedPathIsNotDrawnAgain(t *testing.T) {
	machine, p := statustest.New("table"), picture{}
	for range 2 {
		machine.Set(func(d *statustest.Data) {
			d.Path.Points = append(d.Path.Points, status.Point{}, status.Point{X: 1, Kind: classify.Drawing})
		})
		if first, second := p.draw(machine), p.draw(machine); first == nil || second != nil {
			t.Fatalf("the pictures have %d and %d bytes, want only the first", len(first), len(second))
		}
	}
}

func BenchmarkPictureOfAFullPath(b *testing.B) {
	machine := statustest.New("table")
	machine.Set(func(d *statustest.Data) {
		for i := range status.MaxPathPoints {
			sin, cos := math.Sincos(float64(i) / 100)
			d.Path.Points = append(d.Path.Points, status.Point{X: float32(cos * float64(i)), Y: float32(sin * float64(i)), Kind: classify.Drawing})
		}
	})
	for b.Loop() {
		new(picture).draw(machine)
	}
}
