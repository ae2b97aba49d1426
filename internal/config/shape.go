package config

import (
	"errors"
	"strings"

	"gproxy/classify/edge"
)

// Shape is the value of --table. The zero value is a printer's.
type Shape struct {
	Outline edge.Shape
	// Auto takes each file's extent for the table, and leaves Outline nil.
	Auto bool
}

const autoShape = "auto"

func (s Shape) String() string {
	switch {
	case s.Auto:
		return autoShape
	case s.Outline == nil:
		return ""
	}
	return s.Outline.String()
}

// MarshalText writes the shape as the flag takes it.
func (s Shape) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads the flag.
func (s *Shape) UnmarshalText(text []byte) (err error) {
	*s = Shape{Auto: strings.EqualFold(string(text), autoShape)}
	if len(text) > 0 && !s.Auto {
		s.Outline, err = parseShape("table", string(text))
	}
	return err
}

func parseShape(key, text string) (edge.Shape, error) {
	shape, err := edge.ParseShape(text)
	if wrong, ok := errors.AsType[edge.ShapeError](err); ok {
		return nil, Invalid(key, text, wrong.Want)
	}
	return shape, err
}

// Kinematics says what a table's X and Y are. It is empty where the flag was left out, which is Cartesian.
type Kinematics string

// The kinematics.
const (
	Cartesian Kinematics = "cartesian"
	SCARA     Kinematics = "scara"
	Polar     Kinematics = "polar"
)

// UnmarshalText reads the flag, in any case.
func (k *Kinematics) UnmarshalText(text []byte) error {
	*k = Kinematics(strings.ToLower(string(text)))
	if *k != "" && *k != Cartesian && *k != SCARA && *k != Polar {
		return Invalid("kinematics", string(text), "cartesian, scara or polar")
	}
	return nil
}
