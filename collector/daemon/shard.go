package daemon

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Shard is one of Count shares of a config's jobs. The zero Shard has them all.
type Shard struct{ Index, Count uint64 }

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(strings.TrimSpace(text), "/")
	index, indexErr := strconv.ParseUint(before, 10, 64)
	count, countErr := strconv.ParseUint(after, 10, 64)
	switch {
	case indexErr != nil || countErr != nil:
		return Shard{}, fmt.Errorf("%.40q is not I/N; write 0/4 for the first of four shards", text)
	case count == 0:
		return Shard{}, errors.New("there must be at least one shard; 0/1 has every job")
	case index >= count:
		return Shard{}, fmt.Errorf("there is no shard %d/%d, since they count from 0; the last is %d/%[2]d", index, count, count-1)
	}
	return Shard{index, count}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// has depends on the job's name alone. Its rule must never change: during an upgrade, shards of two versions would
// leave some jobs out.
func (s Shard) has(name string) bool {
	sum := sha256.Sum256([]byte(strings.ToLower(name)))
	return s.Count == 0 || binary.BigEndian.Uint64(sum[:])%s.Count == s.Index
}

// Only returns the config without the jobs of other shards, which may leave none.
func (c Config) Only(shard Shard) Config {
	c.Shard = shard
	c.Jobs = slices.DeleteFunc(slices.Clone(c.Jobs), func(job Job) bool { return !shard.has(job.Name) })
	return c
}
