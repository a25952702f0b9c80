package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
)

const (
	buildKey    providers.Key = "azdo/acme/web/builds/1"
	timelineKey               = buildKey + "/timeline"
	archiveKey                = buildKey + "/artifacts/1/content"
	jobKey      providers.Key = "helix/jobs/j"
)

func logKey(id int) providers.Key { return providers.Key(fmt.Sprintf("%s/logs/%d", buildKey, id)) }
func pageKey(n int) providers.Key {
	return providers.Key(fmt.Sprintf("%s/testruns/pages/%d", buildKey, n))
}

// world is both providers, a clock and a cache folder. Each cache opened on it stands for a process.
type world struct {
	t    *testing.T
	base string

	mu       sync.Mutex
	now      time.Time
	identity providers.Identity
	// epoch is that of every build and job, and empty while they run.
	epoch    string
	texts    map[providers.Key]string
	failures map[providers.Key]providers.Kind
	// The list has pages pages. Each says which reading of the list its cursor came from.
	pages, readings int
	requests        []providers.Key
	sent            int
	// during runs in each fetch, without the lock.
	during func(context.Context, providers.Key) error
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return &world{
		t: t, base: t.TempDir(), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), identity: providers.Identity{BaseURL: "https://ci.example"},
		epoch: "first", texts: map[providers.Key]string{}, failures: map[providers.Key]providers.Kind{}, pages: 3,
	}
}

// Now never gives one time twice.
func (w *world) Now() time.Time { return w.pass(time.Microsecond) }

func (w *world) pass(d time.Duration) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.now = w.now.Add(d)
	return w.now
}

func (w *world) Classes() []*providers.Class { return slices.Concat(azdo.Classes(), helix.Classes()) }

func (w *world) Identity(context.Context) (providers.Identity, error) { return w.identity, nil }

func (w *world) Fetch(ctx context.Context, req providers.Request) (*providers.Response, error) {
	key := req.Ref.Key()
	w.mu.Lock()
	w.requests = append(w.requests, key)
	w.mu.Unlock()
	if w.during != nil {
		if err := w.during(ctx, key); err != nil {
			return nil, err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if kind, fails := w.failures[key]; fails {
		return nil, req.Ref.Errorf(kind, "refused for %v", w.identity.Secrets)
	}
	text, response := w.text(key), &providers.Response{Opaque: req.Ref.Class == azdo.ClassArtifact}
	switch req.Ref.Class {
	case azdo.ClassBuild, helix.ClassJob:
		response.Epoch, response.Provisional = w.epoch, w.epoch == ""
	case azdo.ClassTestRuns:
		if text = req.Cursor; req.Ref.Page == 0 {
			w.readings++
			text = fmt.Sprint("reading ", w.readings)
		}
		if req.Ref.Page+1 < int64(w.pages) {
			response.Cursor = text
		}
	case azdo.ClassLog:
		if response.Appends = req.Held != nil; response.Appends {
			text = string(bytes.Join(slices.Collect(bytes.Lines([]byte(text)))[req.Held.Entry().Lines:], nil))
		}
	}
	w.sent += len(text)
	response.Body = io.NopCloser(bytes.NewReader([]byte(text)))
	return response, nil
}

func (w *world) text(key providers.Key) string {
	if text, ok := w.texts[key]; ok {
		return text
	}
	return string(key) + "\n"
}

// noise does not compress.
func noise(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed))).Read(data)
	return string(data)
}

// open returns a cache that is closed and verified when the test ends.
func (w *world) open(options Options) *Cache {
	w.t.Helper()
	options.Base, options.Now, options.Origins = w.base, w.Now, map[string]providers.Origin{"azdo": w, "helix": w}
	options.Providers = all.At(all.Sites{})
	c, err := New(options)
	w.check(err)
	w.t.Cleanup(func() {
		if c.options.Off {
			// The test may have closed it.
			_ = c.Close()
		} else if err := errors.Join(c.Close(), verify(c)); err != nil {
			w.t.Errorf("the cache was left unsound: %v", err)
		}
	})
	return c
}

// verify checks every page, row and body, and that the bytes counted are those on the disk.
func verify(c *Cache) (err error) {
	for _, part := range c.storedPartitions() {
		if index, readErr := os.ReadFile(filepath.Join(part.Dir, "index.db")); readErr == nil {
			err = errors.Join(err, store.CheckPages(bytes.NewReader(index), int64(len(index)), true))
		}
		err = errors.Join(err, part.View(func(tx *store.Tx) (err error) {
			if counted, there := tx.Bytes(), fileio.TreeBytes(part.Dir); counted != there {
				err = fmt.Errorf("%d bytes are counted, and %d are there", counted, there)
			}
			for _, table := range []store.Table{entryTable, pinTable} {
				for name, value := range tx.Scan(table, "") {
					err = errors.Join(err, verifyRow(tx, name, value))
				}
			}
			return err
		}))
	}
	return err
}

func verifyRow(tx *store.Tx, name string, value []byte) error {
	r, ok := parseRow(value)
	if !ok {
		return fmt.Errorf("the row %s is damaged", name)
	} else if r.Failure != nil {
		return nil
	}
	body, err := tx.OpenBody(r.entry(providers.Key(name)))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer body.Close()
	return body.Verify()
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func readAll(ctx context.Context, source providers.Source, key providers.Key) (string, error) {
	body, err := source.Open(ctx, key)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(providers.NewReader(body))
	return string(data), err
}

func (w *world) read(source providers.Source, key providers.Key) string {
	w.t.Helper()
	text, err := readAll(w.t.Context(), source, key)
	w.check(err)
	return text
}

// asked counts the requests for a key.
func (w *world) asked(key providers.Key) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, request := range w.requests {
		if request == key {
			n++
		}
	}
	return n
}

// expect reads a key, which must give what the provider now has, after so many requests for it in all.
func (w *world) expect(source providers.Source, key providers.Key, requests int) {
	w.t.Helper()
	if got := w.read(source, key); got != w.text(key) || w.asked(key) != requests {
		w.t.Errorf("%s is %.40q after %d requests, want %.40q after %d", key, got, w.asked(key), w.text(key), requests)
	}
}

func (w *world) begin(c *Cache, name string) (*Checkpoint, *View) {
	w.t.Helper()
	checkpoint, err := c.Begin(name)
	w.check(err)
	w.t.Cleanup(func() { checkpoint.lock.Close() })
	return checkpoint, checkpoint.NewView()
}

// take returns the keys that needed a request.
func (w *world) take(view *View, terms Terms, keys ...providers.Key) (requested []providers.Key) {
	w.t.Helper()
	for _, key := range keys {
		_, fetched, err := view.Take(w.t.Context(), key, terms)
		if w.check(err); fetched {
			requested = append(requested, key)
		}
	}
	return requested
}

func (w *world) listed(catalog providers.Catalog, prefix providers.Key) (keys []providers.Key) {
	w.t.Helper()
	for entry, err := range catalog.List(w.t.Context(), prefix) {
		w.check(err)
		keys = append(keys, entry.Key)
	}
	return keys
}

func (w *world) same(got []providers.Key, want ...providers.Key) {
	w.t.Helper()
	if !slices.Equal(got, want) {
		w.t.Errorf("got the keys %v, want %v", got, want)
	}
}

// files returns the paths that match a pattern under the cache's root.
func (w *world) files(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(w.base, "store-v1", filepath.FromSlash(pattern)))
	return paths
}
