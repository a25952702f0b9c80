// Package cache is the Source in front of the live providers. It scrubs and stores what they send, decides how long
// that stays true, keeps callers' evidence apart, and holds a collection's work against eviction. Any number of
// processes can share its folder.
package cache

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hlx/hlx/internal/ci/shortfall"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

const defaultPatience = 20 * time.Second

// Options configure a Cache.
type Options struct {
	// Base is the folder that the .NET hlx uses too. Everything here lies in settings.Layout(Base).Root.
	Base     string
	MaxBytes int64
	// Off serves nothing twice, apart from an archive while its members are read, and keeps nothing after Close.
	Off bool
	// Origins are the live providers, by name.
	Origins map[string]providers.Origin
	// Providers tell which of their replies came empty or cut short.
	Providers providers.Set
	// Permit, if set, is asked before a resource is fetched, served or listed. It refuses with access_denied.
	Permit func(providers.Ref) error
	// Secrets are masked in every provider's text, as each provider's own credential is in its own.
	Secrets          []string
	KeepSecretShapes bool
	// Patience bounds the wait for another process's lock.
	Patience time.Duration
	Now      func() time.Time
}

// Cache is a providers.Source and Catalog. It is safe for concurrent use.
type Cache struct {
	options    Options
	folders    settings.Folders
	flights    flights
	shortfalls *shortfall.Checker
	// unchecked counts the bytes stored since the size was last compared with the cap.
	unchecked atomic.Int64
	trimming  sync.Mutex

	mu         sync.Mutex
	partitions map[string]*partition
	scratch    *store.Scratch
	// temporary holds the whole cache when it is off.
	temporary *store.Scratch
}

// New returns a cache. Unless it is off, it touches no file before it is used.
func New(options Options) (*Cache, error) {
	options.MaxBytes = cmp.Or(options.MaxBytes, settings.DefaultCacheBytes)
	options.Patience = cmp.Or(options.Patience, defaultPatience)
	if options.Now == nil {
		options.Now = time.Now
	}
	c := &Cache{
		options: options, folders: settings.Layout(options.Base), partitions: map[string]*partition{},
		shortfalls: shortfall.New(options.Providers, false),
	}
	if options.Off {
		var err error
		if c.temporary, err = store.NewScratch(os.TempDir(), "hlx-uncached-"); err != nil {
			return nil, fmt.Errorf("without a cache hlx needs the temp folder: %w; set TMPDIR to one that can be written", err)
		}
		c.folders = settings.Layout(c.temporary.Path)
	}
	return c, nil
}

// Root returns the folder that holds everything.
func (c *Cache) Root() string { return c.folders.Root }

// Close records what was used, brings the cache within its cap and removes this process's working files.
func (c *Cache) Close() error {
	if c.temporary != nil {
		return errors.Join(c.flush(), c.removeScratch(), c.temporary.Remove())
	}
	var errs []error
	for _, part := range c.usedPartitions() {
		errs = append(errs, part.saveUses(false))
	}
	if c.unchecked.Load() > 0 {
		errs = append(errs, c.trim(0))
	}
	return errors.Join(append(errs, c.explain(c.flush()), c.removeScratch())...)
}

// flush commits what this process has journaled.
func (c *Cache) flush() (err error) {
	for _, part := range c.usedPartitions() {
		err = errors.Join(err, part.Flush())
	}
	return err
}

func (c *Cache) scratchDir() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.scratch != nil {
		// A long-running server outlives a user's rm -r of the cache.
		return c.scratch.Path, os.MkdirAll(c.scratch.Path, 0o700)
	}
	err := os.MkdirAll(c.folders.Scratch, 0o700)
	if err == nil {
		c.scratch, err = store.NewScratch(c.folders.Scratch, "")
	}
	if err != nil {
		return "", err
	}
	return c.scratch.Path, nil
}

// WorkDir makes a folder for working files, which lasts until Close.
func (c *Cache) WorkDir() (string, error) {
	dir, err := c.scratchDir()
	if err == nil {
		dir, err = os.MkdirTemp(dir, "work-")
	}
	return dir, c.explain(err)
}

func (c *Cache) removeScratch() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.scratch == nil {
		return nil
	}
	scratch := c.scratch
	c.scratch = nil
	return scratch.Remove()
}

// explain adds the way out to a failure of the disk. Other errors pass unchanged.
func (c *Cache) explain(err error) error {
	_, isPath := errors.AsType[*os.PathError](err)
	_, isLink := errors.AsType[*os.LinkError](err)
	if providers.AsError(err) != nil || !isPath && !isLink {
		return err
	}
	return fmt.Errorf("the cache at %s cannot be used: %w; free some space, or choose another folder with --cache-dir or XDG_CACHE_HOME",
		c.folders.Root, err)
}

// Resolve finds the class of a key among those that the origins serve.
func (c *Cache) Resolve(key providers.Key) (providers.Ref, error) {
	var classes []*providers.Class
	if origin := c.options.Origins[key.Provider()]; origin != nil {
		classes = origin.Classes()
	}
	return providers.Resolve(classes, key)
}

// Permit returns the error of Options.Permit, for a caller that would rather know before it starts.
func (c *Cache) Permit(ref providers.Ref) error {
	if c.options.Permit == nil {
		return nil
	}
	return c.options.Permit(ref)
}

// mayList is false for a key that is refused, and for one of no known class, about which there is no asking.
func (c *Cache) mayList(key providers.Key) (bool, error) {
	if c.options.Permit == nil {
		return true, nil
	}
	ref, unknown := c.Resolve(key)
	if unknown != nil {
		return false, nil //nolint:nilerr // another version of hlx stored it
	}
	err := c.Permit(ref)
	if providers.IsKind(err, providers.AccessDenied) {
		return false, nil
	}
	return err == nil, err
}
