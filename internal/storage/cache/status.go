package cache

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// Status describes a cache.
type Status struct {
	Folder   string `json:"folder"`
	MaxBytes int64  `json:"maxBytes"`
	// Bytes is the size of every file in the folder.
	Bytes   int64 `json:"bytes"`
	Entries int   `json:"entries"`
	// Files counts the bodies that are too large for an index.
	Files       int               `json:"files"`
	Checkpoints int               `json:"checkpoints"`
	Oldest      providers.Time    `json:"oldest"`
	Newest      providers.Time    `json:"newest"`
	Partitions  []PartitionStatus `json:"partitions"`
}

// PartitionStatus describes a partition that has entries.
type PartitionStatus struct {
	Partition
	Entries int   `json:"entries"`
	Bytes   int64 `json:"bytes"`

	files          int
	oldest, newest time.Time
}

// Status reads every partition.
func (c *Cache) Status() (Status, error) {
	status := Status{
		Folder: c.folders.Root, MaxBytes: c.options.MaxBytes, Checkpoints: len(c.checkpointIDs()), Partitions: []PartitionStatus{},
	}
	for _, part := range c.storedPartitions() {
		own, err := read(part, statusOf)
		if err != nil {
			return status, c.explain(err)
		}
		if status.Files += own.files; own.Entries > 0 {
			status.Entries += own.Entries
			status.Partitions = append(status.Partitions, own)
			widen(&status.Oldest.Time, &status.Newest.Time, own.oldest, own.newest)
		}
	}
	status.Bytes = fileio.TreeBytes(c.folders.Root)
	return status, nil
}

func statusOf(tx *store.Tx) PartitionStatus {
	status := PartitionStatus{Bytes: tx.Bytes(), files: tx.Files()}
	if json.Unmarshal(tx.Get(aboutTable, aboutKey), &status.Partition) != nil {
		return status
	}
	for _, value := range tx.Scan(entryTable, "") {
		if r, ok := parseRow(value); ok {
			status.Entries++
			widen(&status.oldest, &status.newest, r.FetchedAt)
		}
	}
	return status
}

func widen(oldest, newest *time.Time, times ...time.Time) {
	for _, at := range times {
		if oldest.IsZero() || at.Before(*oldest) {
			*oldest = at
		}
		if at.After(*newest) {
			*newest = at
		}
	}
}

// Clear empties every partition, and removes unpacked bundles and the checkpoints of stopped collections. A running
// collection keeps all that it has fetched.
func (c *Cache) Clear() error {
	store.SweepScratch(c.folders.Scratch, "")
	c.expireCheckpoints(time.Time{})
	return c.explain(errors.Join(c.evictAll(c.storedPartitions(), eviction{all: true, compaction: always}), os.RemoveAll(c.folders.Bundles)))
}
