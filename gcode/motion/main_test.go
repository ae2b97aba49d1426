package motion_test

import (
	"testing"

	"gproxy/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunSeeded(m) }
