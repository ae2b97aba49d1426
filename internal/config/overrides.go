package config

import (
	"encoding/json"
	"fmt"

	"github.com/alecthomas/kong"
)

// Overrides are Machine flags by name, which gproxy send lays over a running daemon's for one file.
type Overrides map[string]json.RawMessage

// flags returns the flags that write to m, leaving out those that name the daemon itself.
func (m *Machine) flags() map[string]*kong.Flag {
	flags := map[string]*kong.Flag{}
	for _, flag := range kong.Must(m, Vars()).Model.Flags {
		switch flag.Name {
		case "help", "name", "state", "firmware":
		default:
			flags[flag.Name] = flag
		}
	}
	return flags
}

// OverridesOf returns the Machine flags that were typed or stood in the config file.
func OverridesOf(command *kong.Context) (Overrides, error) {
	known, overrides := new(Machine).flags(), Overrides{}
	for _, step := range command.Path {
		if step.Flag == nil || known[step.Flag.Name] == nil {
			continue
		}
		value, err := json.Marshal(step.Flag.Target.Interface())
		if err != nil {
			return nil, err
		}
		overrides[step.Flag.Name] = value
	}
	return overrides, nil
}

// With returns a copy of m with the overrides in place.
func (m *Machine) With(overrides Overrides) (Machine, error) {
	result := *m
	flags := result.flags()
	for name, value := range overrides {
		flag := flags[name]
		if flag == nil {
			return result, fmt.Errorf("the daemon has no flag --%s; is it an older version?", name)
		}
		flag.Target.SetZero() // or a pointer that m shares would be written through
		if err := json.Unmarshal(value, flag.Target.Addr().Interface()); err != nil {
			return result, fmt.Errorf("--%s: %w", name, err)
		}
	}
	return result, result.Check()
}
