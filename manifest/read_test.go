package manifest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

func sampleManifest() *manifest.Manifest {
	at := providers.Time{Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	return &manifest.Manifest{
		Header: manifest.Header{
			SchemaVersion: 2, Kind: "hlx.collect.azdo-build", GeneratedAt: at, Policy: &manifest.Policy{}, Redaction: manifest.Redaction{Version: 1},
			Command: manifest.Command{Argv: []string{"a <b> \"é\"\n"}},
		},
		Attempts: []manifest.Attempt{
			{ID: "one", Outcome: manifest.OK, Bytes: new(int64(3)), StartedAt: at},
			{ID: "two", Outcome: manifest.RecordedFailure, Error: &providers.Error{Kind: providers.NotFound}},
		},
		ByteDownloads: []json.RawMessage{json.RawMessage(`{"rows":[]}`)},
	}
}

func encoded(t *testing.T, m *manifest.Manifest) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := m.Encode(&text); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func TestAManifestSurvivesWhatEditorsAndGitDoToIt(t *testing.T) {
	text := encoded(t, sampleManifest())
	hlxtest.CheckManifest(t, text)
	hlxtest.CheckManifest(t, encoded(t, &manifest.Manifest{}))
	var compact bytes.Buffer
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	if err := errors.Join(err, json.Compact(&compact, text)); err != nil {
		t.Fatal(err)
	}
	for name, changed := range map[string][]byte{
		"nothing": text, "CRLF": bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")), "a BOM": append([]byte("\ufeff"), text...),
		"UTF-16": wide, "no indentation": compact.Bytes(),
	} {
		if m, err := manifest.Read(iotest.OneByteReader(bytes.NewReader(changed))); err != nil || !bytes.Equal(encoded(t, m), text) {
			t.Errorf("with %s it reads differently: %v", name, err)
		}
	}
}

func TestEveryFlipAndCutIsNoticed(t *testing.T) {
	text := encoded(t, sampleManifest())
	headerBytes := bytes.Index(text, []byte(",\n  \"attempts\""))
	for at := range len(text) {
		flipped := bytes.Clone(text)
		flipped[at] ^= 1 << (at % 8)
		if _, err := manifest.Read(bytes.NewReader(flipped)); err == nil {
			t.Fatalf("a flip at %d passes", at)
		}
		if _, err := manifest.ReadHeader(bytes.NewReader(flipped)); (err != nil) != (at < headerBytes) && at != headerBytes {
			t.Fatalf("a flip at %d, with a header of %d bytes, gave %v", at, headerBytes, err)
		}
		if _, err := manifest.Read(bytes.NewReader(text[:at])); err == nil && at < len(text)-1 {
			t.Fatalf("a cut at %d passes", at)
		}
	}
}

func TestOtherTextIsRefused(t *testing.T) {
	text := string(encoded(t, sampleManifest()))
	for _, other := range []string{"", "[]", "{}", "null", text + "{}", text + "x", `{"a":` + strings.Repeat("[", 1e6)} {
		if _, err := manifest.Read(strings.NewReader(other)); err == nil {
			t.Errorf("%.20q passes", other)
		}
	}
}

func TestReadHeaderStopsBeforeTheAttempts(t *testing.T) {
	header, _, _ := bytes.Cut(encoded(t, sampleManifest()), []byte(`"attempts"`))
	if got, err := manifest.ReadHeader(io.MultiReader(bytes.NewReader(header), iotest.ErrReader(os.ErrClosed))); err != nil || got.Kind != "hlx.collect.azdo-build" {
		t.Errorf("got %q, %v", got.Kind, err)
	}
}

func TestAFailedSaveKeepsTheOldFileAndLeavesNoOther(t *testing.T) {
	path, m := filepath.Join(t.TempDir(), "new", "manifest.json"), sampleManifest()
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	m.ByteDownloads[0] = json.RawMessage("{")
	err := m.Save(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if kept, _ := os.ReadFile(path); err == nil || len(files) != 1 || !bytes.Equal(kept, encoded(t, sampleManifest())) {
		t.Errorf("got %v, and the files %v", err, files)
	}
}
