package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gproxy/internal/testkit"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for a simulated machine, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", strconv.Itoa(max(6, runtime.NumCPU())))
	testscript.Main(m, map[string]func(){"gproxy": main})
}

// In a script, $REPO is the repository, and "status N gproxy …" wants that exit status.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", testkit.Repo())
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("STATE_DIRECTORY", filepath.Join(env.WorkDir, "home", "state"))
			return os.Mkdir(env.Getenv("HOME"), 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				if err := ts.Exec(args[1], args[2:]...); err != nil {
					exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap
					if !ok {
						ts.Fatalf("%v", err)
					}
					got = exit.ExitCode()
				}
				if fmt.Sprint(got) != args[0] {
					ts.Fatalf("exit status %d, want %s", got, args[0])
				}
			},
		},
	})
}
