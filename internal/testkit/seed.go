package testkit

import (
	"flag"
	"testing"
)

// RunSeeded is TestMain for a package with property tests. It makes their runs
// repeatable; with -rapid.seed=0 each is new.
func RunSeeded(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
