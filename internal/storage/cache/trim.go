package cache

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text"
)

const (
	// maxIdle is how long an unused entry or a stopped collection's checkpoint is kept. Over the cap, the
	// checkpoint has only maxIdleOverCap.
	maxIdle        = 7 * 24 * time.Hour
	maxIdleOverCap = 24 * time.Hour
	sweepEvery     = 24 * time.Hour
	// downloadGrace spares an archive larger than the cap while its members are being read.
	downloadGrace = 10 * time.Minute
	// rowBytes is about what an entry costs in the index, besides its body.
	rowBytes = 700
)

// noteGrowth compares the size with the cap each time a fiftieth of the cap has been stored.
func (c *Cache) noteGrowth(f *found) {
	grown := int64(rowBytes)
	if f.body != nil {
		grown += f.body.Record().StoredSize()
	}
	if c.unchecked.Add(grown) < c.options.MaxBytes/50 || !c.trimming.TryLock() {
		return
	}
	defer c.trimming.Unlock()
	// Close has to look again, without the grace. It also reports a failure, which must not cost a caller its evidence.
	c.unchecked.Store(1)
	_ = c.trim(downloadGrace)
}

// trim evicts the least recently used entries of all partitions if the cache is over its cap, and once a day removes
// what is idle. Several processes may trim at once.
func (c *Cache) trim(grace time.Duration) error {
	store.SweepScratch(c.folders.Scratch, "")
	parts, now := c.storedPartitions(), c.options.Now()
	// Evidence files and bundles in use cannot be evicted, and may squeeze the stores only so far.
	room := c.options.MaxBytes - min(fileio.TreeBytes(c.folders.Delivery)+fileio.TreeBytes(c.folders.Bundles), c.options.MaxBytes/2)
	used, rebuilt, err := measure(parts)
	if err != nil || used <= room && !rebuilt && !c.sweepIsDue(now) {
		return err
	}
	rule := eviction{before: now.Add(-maxIdle), sparedSince: now.Add(-grace), maxBodyBytes: room}
	if used <= room {
		c.expireCheckpoints(now.Add(-maxIdle))
		return c.evictAll(parts, rule)
	}
	c.expireCheckpoints(now.Add(-maxIdleOverCap))
	return c.shrink(parts, rule, room, grace > 0)
}

// shrink goes well below the room, which makes evictions rare. What rows cost in an index is only an estimate, so it
// measures the result and goes further if need be.
func (c *Cache) shrink(parts []*partition, rule eviction, room int64, working bool) error {
	for target := room / 4 * 3; target > room/16; target /= 2 {
		fixed, err := c.tighten(&rule, parts, target)
		if err != nil {
			return err
		}
		if fixed >= target {
			// A collection larger than the cap comes here often, and must not rewrite its index each time.
			if working {
				rule.compaction = onlyIfSparse
			}
			return c.evictAll(parts, rule)
		}
		rule.compaction = always
		if err := c.evictAll(parts, rule); err != nil {
			return err
		}
		if used, _, err := measure(parts); err != nil || used <= room {
			return err
		}
	}
	return nil
}

func measure(parts []*partition) (used int64, rebuilt bool, err error) {
	for _, part := range parts {
		var bytes int64
		// A row's size shows only once it is committed.
		err = errors.Join(err, part.Flush(), part.View(func(tx *store.Tx) error {
			bytes, rebuilt = tx.Bytes(), rebuilt || tx.WasRebuilt()
			return nil
		}))
		used += bytes
	}
	return used, rebuilt, err
}

// sweepIsDue is true at most once a day. The day of a new cache starts at its first look.
func (c *Cache) sweepIsDue(now time.Time) bool {
	stamp := filepath.Join(c.folders.Root, "swept")
	info, err := os.Stat(stamp)
	if err == nil && now.Sub(info.ModTime()).Abs() < sweepEvery {
		return false
	}
	return errors.Join(os.WriteFile(stamp, nil, 0o600), os.Chtimes(stamp, now, now)) == nil && err == nil
}

