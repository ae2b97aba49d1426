package thr_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/gcode/thr"
	"gproxy/geom"
)

const radiusMM = 250

var (
	sand     = motion.Disc{RadiusMM: radiusMM}
	machines = []motion.Kinematics{sand, motion.SCARA{UnitsPerTurn: 6}, motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20, Coupling: 0.1115}}
)

func convert(text string, k motion.Kinematics) (string, error) {
	var out bytes.Buffer
	err := thr.Convert(&out, strings.NewReader(text), thr.Machine{Kinematics: k, RadiusMM: radiusMM, ToleranceMM: 0.5})
	return out.String(), err
}

func points(text string) (points []geom.Point) {
	for r := gcode.NewReader(strings.NewReader(text)); r.Next(); {
		if x, ok := r.Line.Value('X'); ok {
			y, _ := r.Line.Value('Y')
			points = append(points, geom.Point{X: x, Y: y})
		}
	}
	return points
}

func TestSpiralsStayWithinATenthOfAMillimetre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := motion.Polar{ThetaRad: rapid.Float64Range(-3, 3).Draw(t, "from"), Rho: rapid.Float64Range(0, 1).Draw(t, "rho")}
		to := motion.Polar{ThetaRad: rapid.Float64Range(-15, 15).Draw(t, "to"), Rho: rapid.Float64Range(0, 1).Draw(t, "rho")}
		k := rapid.SampledFrom(machines).Draw(t, "machine")
		text, err := convert(fmt.Sprintln(from.ThetaRad, from.Rho)+fmt.Sprintln(to.ThetaRad, to.Rho), k)
		if err != nil {
			t.Fatal(err)
		}
		// The spiral is followed in steps of 0.02 mm, never backwards.
		step := 0.02 / radiusMM / (math.Abs(to.ThetaRad-from.ThetaRad) + math.Abs(to.Rho-from.Rho) + 1e-3)
		path, along := points(text), 0.0
		for i := 1; i < len(path); i++ {
			for f := 0.0; f <= 1; f += 0.125 {
				ball := sand.Motors(k.Ball(path[i-1].Add(path[i].Sub(path[i-1]).Scale(f))))
				for sand.Motors(from.Toward(to, min(along, 1))).Sub(ball).NormXY() > 0.1 {
					along += step
					if along > 1+step {
						t.Fatalf("move %d strays at %v", i, ball)
					}
				}
			}
		}
		if end := sand.Motors(k.Ball(path[len(path)-1])); end.Sub(sand.Motors(to)).NormXY() > 0.01 {
			t.Fatalf("ends at %v", end)
		}
	})
}

