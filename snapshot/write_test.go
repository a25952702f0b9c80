package snapshot

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// relisted changes each entry as it is listed.
type relisted struct {
	testenv.Source
	change func(*providers.Entry)
}

func (r relisted) List(ctx context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for entry, err := range r.Source.List(ctx, prefix) {
			if r.change(&entry); !yield(entry, err) {
				return
			}
		}
	}
}

func TestTheIDDependsOnlyOnWhatEachKeyHolds(t *testing.T) {
	t.Parallel()
	idOf := func(evidence Evidence) string { return validate(t, export(t, "s", evidence)).ID }
	id := idOf(sample(3))
	if later := idOf(relisted{sample(3), func(entry *providers.Entry) {
		if entry.FetchedAt, entry.Final = time.Now(), false; entry.Failure != nil {
			entry.Failure.Message = "other words"
		}
	}}); later != id {
		t.Error("it depends on times or messages")
	}
	for name, change := range map[string]func(testenv.Source){
		"a body":           func(s testenv.Source) { s["p/empty"] = testenv.Held{Data: []byte(" ")} },
		"a key":            func(s testenv.Source) { s["p/empty2"] = s["p/empty"]; delete(s, "p/empty") },
		"a failure's kind": func(s testenv.Source) { s["p/gone"].Failure.Kind = providers.AccessDenied },
		"a list's end":     func(s testenv.Source) { s["p/pages/0"] = testenv.Held{Data: s["p/pages/0"].Data} },
	} {
		changed := sample(3)
		if change(changed); idOf(changed) == id {
			t.Errorf("it does not depend on %s", name)
		}
	}
}

func TestTheSameEntriesGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	for _, evidence := range []testenv.Source{{}, sample(2000)} {
		first := export(t, "s", evidence)
		opened, err := Open(first, Options{})
		check(t, err)
		for _, again := range []string{export(t, "s", evidence), export(t, "s", opened)} {
			for _, name := range []string{IndexName, PackName} {
				if !bytes.Equal(load(t, first, name), load(t, again, name)) {
					t.Errorf("%s differs", name)
				}
			}
		}
		if check(t, opened.Close()); !readBack(t, first, Options{}, evidence) {
			t.Error("it does not read back")
		}
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	t.Parallel()
	for kind, occupy := range map[string]func(path string) error{
		"file":          func(path string) error { return os.WriteFile(path, []byte("theirs"), 0o666) },
		"folder":        func(path string) error { return os.Mkdir(path, 0o777) },
		"dangling link": func(path string) error { return os.Symlink("nowhere", path) },
	} {
		for _, name := range []string{"s", "s.zip"} {
			path := filepath.Join(t.TempDir(), name)
			var theirs fs.FileInfo
			// It appears while the export is under way.
			err := Write(t.Context(), path, relisted{sample(0), func(*providers.Entry) {
				if occupy(path) == nil {
					theirs, _ = os.Lstat(path)
				}
			}}, &manifest.Manifest{})
			if theirs == nil {
				continue
			}
			for _, err := range []error{err, CheckDestination(path), Write(t.Context(), path, sample(0), &manifest.Manifest{})} {
				if !errors.Is(err, fs.ErrExist) {
					t.Errorf("a %s at %s gave %v", kind, name, err)
				}
			}
			if now, _ := os.Lstat(path); !os.SameFile(theirs, now) || len(names(filepath.Dir(path))) != 1 {
				t.Errorf("a %s at %s became %v", kind, name, names(filepath.Dir(path)))
			}
		}
	}
}

func TestAFailedExportLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*providers.Entry, context.CancelFunc){
		"cancelled":    func(_ *providers.Entry, cancel context.CancelFunc) { cancel() },
		"out of order": func(entry *providers.Entry, _ context.CancelFunc) { entry.Key = "p/empty" },
		"lost body":    func(entry *providers.Entry, _ context.CancelFunc) { entry.Key += "2" },
		"wrong digest": func(entry *providers.Entry, _ context.CancelFunc) { entry.Digest = newIdentity().String()[1:] + "0" },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		dir, m := t.TempDir(), &manifest.Manifest{}
		err := Write(ctx, filepath.Join(dir, "s"), relisted{sample(0), func(entry *providers.Entry) { change(entry, cancel) }}, m)
		if cancel(); err == nil || m.Snapshot.Exported || names(dir) != nil {
			t.Errorf("%s: got %v, and the files %v", name, err, names(dir))
		}
	}
}

func TestTheNextExportSweepsWhatAKilledOneLeft(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(dir, stagingPrefix+"dead", "snapshot"), 0o700))
	save(t, dir, stagingPrefix+"dead.lock", nil)
	check(t, Write(t.Context(), filepath.Join(dir, "s"), sample(0), &manifest.Manifest{}))
	if !slices.Equal(names(dir), []string{"s"}) {
		t.Error(names(dir))
	}
}
