package snapshot

import (
	"fmt"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// nextSet keeps the last of the previous version's runs, and adds the one with that id.
func nextSet(t *testing.T, previous *Snapshot, id, kept int) *Snapshot {
	t.Helper()
	m := &manifest.Manifest{}
	if previous != nil {
		runs, _, err := previous.Runs()
		check(t, err)
		m.Runs = runs[max(len(runs)-kept, 0):]
	}
	key := providers.NewKey("p", "runs", fmt.Sprintf("%04d", id))
	run, err := manifest.NewRun(int64(id), []manifest.Attempt{{ID: string(key), Outcome: manifest.OK, CacheKey: key}})
	check(t, err)
	run.Keys, m.Runs = []providers.Key{key}, append(m.Runs, run)
	for _, run := range m.Runs {
		m.Builds = append(m.Builds, manifest.Member{BuildID: run.BuildID})
	}
	path := filepath.Join(t.TempDir(), "s")
	check(t, Writer{Shared: true, Previous: previous}.Write(t.Context(), path, runsBetween(int(m.Runs[0].BuildID), id), m))
	return mustOpen(t, path)
}

func TestFilesOfAttemptsStayFewAndMostlyLive(t *testing.T) {
	t.Parallel()
	var latest *Snapshot
	for id := 1; id <= 40; id++ {
		kept := 20
		if id == 40 {
			kept = 2
		}
		latest = nextSet(t, latest, id, kept)
		m, err := latest.ReadManifest()
		check(t, err)
		runs, _, err := latest.Runs()
		check(t, err)
		var stored, live int64
		for _, file := range m.Snapshot.Attempts {
			stored += file.Bytes
		}
		for i, run := range runs {
			if live += run.Place.Bytes; m.Attempts[i].CacheKey != run.Keys[0] {
				t.Fatalf("version %d has %+v for build %d", id, m.Attempts[i], run.BuildID)
			}
		}
		if files := len(m.Snapshot.Attempts); files > MaxPacks || 2*live < stored {
			t.Fatalf("version %d has %d files, with %d live bytes of %d", id, files, live, stored)
		}
	}
}

func TestForgedRunsAreRefused(t *testing.T) {
	t.Parallel()
	for _, table := range []string{
		"", "[]", "[null]", `[{"buildId":2}]`, `[{"buildId":1,"place":{"file":1}}]`, `[{"buildId":1,"place":{"file":-1}}]`,
		`[{"buildId":1,"place":{"offset":1,"bytes":9223372036854775807}}]`, `[{"buildId":1,"place":{"offset":1,"bytes":20}}]`,
	} {
		s := nextSet(t, nil, 1, 0)
		check(t, s.Close())
		// This is a zstd frame of one raw block.
		frame := append([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, 0, byte(len(table)<<3 | 1), byte(len(table) >> 5), 0}, table...)
		editIndex(t, s.dir, func(tx *bbolt.Tx) error { return tx.Bucket(runsBucket).Put(runTableKey, frame) })
		if report, err := Validate(t.Context(), s.dir, Options{}); err != nil || report.Valid {
			t.Errorf("%s passes: %v", table, err)
		}
		if _, err := mustOpen(t, s.dir).ReadManifest(); err == nil {
			t.Errorf("%s is read", table)
		}
	}
}