// eviction says which entries go. A pinned body stays whatever becomes of its entry.
type eviction struct {
	all                 bool
	before, sparedSince time.Time
	maxBodyBytes        int64
	compaction          compaction
}

// compaction says when an eviction rewrites the index. One that is sparse or was rebuilt always is.
type compaction int

const (
	ifRowsWent compaction = iota
	onlyIfSparse
	always
)

func (e eviction) takes(r row, bodyBytes int64) bool {
	return e.all || !r.isArchiveInUse(e.sparedSince) && (!r.UsedAt.After(e.before) || bodyBytes > e.maxBodyBytes)
}

type cost struct {
	usedAt time.Time
	bytes  int64
}

// tally is what a partition's entries cost, and the bytes that no eviction can free.
type tally struct {
	costs          []cost
	pinned, spared int64
}

// tighten moves the rule's time forward until what it leaves, with what is pinned, fits the target. It returns the
// bytes that are pinned or spared.
func (c *Cache) tighten(rule *eviction, parts []*partition, target int64) (fixed int64, err error) {
	var costs []cost
	for _, part := range parts {
		saveErr := part.saveUses(true)
		own, err := read(part, func(tx *store.Tx) tally { return c.tally(tx, *rule) })
		if err := errors.Join(saveErr, err); err != nil {
			return 0, err
		}
		costs, target, fixed = append(costs, own.costs...), target-own.pinned, fixed+own.pinned+own.spared
	}
	text.Sort(costs, func(a, b cost) int { return b.usedAt.Compare(a.usedAt) })
	for _, item := range costs {
		if target -= item.bytes; target < 0 {
			rule.before = item.usedAt
			break
		}
	}
	return fixed, nil
}

// tally charges a body that several keys share to each of them, which errs towards evicting.
func (c *Cache) tally(tx *store.Tx, rule eviction) (t tally) {
	sizes, live := tx.BodySizes(), c.checkpointIDs()
	for name, value := range tx.Scan(pinTable, "") {
		if r, ok := parseRow(value); ok && live[checkpointOf(name)] {
			t.pinned += sizes[r.Digest] + rowBytes
			delete(sizes, r.Digest)
		}
	}
	for _, value := range tx.Scan(entryTable, "") {
		r, ok := parseRow(value)
		if ok && r.isArchiveInUse(rule.sparedSince) {
			t.spared += sizes[r.Digest]
		}
		if ok && sizes[r.Digest] <= rule.maxBodyBytes && !rule.takes(r, 0) {
			t.costs = append(t.costs, cost{r.UsedAt, sizes[r.Digest] + rowBytes})
		}
	}
	return t
}

func checkpointOf(pin string) string {
	id, _, _ := strings.Cut(pin, "/")
	return id
}

func (c *Cache) evictAll(parts []*partition, rule eviction) error {
	var errs []error
	for _, part := range parts {
		var wasteful bool
		err := part.Update(func(tx *store.Tx) error {
			dropped, err := c.evict(tx, rule)
			wasteful = rule.compaction == always || rule.compaction == ifRowsWent && dropped > 0 || tx.WasRebuilt() || tx.HasFreeSpace()
			return err
		})
		if err == nil && wasteful {
			err = part.Compact(entryTable, pinTable)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (c *Cache) evict(tx *store.Tx, rule eviction) (dropped int, err error) {
	sizes, live, wanted := tx.BodySizes(), c.checkpointIDs(), map[string]bool{}
	sweep := func(table store.Table, doomed func(name string, r row) bool) {
		n, sweepErr := tx.DeleteFunc(table, "", func(name string, value []byte) bool {
			r, ok := parseRow(value)
			if !ok || doomed(name, r) {
				return true
			}
			wanted[r.Digest] = true
			return false
		})
		dropped, err = dropped+n, errors.Join(err, sweepErr)
	}
	sweep(entryTable, func(_ string, r row) bool { return rule.takes(r, sizes[r.Digest]) })
	sweep(pinTable, func(name string, _ row) bool { return !live[checkpointOf(name)] })
	if err != nil {
		return 0, err
	}
	bodies, err := tx.SweepBodies(wanted)
	return dropped + bodies, err
}
