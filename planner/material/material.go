// Package material has the constants of each filament, and tracks which one each tool holds.
package material

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"gproxy/thermal"
)

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+_-]*$`)

// Unknown names a filament that nobody has named, or whose name the job contradicts.
const Unknown = "unknown"

// Material is a filament.
type Material struct {
	Name   string `json:"name" toml:"-"`
	Base   string `json:"-" toml:"base"`          // the material whose values it starts from
	Family string `json:"polymer" toml:"polymer"` // shared by grades that cannot be told apart in a header
	Fibre  string `json:"fibre" toml:"-"`         // CF or GF for the built-in grades
	thermal.Polymer
	Aliases    []string   `json:"-" toml:"aliases"`
	FanPercent float64    `json:"fan_ceiling_percent" toml:"fan"`
	NozzleC    [2]float64 `json:"-" toml:"nozzle"`
	MaxBedC    float64    `json:"-" toml:"bed"`
}

// Known reports whether this is a named filament.
func (m *Material) Known() bool { return m.Name != Unknown }

// Matches reports whether a slicer's name for a filament, such as "PLA+" or
// "PA6-CF", can mean this one. Headers misname the fibre, so only the polymer counts.
func (m *Material) Matches(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
	return strings.EqualFold(name, m.Name) || len(words) == 0 || slices.ContainsFunc(words, func(word string) bool {
		return strings.EqualFold(word, m.Family) || slices.ContainsFunc(m.Aliases, func(alias string) bool { return strings.EqualFold(word, alias) })
	})
}

func (m *Material) check() error {
	for _, field := range []struct {
		key                string
		value, least, most float64
	}{
		{"conductivity", m.ConductivityWMK, 0.05, 5}, {"density", m.DensityKgM3, 300, 10000},
		{"heat-capacity", m.HeatJKgK, 300, 5000}, {"soft", m.SoftC, 40, 400},
		{"expansion", m.ExpansionPPMK, 1, 500}, {"stiffness", m.StiffnessGPa, 0.001, 100},
		{"fan", m.FanPercent, 0, 100}, {"nozzle", m.NozzleC[0], 0, 500}, {"nozzle", m.NozzleC[1], m.NozzleC[0], 500}, {"bed", m.MaxBedC, 0, 300},
	} {
		if !(field.value >= field.least && field.value <= field.most) {
			return fmt.Errorf("%s is %g, want %g to %g", field.key, field.value, field.least, field.most)
		}
	}
	return nil
}

// Table is a table of filaments. It does not change once made.
type Table struct {
	byName map[string]*Material // in upper case
	fibres map[string]fibre
}

// fibre holds the factors by which a filler changes a polymer.
type fibre struct {
	Conductivity float64 `toml:"conductivity"`
	Stiffness    float64 `toml:"stiffness"`
}

type materialFile[M any] struct {
	Version  int              `toml:"version"`
	Material map[string]M     `toml:"material"`
	Fibre    map[string]fibre `toml:"fibre"`
}

//go:embed materials.toml
var builtInMaterials []byte

// BuiltIn returns the table that gproxy ships with.
var BuiltIn = sync.OnceValue(func() *Table {
	table, err := (&Table{map[string]*Material{}, map[string]fibre{}}).With(builtInMaterials)
	if err != nil {
		panic(err)
	}
	return table
})

// With returns the table with the materials of a TOML file added. One that is there already is amended.
func (t *Table) With(text []byte) (*Table, error) {

	var typed materialFile[Material] // only to check keys and types
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&typed); err != nil {
		return nil, locateTOML(err)
	}
	if typed.Version != 1 {
		return nil, fmt.Errorf("version is %d, want 1", typed.Version)
	}
	var given materialFile[map[string]any]
	if err := toml.Unmarshal(text, &given); err != nil {
		return nil, err
	}
	next := &Table{maps.Clone(t.byName), maps.Clone(t.fibres)}
	maps.Copy(next.fibres, typed.Fibre)
	names := slices.Sorted(maps.Keys(typed.Material))
	// A material comes after its base, and a grade after the polymer that would replace it.
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(min(len(typed.Material[a].Base), 1), min(len(typed.Material[b].Base), 1))
	})
	for _, name := range names {
		if err := next.add(name, typed.Material[name].Base, given.Material[name]); err != nil {
			return nil, fmt.Errorf("material %q: %w", name, err)
		}
	}
	return next, nil
}

func locateTOML(err error) error {
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		row, _ := missing.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %s", row, strings.Join(missing.Errors[0].Key(), "."))
	}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := located.Position()
		return fmt.Errorf("line %d: %w", row, err)
	}
	return err
}

func (t *Table) add(name, base string, given map[string]any) error {
	if !validName.MatchString(name) || len(name) > 32 {
		return errors.New("want a name of up to 32 letters, digits, +, - or _")
	}
	m := Material{Family: name, NozzleC: [2]float64{0, 500}, MaxBedC: 300}
	if from := t.Find(cmp.Or(base, name)); from != nil {
		m = *from
		m.Aliases = slices.Clone(from.Aliases)
	} else if base != "" {
		return fmt.Errorf("base is %q, want one of %s", base, strings.Join(t.Names(), ", "))
	}
	if m.Name == "" || base != "" {
		m.Name = name
	}
	text, err := toml.Marshal(given)
	err = cmp.Or(err, toml.Unmarshal(text, &m), m.check())
	if err != nil {
		return err
	}
	t.byName[strings.ToUpper(name)] = &m
	if m.Filled || !m.Known() {
		return nil
	}
	for suffix, factors := range t.fibres {
		grade := m
		grade.Name, grade.Fibre, grade.Filled = m.Name+"-"+suffix, suffix, true
		grade.ConductivityWMK *= factors.Conductivity
		grade.StiffnessGPa *= factors.Stiffness
		if err := grade.check(); err != nil {
			return fmt.Errorf("with fibre %s: %w", suffix, err)
		}
		t.byName[strings.ToUpper(grade.Name)] = &grade
	}
	return nil
}

// Find returns the material with this name in any case, or nil.
func (t *Table) Find(name string) *Material {
	return t.byName[strings.ToUpper(strings.TrimSpace(name))]
}

// polymerOf returns the one plain polymer that a slicer's name can mean, or Unknown.
// Headers misname the fibre, and a blend such as PC-ABS is neither of its parts.
func (t *Table) polymerOf(name string) string {
	var found []string
	for _, m := range t.byName {
		if m.Known() && m.Name == m.Family && m.Matches(name) {
			found = append(found, m.Name)
		}
	}
	if len(found) != 1 {
		return Unknown
	}
	return found[0]
}

// Names lists the filaments in order, without Unknown.
func (t *Table) Names() []string {
	var names []string
	for _, m := range t.byName {
		if m.Known() {
			names = append(names, m.Name)
		}
	}
	slices.Sort(names)
	return names
}
