package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes bounds a config file.
const maxFileBytes = 1 << 20

// File is a TOML file whose keys are flag names. It supplies the flags that the command line left out.
type File struct {
	Path string

	values map[string]any
	used   map[string]bool
}

// Load reads the file at path.
func Load(path string) (*File, error) {
	text, err := readText(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, used: map[string]bool{}}
	if err := toml.Unmarshal(text, &f.values); err != nil {
		return nil, syntaxError(path, text, err)
	}
	return f, nil
}

// readText reads a file that a person has saved, as UTF-8 without a byte-order mark.
func readText(path string, mostBytes int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(mostBytes)+1))
	if err == nil && len(text) > mostBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", path, mostBytes)
	}
	return text, err
}

// syntaxError names the line and its key. It leaves out the value, which may be a password.
func syntaxError(path string, text []byte, err error) error {
	decode, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	row, _ := decode.Position()
	lines := bytes.Split(text, []byte("\n"))
	hint := `want key = value, with text in "quotes" and a point in decimals`
	if key, _, ok := bytes.Cut(lines[min(row, len(lines))-1], []byte("=")); ok {
		return fmt.Errorf("%s: line %d, at %.40q: %w; %s", path, row, bytes.TrimSpace(key), err, hint)
	}
	return fmt.Errorf("%s: line %d: %w; %s", path, row, err, hint)
}

// Supplied reports whether the file, not the command line, set this key.
func (f *File) Supplied(key string) bool { return f != nil && f.used[key] }

// Validate refuses keys that no command has, and values of the wrong type.
func (f *File) Validate(app *kong.Application) error {
	flags := map[string]*kong.Flag{}
	_ = kong.Visit(app, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && !slices.Contains([]string{"config", "help", "help-all", "version"}, flag.Name) {
			flags[flag.Name] = flag
		}
		return next(nil)
	})
	for _, key := range slices.Sorted(maps.Keys(f.values)) {
		flag := flags[key]
		if _, isSection := f.values[key].(map[string]any); isSection {
			return fmt.Errorf("%s: [%s] is a section, want flag names as keys at the top level", f.Path, key)
		}
		if flag == nil {
			return fmt.Errorf("%s: unknown key %q, %s", f.Path, key, keyHint(key, flags))
		}
		if want := wantedType(flag.Target.Type(), f.values[key]); want != "" {
			return fmt.Errorf("%s: %w", f.Path, Invalid(key, f.values[key], want))
		}
	}
	return nil
}

func keyHint(key string, flags map[string]*kong.Flag) string {
	if near := strings.ToLower(strings.ReplaceAll(key, "_", "-")); flags[near] != nil {
		return fmt.Sprintf("want %q", near)
	}
	return "want the name of a flag (see gproxy serve --help-all)"
}

// wantedType describes the flag's type if the value is not of it.
func wantedType(target reflect.Type, value any) string {
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	got := reflect.ValueOf(value)
	switch zero := reflect.Zero(target); {
	case target.Kind() == reflect.Bool && got.Kind() != reflect.Bool:
		return "true or false"
	case zero.CanFloat() && !got.CanFloat() && !got.CanInt():
		return "a number"
	case target.PkgPath() == "" && (zero.CanInt() || zero.CanUint()) && !got.CanInt():
		return "a whole number"
	case isText(target) && got.Kind() != reflect.String:
		return `text in "quotes"`
	}
	return ""
}

func isText(target reflect.Type) bool {
	return target.Kind() == reflect.String || reflect.PointerTo(target).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// Resolve returns the file's value for a flag, or nil.
func (f *File) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	value, ok := f.values[flag.Name]
	f.used[flag.Name] = ok
	if _, whole := value.(int64); whole {
		return fmt.Sprint(value), nil // as typed on the command line, it suits any numeric flag
	}
	return value, nil
}
