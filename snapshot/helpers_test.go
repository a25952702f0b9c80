package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample has a body that two keys share, an empty one, a page and a failure, and so many more small bodies.
func sample(more int) testenv.Source {
	log := []byte(strings.Repeat("a line of a log\n", 40))
	evidence := testenv.Source{
		"p/log": {Data: log}, "p/same": {Data: log}, "p/empty": {}, "p/pages/0": {Data: []byte(`{"value":[]}`), More: true},
		"p/gone": {Failure: &providers.Error{Kind: providers.NotFound, Provider: "p", Message: "it is gone"}},
	}
	for i := range more {
		evidence[providers.NewKey("p", "more", fmt.Sprint(i))] = testenv.Held{Data: fmt.Append(nil, "body ", i)}
	}
	return evidence
}

func export(t testing.TB, name string, evidence Evidence) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	m := &manifest.Manifest{Attempts: []manifest.Attempt{{ID: "an attempt", Outcome: manifest.Skipped}}}
	check(t, Write(t.Context(), path, evidence, m))
	return path
}

func load(t testing.TB, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return data
}

func save(t testing.TB, dir, name string, data []byte) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
}

// reseal rewrites the manifest as a stranger could: with right checksums, over whatever the other files now hold.
func reseal(t testing.TB, dir string, change func(*manifest.Manifest)) {
	t.Helper()
	m, err := manifest.Read(strings.NewReader(string(load(t, dir, ManifestName))))
	check(t, err)
	m.Snapshot.Index, err = describeFile(dir, IndexName)
	check(t, err)
	if change != nil {
		change(m)
	}
	var text strings.Builder
	check(t, m.Encode(&text))
	save(t, dir, ManifestName, []byte(text.String()))
}

// answer is a digest of a key's body, the kind of its failure, or "" where the source says that it is damaged.
func answer(source providers.Source, key providers.Key) string {
	sum := sha256.New()
	body, err := source.Open(context.Background(), key)
	if err == nil {
		defer body.Close()
		_, err = io.Copy(sum, providers.NewReader(body))
	}
	if _, isDamage := errors.AsType[*Problem](err); isDamage {
		return ""
	} else if err != nil {
		return string(providers.AsError(err).Kind)
	}
	return fmt.Sprintf("%x %t", sum.Sum(nil), body.Entry().More)
}

// readBack opens a snapshot and compares its answers with the evidence. It reports whether it gave them all.
func readBack(t testing.TB, path string, options Options, evidence testenv.Source) (whole bool) {
	t.Helper()
	s, err := Open(path, options)
	if err != nil {
		if _, ok := errors.AsType[*Problem](err); !ok {
			t.Errorf("%v is not a Problem", err)
		}
		return false
	}
	defer s.Close()
	whole = true
	for _, key := range append(slices.Collect(maps.Keys(evidence)), "p/absent") {
		if got := answer(s, key); got == "" {
			whole = false
		} else if got != answer(evidence, key) {
			t.Errorf("%s gives the wrong answer %s", key, got)
		}
	}
	return whole
}

func validate(t testing.TB, path string) *Report {
	t.Helper()
	var options Options
	if IsBundle(path) {
		options.BundleDir = t.TempDir()
	}
	report, err := Validate(t.Context(), path, options)
	check(t, err)
	for _, problem := range report.Errors {
		if problem.Remedy == "" {
			t.Errorf("%q has no remedy", problem.Message)
		}
	}
	return report
}

// refused expects Open and Validate to say the same of a snapshot.
func refused(t testing.TB, path, code, text string) {
	t.Helper()
	_, err := Open(path, Options{BundleDir: t.TempDir()})
	if problem, _ := errors.AsType[*Problem](err); problem == nil || problem.Code != code || !strings.Contains(problem.Error(), text) {
		t.Errorf("Open gave %v, want %s with %q", err, code, text)
	}
	if report := validate(t, path); report.Valid || report.Errors[0].Code != code {
		t.Errorf("Validate gave %v, want %s", report.Errors, code)
	}
}

func names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
