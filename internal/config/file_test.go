package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSecretsAndMaterialsReadAsNotepadSavesThem(t *testing.T) {
	for name, encode := range map[string]func(string) (string, error){
		"UTF-8 with a mark": unicode.UTF8BOM.NewEncoder().String,
		"UTF-16":            unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	} {
		text, _ := encode("hunter2\r\n")
		if secret, err := ReadSecret("key", saved(t, text), ""); secret != "hunter2" || err != nil {
			t.Errorf("%s: the secret is %q, %v", name, secret, err)
		}
		text, _ = encode("version = 1\r\n[material.Silk]\r\nbase = 'PLA'\r\n")
		printer := Printer{Material: []string{"Silk"}, Materials: saved(t, text)}
		if _, err := printer.NewFilament(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAHugeFileIsNoSecret(t *testing.T) {
	_, err := ReadSecret("key", saved(t, strings.Repeat("x", maxFileBytes+1)), "")
	if err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("got %v, want a refusal", err)
	}
}
