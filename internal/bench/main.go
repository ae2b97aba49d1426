//go:build linux

// Command bench measures the real gproxy binary beside its peers, and prints a
// Markdown table. It needs a quiet machine, and Debian's printcore, socat,
// mosquitto, perl and prusa-slicer. It fails if a target is missed.
//
//	go run ./internal/bench [-print FILE] [-prints DIR] [-gproxy FILE] [regexp]
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"gproxy/internal/testkit"
)

var benchmarks = []struct {
	name string
	run  func(*bench)
}{
	{"link", linkSpeed},
	{"link-8-bit", eightBitSpeed},
	{"time-lost", timeLost},
	{"tcp-and-send", otherWaysIn},
	{"underruns", underruns},
	{"stop", stopLatency},
	{"telemetry", telemetryCost},
	{"mqtt", commandLatency},
	{"cpu", cpuPerLine},
	{"memory", streamingMemory},
	{"idle", idleCPU},
	{"files-start", startUp},
	{"files-rewrite-table", rewriteTable},
	{"files-analyze", dryRun},
	{"files-prints", realPrints},
	{"files-containers", containers},
	{"files-page", pageView},
	{"files-moonraker", throughMoonraker},
	{"files-folder", patternFolder},
	{"files-table-daemon", tableDaemon},
	{"files-scaling", scaling},
	{"files-full-bed", fullBeds},
	{"files-limits", limitsUnderCap},
}

func main() {
	b := &bench{}
	flag.StringVar(&b.printPath, "print", "", "a sliced `file` to use instead of slicing the built-in model")
	flag.StringVar(&b.printsDir, "prints", "", "a `folder` of real prints to use instead of the reference data's")
	binary := flag.String("gproxy", "", "a `binary` to measure instead of building this one, such as an earlier release")
	flag.Parse()
	filter, err := regexp.Compile(flag.Arg(0))
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	b.attempt("set-up", func(b *bench) {
		b.dir = b.TempDir()
		b.gproxy = b.dir + "/gproxy"
		if *binary == "" {
			*binary = b.dir + "/linked"
			b.measure("env", "CGO_ENABLED=0", "go", "-C", testkit.Repo(), "build", "-o", *binary, "./cmd/gproxy")
		}
		// The kernel maps about 5 MB more of a file fresh from the linker than of an installed copy.
		b.measure("install", *binary, b.gproxy)
		fmt.Printf("%s/%s, %d cores. Every controller is simulated.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
		fmt.Println("| Measure | gproxy | Beside | Result | Target | |\n|---|---|---|---|---|---|")
		for _, benchmark := range benchmarks {
			if filter.MatchString(benchmark.name) {
				b.attempt(benchmark.name, benchmark.run)
			}
		}
	})
	if b.missed {
		os.Exit(1)
	}
}

// bench is a run of the benchmarks. It is enough of a testing.TB to use testkit.
type bench struct {
	testing.TB
	dir       string // lasts for the whole run
	gproxy    string
	printPath string
	printsDir string
	cleanups  []func()
	missed    bool
}

type failure string

// attempt runs f and then its clean-ups. A failure becomes a row.
func (b *bench) attempt(name string, f func(*bench)) {
	defer func() {
		cause := recover()
		if why, ok := cause.(failure); ok {
			b.row(name, "", "", fmt.Sprintf("%q", why), "", false)
		} else if cause != nil {
			panic(cause)
		}
	}()
	b.scope(func() { f(b) })
}

// scope runs f, and stops whatever it started.
func (b *bench) scope(f func()) {
	outer := b.cleanups
	b.cleanups = nil
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		b.cleanups = outer
	}()
	f()
}

func (b *bench) Helper()                           {}
func (b *bench) Cleanup(f func())                  { b.cleanups = append(b.cleanups, f) }
func (b *bench) Fatal(args ...any)                 { panic(failure(fmt.Sprint(args...))) }
func (b *bench) Fatalf(format string, args ...any) { b.Fatal(fmt.Sprintf(format, args...)) }
func (b *bench) Skipf(format string, args ...any)  { b.Fatalf(format, args...) }

func (b *bench) TempDir() string {
	dir := must(os.MkdirTemp("", "gproxy-bench"))
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func check(err error) {
	if err != nil {
		panic(failure(err.Error()))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) row(measure, ours, peer, result, target string, met bool) {
	verdict := "met"
	if !met {
		verdict, b.missed = "**missed**", true
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", measure, ours, peer, result, target, verdict)
}

// atLeast prints a row whose target is a ratio of rates.
func (b *bench) atLeast(target float64, measure, unit string, ours float64, peer string, theirs float64) {
	b.row(measure, fmt.Sprintf("%.4g %s", ours, unit), fmt.Sprintf("%s: %.4g", peer, theirs),
		fmt.Sprintf("%.2f×", ours/theirs), fmt.Sprintf("≥ %g×", target), ours/theirs >= target)
}

// atMost prints a row whose target is a ratio of costs.
func (b *bench) atMost(target float64, measure, unit string, ours float64, peer string, theirs float64) {
	b.row(measure, fmt.Sprintf("%.3g %s", ours, unit), fmt.Sprintf("%s: %.3g", peer, theirs),
		fmt.Sprintf("%.2f×", ours/theirs), fmt.Sprintf("≤ %g×", target), ours/theirs <= target)
}

// under prints a row whose target is a figure.
func (b *bench) under(target float64, measure, unit string, ours float64, beside string) {
	b.row(measure, fmt.Sprintf("%.3g %s", ours, unit), beside, "", fmt.Sprintf("< %g %s", target, unit), ours < target)
}

func median(trials int, f func() float64) float64 {
	values := make([]float64, trials)
	for i := range values {
		values[i] = f()
	}
	slices.Sort(values)
	return values[trials/2]
}
