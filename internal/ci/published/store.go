package published

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

const (
	// version changes with the meaning of a field. A new field needs none.
	version = 1
	idBytes = 12
	suffix  = ".json"

	maxExplanations = 10
	defaultMaxRuns  = 10_000
	patience        = 30 * time.Second
)

// Store keeps one file for each run, which processes share. Nothing is created before the first publication.
type Store struct {
	// Dir is the data folder.
	Dir string
	// Identity says as whom a provider's runs are read. Each identity sees only its own, and so does each partition.
	Identity func(ctx context.Context, provider string) (string, error)
	// Permit, if set, hides the runs whose keys it refuses with access_denied.
	Permit func(providers.Key) error
	// MaxRuns bounds an identity's runs. 0 is the default.
	MaxRuns int

	partition string
}

// Within returns the store of one partition of a server's callers.
func (s Store) Within(partition string) *Store {
	s.partition = partition
	return &s
}

func (s *Store) root() string { return filepath.Join(s.Dir, "published") }

func (s *Store) folder(ctx context.Context, provider string) (string, error) {
	identity, err := s.Identity(ctx, provider)
	return filepath.Join(s.root(), provider, digest(fmt.Sprintf("%q %q", identity, s.partition))), err
}

// folders looks up the identities only of the providers that anyone has published about.
func (s *Store) folders(ctx context.Context) (dirs []string, err error) {
	entries, err := os.ReadDir(s.root())
	if s.Dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			dir, err := s.folder(ctx, entry.Name())
			if err != nil {
				return nil, err
			}
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// shortPath names a file by its last parts, since errors are shown to a server's callers.
func shortPath(path string, parts int) string {
	names := strings.Split(filepath.ToSlash(path), "/")
	return strings.Join(names[len(names)-parts:], "/") + " in the data folder"
}

func isID(text string) bool {
	raw, err := hex.DecodeString(text)
	return err == nil && len(raw) == idBytes
}

// Publish makes an explanation a run's newest, and replaces its evidence. It changes nothing, and added is false, if the
// run already has the same words from the same author.
func (s *Store) Publish(ctx context.Context, run history.Run, said Explanation, evidence Evidence) (added bool, err error) {
	if s.Dir == "" {
		return false, errors.New("published triage has no folder, since the server's user has no home; set HLX_DATA_DIR")
	}
	dir, err := s.folder(ctx, run.Provider())
	if err != nil {
		return false, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return false, err
	}
	path := filepath.Join(dir, ID(run.URL)+suffix)
	err = store.WithLock(filepath.Join(dir, "lock"), patience, func() error {
		held, err := read(path)
		if held != nil && !held.isOf(run.Key) {
			held, err = nil, os.Rename(path, filepath.Join(dir, ID(held.Run.Key)+suffix))
		}
		if held == nil && err == nil {
			held, err = &Triage{}, s.checkRoom(dir)
		}
		if err != nil {
			return err
		}
		if added = !slices.ContainsFunc(held.Explanations, said.repeats); !added {
			return nil
		}
		all := append([]Explanation{said}, held.Explanations...)
		data, err := json.MarshalIndent(Triage{version, scrub.Version, run, all[:min(len(all), maxExplanations)], evidence}, "", " ")
		if err != nil {
			return err
		}
		return fileio.Replace(path, append(data, '\n'))
	})
	return added, err
}

func (e Explanation) repeats(other Explanation) bool {
	other.PublishedAt = e.PublishedAt
	return e == other
}

func (s *Store) checkRoom(dir string) error {
	ids, err := list(dir)
	if limit := cmp.Or(s.MaxRuns, defaultMaxRuns); len(ids) >= limit {
		return fmt.Errorf("%d runs are published, which is the limit; the server's operator can delete old files in %s", limit, shortPath(dir, 3))
	}
	return err
}

// isOf reports whether a page is about the run with that key. Its address cannot tell: the first release put a Gitea
// run's id where the number belongs, which is another run's page. When that run needs the place, the page moves to the
// ID of its key.
func (t *Triage) isOf(key string) bool { return strings.EqualFold(t.Run.Key, key) }

// Find returns the triage of the run with that key, from the first of its present and former addresses that has one.
func (s *Store) Find(ctx context.Context, key string, addresses ...string) (*Triage, error) {
	for _, name := range slices.Concat(addresses, []string{key}) {
		if held, err := s.Get(ctx, ID(name)); err != nil || held != nil && held.isOf(key) {
			return held, err
		}
	}
	return nil, nil
}

// Get returns a run's triage, or nil if it has none.
func (s *Store) Get(ctx context.Context, id string) (*Triage, error) {
	dirs, err := s.folders(ctx)
	if err != nil || !isID(id) {
		return nil, err
	}
	var held *Triage
	for _, dir := range dirs {
		if held, err = read(filepath.Join(dir, id+suffix)); held != nil || err != nil {
			break
		}
	}
	if held == nil || s.Permit == nil {
		return held, err
	}
	switch err := s.Permit(providers.Key(held.Run.Key)); {
	case providers.IsKind(err, providers.AccessDenied):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return held, nil
}

func read(path string) (*Triage, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var held Triage
	err = json.Unmarshal(data, &held)
	if held.Version > version {
		return nil, fmt.Errorf("%s has format %d, and this hlx reads %d; upgrade hlx", shortPath(path, 4), held.Version, version)
	}
	if err != nil || len(held.Explanations) == 0 {
		return nil, fmt.Errorf("%s is damaged; restore or delete it, and publish again", shortPath(path, 4))
	}
	if held.ScrubVersion < scrub.Version {
		return rescrubbed(data, held.Run)
	}
	return &held, nil
}

var scrubber = scrub.New(scrub.Options{})

// rescrubbed reads a page in which earlier rules may have left a secret. The run's keys are no text, and stay.
func rescrubbed(data []byte, run history.Run) (*Triage, error) {
	var clean Triage
	err := json.Unmarshal([]byte(scrubber.String(string(data))), &clean)
	clean.Run = run
	return &clean, err
}

// List returns the ids, the most recently published first. Get may still hide some.
func (s *Store) List(ctx context.Context) ([]string, error) {
	dirs, err := s.folders(ctx)
	if err != nil {
		return nil, err
	}
	return list(dirs...)
}

func list(dirs ...string) (ids []string, err error) {
	written := map[string]time.Time{}
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			id, named := strings.CutSuffix(entry.Name(), suffix)
			if info, gone := entry.Info(); named && isID(id) && gone == nil {
				ids, written[id] = append(ids, id), info.ModTime()
			}
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return written[b].Compare(written[a]) })
	return ids, nil
}