func TestAnglesRunClockwiseFromY(t *testing.T) {
	const want = "G21\nG90\n; by hand\nG1 X0 Y250\nG1 X0 Y0\n"
	for _, text := range []string{"# by hand\n0 1\n0 0\n", "\ufeff// by hand\r\n\r\n 0\t1.005 # rim\r\n0.0e0  0", "# by hand\r628.3185307 1\r628.3185307 0\r"} {
		if got, err := convert(text, sand); got != want || err != nil {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	if got, _ := convert("1.5707963 1\n", sand); !strings.HasSuffix(got, "G1 X250 Y0\n") {
		t.Errorf("a quarter turn gives %q", got)
	}
}

func TestAPatternIsKnownByItsContentHoweverItIsTyped(t *testing.T) {
	want := points("G1 X0 Y125\nG1 X2.5 Y124.975\n")
	for _, text := range []string{
		"0,0.5\n0.02,0.5\n", "0, 0.5\n0.02 , 0.5\n", "0 0,5\n0,02\t0,5\n", "0;0,5\n0,02; 0,5\n", "Theta,Rho\n0,.5\n.02,.5\n",
		"#\n# BEGIN PRE\nG28 X Y\n$H\n0 0.5\n# END PRE\n0.02 0.5\n# BEGIN POST\nM400\n# END POST\n",
	} {
		if got, err := convert(text, sand); err != nil || !slices.Equal(points(got), want) || !thr.Detect(strings.NewReader(text)) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "; BEGIN PRE\nG28\n; END PRE\nG1 X1 Y1\n", "My patterns\n0 0\n", "%\n", "12\n"} {
		if thr.Detect(strings.NewReader(text)) {
			t.Errorf("%q is taken for theta-rho", text)
		}
	}
}

func TestAPolarTableDoesNotWindUpToTheFirstPoint(t *testing.T) {
	if got, _ := convert("628.31853072 0.5\n", machines[2]); !strings.HasSuffix(got, "G1 X0 Y10\n") {
		t.Errorf("got %q", got)
	}
}

func TestOnlyASpiralsEndIsMarked(t *testing.T) {
	spiral, _ := convert("0 0.9\n60 1\n", sand)
	rim, _ := convert("0 1\n60 0.999\n", sand)
	if marked := marks(spiral); marked == 0 || marked > strings.Count(spiral, "\n")/20 || marks(rim) > 0 {
		t.Errorf("%d marks on a spiral, and %d on the rim", marked, marks(rim))
	}
}

func marks(text string) (count int) {
	for r := gcode.NewReader(strings.NewReader(text)); r.Next(); {
		if thr.MarkOf(&r.Line) == thr.Drawing {
			count++
		}
	}
	return count
}

func TestOnlyMarkedNumbersReadAsMarked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := func(letter byte) gcode.Word {
			return gcode.Word{Letter: letter, Value: rapid.Float64Range(-1e5, 1e5).Draw(t, "value"), Decimals: rapid.IntRange(0, 8).Draw(t, "decimals")}
		}
		x, y := word('X'), word('Y')
		plain := gcode.AppendLine(nil, gcode.G1, "\n", x, y)
		marked := gcode.AppendLine(nil, gcode.G1, "\n", thr.Drawing.On(x), thr.Drawing.On(y))
		if marks(string(plain)) != 0 || marks(string(marked)) != 1 {
			t.Fatalf("%s%s", plain, marked)
		}
	})
}

func TestEndlessSpiralsAreRefused(t *testing.T) {
	endless := strings.NewReader(strings.Repeat("0 1\n6000 1\n", 1000))
	if err := thr.Convert(io.Discard, endless, thr.Machine{Kinematics: sand, RadiusMM: radiusMM}); err == nil || !strings.Contains(err.Error(), "added moves") {
		t.Errorf("got %v", err)
	}
}

func TestBadLinesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"0 0\n1,5,0\n":   `line 2: "1,5,0" cannot be read`,
		"0 0\n\n1 1.2\n": `line 3: "1 1.2" leaves the table`,
		"0 nan\n":        "leaves the table",
		"inf 0\n":        "angle beyond",
		"0 0\n9000 1\n":  "makes 1432 turns",
		"G1 X5 Y5\n":     "cannot be read",
		"0 0 0\n":        "cannot be read",
		"# empty\n":      "no points",
	} {
		if _, err := convert(text, sand); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func FuzzConvert(f *testing.F) {
	f.Add("# x\n0 0\n12.5 1\n12.5 0.99999\n", uint8(1))
	f.Fuzz(func(t *testing.T, text string, machine uint8) {
		k := machines[int(machine)%len(machines)]
		out, _ := convert(text[:min(len(text), 100)], k)
		for _, p := range points(out) {
			if !k.Ball(p).OnTable() {
				t.Fatalf("%v is off the table", p)
			}
		}
	})
}

func BenchmarkConvert(b *testing.B) {
	var text bytes.Buffer
	for i := range 10_000 {
		fmt.Fprintf(&text, "%.5f %.5f\n", float64(i)/100, 0.5+0.4*math.Sin(float64(i)/90))
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		_ = thr.Convert(io.Discard, bytes.NewReader(text.Bytes()), thr.Machine{Kinematics: sand, RadiusMM: radiusMM})
	}
}
