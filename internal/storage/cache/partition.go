package cache

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// Partition describes the evidence of one provider, at one address, as one identity read it.
type Partition struct {
	Provider string `json:"provider"`
	BaseURL  string `json:"baseUrl"`
	// Label is "public", or "cache-" and eight hex digits of a hash of the identity.
	Label string `json:"label"`
	// AuthPath says where the credential came from.
	AuthPath         string `json:"authPath"`
	ScrubVersion     int    `json:"scrubVersion"`
	KeepSecretShapes bool   `json:"keepSecretShapes"`
	// Name is the partition's folder.
	Name string `json:"name"`
}

// nameVersion is part of each partition's name, and so of each history's. Changing it would strand both.
const nameVersion = 1

// PublicLabel is the label of an anonymous caller's partition.
const PublicLabel = "public"

type partition struct {
	*store.Store
	cache *Cache

	mu       sync.Mutex
	secrets  []string
	scrubber *scrub.Scrubber
	// uses are reads that the index does not know of yet, since a write for each would be slow. usesMatter is set
	// when one of them changes the order of eviction by more than useGrain.
	uses       map[providers.Key]time.Time
	usesMatter bool
}

// caller is a provider as the current credential reaches it.
type caller struct {
	Partition
	origin   providers.Origin
	part     *partition
	scrubber *scrub.Scrubber
}

// Identify describes the partition that the current credential for a provider reads and writes.
func (c *Cache) Identify(ctx context.Context, provider string) (Partition, error) {
	who, err := c.callerOf(ctx, provider)
	return who.Partition, err
}

func (c *Cache) callerOf(ctx context.Context, provider string) (caller, error) {
	origin := c.options.Origins[provider]
	if origin == nil {
		return caller{}, fmt.Errorf("%.40q is not a provider", provider)
	}
	identity, err := origin.Identity(ctx)
	if err != nil {
		return caller{}, err
	}
	about := Partition{
		Provider: provider, BaseURL: identity.BaseURL, Label: PublicLabel, AuthPath: identity.Path,
		ScrubVersion: scrub.Version, KeepSecretShapes: c.options.KeepSecretShapes,
	}
	if identity.Subject != "" {
		about.Label = "cache-" + shortHash(4, identity.Subject)
	}
	about.Name = provider + "-" + shortHash(16, about.BaseURL, identity.Subject, fmt.Sprint(nameVersion, about.KeepSecretShapes))
	part := c.partitionNamed(about.Name)
	scrubber := part.scrubberFor(slices.Concat(identity.Secrets, c.options.Secrets), about.KeepSecretShapes)
	return caller{Partition: about, origin: origin, part: part, scrubber: scrubber}, nil
}

func shortHash(bytes int, parts ...string) string {
	return text.SHA256(strings.Join(parts, "\x00"))[:2*bytes]
}

func (c *Cache) partitionNamed(name string) *partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.partitions[name] == nil {
		c.partitions[name] = &partition{
			Store: &store.Store{
				Dir: filepath.Join(c.folders.Partitions, name), Patience: c.options.Patience, Volatile: c.options.Off, Batched: true,
			},
			cache: c,
			uses:  map[providers.Key]time.Time{},
		}
	}
	return c.partitions[name]
}

func (c *Cache) usedPartitions() []*partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.partitions))
}

// storedPartitions returns those on disk, whoever wrote them.
func (c *Cache) storedPartitions() []*partition {
	folders, _ := os.ReadDir(c.folders.Partitions)
	var parts []*partition
	for _, folder := range folders {
		if part := c.partitionNamed(folder.Name()); !part.IsEmpty() {
			parts = append(parts, part)
		}
	}
	return parts
}

// scrubberFor keeps one scrubber until a token is renewed.
func (p *partition) scrubberFor(secrets []string, keepShapes bool) *scrub.Scrubber {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.scrubber == nil || !slices.Equal(p.secrets, secrets) {
		p.secrets, p.scrubber = secrets, scrub.New(scrub.Options{Credentials: secrets, KeepSecretShapes: keepShapes})
	}
	return p.scrubber
}

// currentScrubber returns the one that scrubberFor last gave. Every way to a body has called that.
func (p *partition) currentScrubber() *scrub.Scrubber {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.scrubber
}

// Secrets returns every credential that the cache has met.
func (c *Cache) Secrets() []string {
	secrets := slices.Clone(c.options.Secrets)
	for _, part := range c.usedPartitions() {
		part.mu.Lock()
		secrets = append(secrets, part.secrets...)
		part.mu.Unlock()
	}
	return secrets
}

const (
	useGrain       = time.Minute
	maxUnsavedUses = 1024
)

func (p *partition) noteUse(key providers.Key, held row, now time.Time) error {
	p.mu.Lock()
	p.uses[key] = now
	p.usesMatter = p.usesMatter || now.Sub(held.UsedAt) > useGrain
	full := len(p.uses) >= maxUnsavedUses
	p.mu.Unlock()
	if full {
		return p.saveUses(true)
	}
	return nil
}

func (p *partition) saveUses(always bool) error {
	p.mu.Lock()
	if len(p.uses) == 0 || !always && !p.usesMatter {
		p.mu.Unlock()
		return nil
	}
	uses := p.uses
	p.uses, p.usesMatter = map[providers.Key]time.Time{}, false
	p.mu.Unlock()
	return p.Journal(func(tx *store.Tx) error {
		for key, at := range uses {
			if err := editRow(tx, entryTable, string(key), func(r *row) { r.UsedAt = at }); err != nil {
				return err
			}
		}
		return nil
	})
}
