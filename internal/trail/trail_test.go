package trail

import (
	"testing"

	"gproxy/classify"
	"gproxy/geom"
	"gproxy/internal/status"
)

func TestTheLivePathIsBoundedAndKeepsItsEnd(t *testing.T) {
	var path Trail
	path.Restart()
	first := path.Since(0, 0)
	for i := range 1_000_000 {
		path.add(geom.Point{X: float64(3 * i)}, classify.Drawing, 0)
	}
	all := path.Since(first.Epoch, 5)
	if count := len(all.Points); all.Epoch == first.Epoch || count > status.MaxPathPoints || count != all.Next || all.Points[count-1].X != 2_999_997 {
		t.Errorf("%d points in epoch %d, the last at %v", count, all.Epoch, all.Points[count-1])
	}
	if more := path.Since(all.Epoch, all.Next); len(more.Points) != 0 {
		t.Errorf("%d points came twice", len(more.Points))
	}
}
