package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hlx/hlx/internal/storage/store"
)

// Checkpoint pins what one collection has fetched, against expiry, eviction and Clear. Each pin commits with its
// evidence. The checkpoint exists while its file does, and its collection is running while that file is locked.
type Checkpoint struct {
	cache *Cache
	id    string
	lock  *flock.Flock
}

// Begin opens the checkpoint of that name, with any pins that an earlier run left. If another process is running
// the same collection, this one gets a checkpoint of its own.
func (c *Cache) Begin(name string) (*Checkpoint, error) {
	if err := os.MkdirAll(c.folders.Checkpoints, 0o700); err != nil {
		return nil, c.explain(err)
	}
	store.SweepScratch(c.folders.Scratch, "")
	for id := shortHash(16, name); ; id = shortHash(16, rand.Text()) {
		lock, err := store.Claim(filepath.Join(c.folders.Checkpoints, id))
		if err != nil {
			return nil, c.explain(err)
		}
		if lock != nil {
			// If this run is killed, its checkpoint's age counts from now. Without the time it only expires sooner.
			_ = os.Chtimes(lock.Path(), c.options.Now(), c.options.Now())
			return &Checkpoint{cache: c, id: id, lock: lock}, nil
		}
	}
}

// Suspend keeps the pins for a later resume.
func (k *Checkpoint) Suspend() error {
	now := k.cache.options.Now()
	return errors.Join(os.Chtimes(k.lock.Path(), now, now), k.lock.Close())
}

// Finish releases the pins. What was fetched stays in the cache like anything else.
func (k *Checkpoint) Finish() (err error) {
	for _, part := range k.cache.usedPartitions() {
		err = errors.Join(err, k.unpin(part))
	}
	return k.cache.explain(errors.Join(err, store.Abandon(k.lock)))
}

// Reset drops what earlier runs pinned for a provider.
func (k *Checkpoint) Reset(ctx context.Context, provider string) error {
	who, err := k.cache.callerOf(ctx, provider)
	if err != nil {
		return err
	}
	return k.cache.explain(k.unpin(who.part))
}

// pinsAtOnce bounds a transaction, since all the pages that one touches are in memory until it ends.
const pinsAtOnce = 512

func (k *Checkpoint) unpin(part *partition) (err error) {
	for hasMore := part.Exists(); hasMore && err == nil; {
		err = part.Update(func(tx *store.Tx) (err error) {
			var pins []string
			for pin := range tx.Scan(pinTable, k.id+"/") {
				pins = append(pins, pin)
				if len(pins) == pinsAtOnce {
					break
				}
			}
			hasMore = len(pins) == pinsAtOnce
			for i := 0; i < len(pins) && err == nil; i++ {
				err = tx.Delete(pinTable, pins[i])
			}
			return err
		})
	}
	return err
}

func (c *Cache) checkpointIDs() map[string]bool {
	files, _ := os.ReadDir(c.folders.Checkpoints)
	ids := map[string]bool{}
	for _, file := range files {
		ids[file.Name()] = true
	}
	return ids
}

// expireCheckpoints ends those that stopped before a time, or with the zero time all that have stopped.
func (c *Cache) expireCheckpoints(before time.Time) {
	for id := range c.checkpointIDs() {
		path := filepath.Join(c.folders.Checkpoints, id)
		if info, err := os.Stat(path); err != nil || !before.IsZero() && info.ModTime().After(before) {
			continue
		}
		if lock, _ := store.Claim(path); lock != nil {
			// One that resists is tried again by the next sweep.
			_ = store.Abandon(lock)
		}
	}
}
