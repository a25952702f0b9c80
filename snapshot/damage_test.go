package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

func TestFlipsAndCutsAreCaughtAndNeverChangeAnAnswer(t *testing.T) {
	t.Parallel()
	for _, name := range fileNames {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			samples := 1500
			if testing.Short() {
				samples /= 10
			}
			evidence := sample(2)
			dir := export(t, "s", evidence)
			sound := load(t, dir, name)
			try := func(data []byte, what string, at int) {
				save(t, dir, name, data)
				if readBack(t, dir, Options{}, evidence); validate(t, dir).Valid || t.Failed() {
					t.Fatalf("a %s at byte %d is not caught", what, at)
				}
			}
			// An odd step meets every position in a byte.
			for bit := 0; bit < 8*len(sound); bit += 8*len(sound)/samples | 1 {
				flipped := bytes.Clone(sound)
				flipped[bit/8] ^= 1 << (bit % 8)
				try(flipped, "flip", bit/8)
			}
			// White space is no part of a manifest.
			for size := len(bytes.TrimSuffix(sound, []byte("\n"))) - 1; size >= 0; size -= 1 + 3*len(sound)/samples {
				try(sound[:size], "cut", size)
			}
			try(nil, "cut", 0)
			try(append(sound, 0), "further byte", len(sound))
		})
	}
}

func TestAResealedIndexIsRefusedOrConsistent(t *testing.T) {
	t.Parallel()
	evidence, random, rounds := sample(120), rand.New(rand.NewPCG(1, 2)), 600
	if testing.Short() {
		rounds = 60
	}
	dir := export(t, "s", evidence)
	sound := load(t, dir, IndexName)
	for round := range rounds {
		data := bytes.Clone(sound)
		at := random.IntN(len(data)/pageSize)*pageSize + random.IntN(1<<(5+random.IntN(8)))
		data[at] = []byte{data[at] ^ 1<<random.IntN(8), byte(random.IntN(len(data) / pageSize)), 0xff}[round%3]
		save(t, dir, IndexName, data)
		reseal(t, dir, nil)
		valid := validate(t, dir).Valid
		s, err := Open(dir, Options{})
		if err != nil {
			continue
		}
		for entry, err := range s.List(t.Context(), "") {
			got := answer(s, entry.Key)
			if err == nil && got == string(providers.NotInSnapshot) || valid && got != answer(evidence, entry.Key) {
				t.Fatalf("after a change at %d, %s is listed and gives %q; valid: %t", at, entry.Key, got, valid)
			}
		}
		check(t, s.Close())
	}
}

func TestMalformedPageTreesAreRefused(t *testing.T) {
	t.Parallel()
	order := binary.NativeEndian
	child := func(branch []byte, i int) []byte { return branch[16+16*i+8:][:8] }
	for name, spoil := range map[string]func(branch []byte){
		"cycle":            func(branch []byte) { copy(child(branch, 0), branch[:8]) },
		"shared child":     func(branch []byte) { copy(child(branch, 1), child(branch, 0)) },
		"out of range":     func(branch []byte) { order.PutUint64(child(branch, 1), 1<<50) },
		"meta as child":    func(branch []byte) { order.PutUint64(child(branch, 1), 0) },
		"no children":      func(branch []byte) { order.PutUint16(branch[10:], 0) },
		"endless overflow": func(branch []byte) { order.PutUint32(branch[12:], 1<<31) },
		"huge key":         func(branch []byte) { order.PutUint32(branch[20:], 1<<30) },
		"children swapped": func(branch []byte) {
			first := bytes.Clone(child(branch, 0))
			copy(child(branch, 0), child(branch, 1))
			copy(child(branch, 1), first)
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := export(t, "s", sample(200))
			data := load(t, dir, IndexName)
			for page := range slices.Chunk(data, pageSize) {
				if order.Uint16(page[8:]) == 1 {
					spoil(page)
				}
			}
			save(t, dir, IndexName, data)
			reseal(t, dir, nil)
			refused(t, dir, CodeDamaged, IndexName)
		})
	}
}

func editIndex(t *testing.T, dir string, edit func(*bbolt.Tx) error) {
	t.Helper()
	db, err := bbolt.Open(filepath.Join(dir, IndexName), 0, nil)
	check(t, err)
	check(t, errors.Join(db.Update(edit), db.Close()))
	reseal(t, dir, nil)
}

func TestValidateChecksWhatTheChecksumsCannot(t *testing.T) {
	t.Parallel()
	edited := func(edit func(keys, bodies *bbolt.Bucket) error) func(string) {
		return func(dir string) {
			editIndex(t, dir, func(tx *bbolt.Tx) error { return edit(tx.Bucket(keysBucket), tx.Bucket(bodiesBucket)) })
		}
	}
	bodyOf := func(keys *bbolt.Bucket, key string) []byte { return keys.Get([]byte(key))[entryHeadBytes:] }
	for finding, spoil := range map[string]func(dir string){
		"give the id":      edited(func(keys, _ *bbolt.Bucket) error { return keys.Delete([]byte("p/gone")) }),
		"is not a key":     edited(func(keys, _ *bbolt.Bucket) error { return keys.Put([]byte("p/a b"), keys.Get([]byte("p/log"))) }),
		"is malformed":     edited(func(keys, _ *bbolt.Bucket) error { return keys.Put([]byte("p/log"), []byte{0}) }),
		"not in the index": edited(func(keys, bodies *bbolt.Bucket) error { return bodies.Delete(bodyOf(keys, "p/log")) }),
		"the body hashes": edited(func(keys, bodies *bbolt.Bucket) error {
			return bodies.Put(bodyOf(keys, "p/log"), bodies.Get(bodyOf(keys, "p/empty")))
		}),
		"more frames": edited(func(keys, bodies *bbolt.Bucket) error {
			return bodies.Put(bodyOf(keys, "p/empty"), bodies.Get(bodyOf(keys, "p/log")))
		}),
		"a bucket among": edited(func(keys, _ *bbolt.Bucket) error {
			_, err := keys.CreateBucket([]byte("p/nested"))
			return err
		}),
		"different snapshots": func(dir string) { reseal(t, dir, func(m *manifest.Manifest) { m.Snapshot.ID = "other" }) },
		"holds 5 keys":        func(dir string) { reseal(t, dir, func(m *manifest.Manifest) { m.Snapshot.Keys++ }) },
		"the index lacks it": func(dir string) {
			reseal(t, dir, func(m *manifest.Manifest) {
				m.Attempts[0] = manifest.Attempt{Outcome: manifest.OK, CacheKey: "p/absent"}
			})
		},
	} {
		dir := export(t, "s", sample(0))
		spoil(dir)
		if report := validate(t, dir); !slices.ContainsFunc(report.Errors, func(p *Problem) bool { return strings.Contains(p.Message, finding) }) {
			t.Errorf("%q is not among %v", finding, report.Errors)
		}
	}
}

func TestAnIndexThatChangesWhileOpenIsNoticed(t *testing.T) {
	t.Parallel()
	evidence := sample(0)
	dir := export(t, "s", evidence)
	path, other := filepath.Join(dir, IndexName), load(t, export(t, "s", sample(1)), IndexName)
	s, err := Open(dir, Options{})
	check(t, err)
	check(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
	if answer(s, "p/log") != answer(evidence, "p/log") {
		t.Error("a new time is taken for damage")
	}
	for _, data := range [][]byte{other, nil} {
		// Windows changes no file that is mapped.
		if os.WriteFile(path, data, 0o666) == nil && answer(s, "p/log")+answer(s, "p/absent") != "" {
			t.Errorf("it answers from an index of %d other bytes", len(data))
		}
	}
	if check(t, s.Close()); answer(s, "p/log") != "" {
		t.Error("it answers after Close")
	}
}

func TestAMissingFileIsNamed(t *testing.T) {
	t.Parallel()
	for _, name := range fileNames {
		dir := export(t, "s", sample(0))
		check(t, os.Remove(filepath.Join(dir, name)))
		refused(t, dir, CodeMissingFile, name)
	}
}

func TestWhatIsNotASnapshot(t *testing.T) {
	t.Parallel()
	dir := export(t, "s", sample(0))
	parent, dotnet := filepath.Dir(dir), t.TempDir()
	if !readBack(t, parent, Options{}, sample(0)) {
		t.Error("an enclosing folder does not open")
	}
	check(t, os.CopyFS(filepath.Join(parent, "second"), os.DirFS(dir)))
	refused(t, parent, CodeNotASnapshot, "holds 2 snapshots")
	refused(t, filepath.Join(parent, "absent"), CodeNotFound, "there is no snapshot")
	refused(t, filepath.Join(dir, IndexName), CodeNotASnapshot, "give the folder")
	refused(t, dotnet, CodeNotASnapshot, "has no "+IndexName)
	save(t, dotnet, "cache.db", nil)
	refused(t, dotnet, CodeNotASnapshot, ".NET hlx")
}

func TestANewerFormatSaysToUpgrade(t *testing.T) {
	t.Parallel()
	byManifest, byIndex := export(t, "s", sample(0)), export(t, "s", sample(0))
	reseal(t, byManifest, func(m *manifest.Manifest) { m.Snapshot.FormatVersion = FormatVersion + 1 })
	// A newer format need not have these files.
	check(t, os.Remove(filepath.Join(byManifest, PackName)))
	editIndex(t, byIndex, func(tx *bbolt.Tx) error { return tx.Bucket(metaBucket).Put(versionKey, []byte("99")) })
	refused(t, byManifest, CodeNewerFormat, "upgrade hlx")
	refused(t, byIndex, CodeNewerFormat, "upgrade hlx")
}

func TestAManifestMayGainCRLFAndABOM(t *testing.T) {
	t.Parallel()
	dir := export(t, "s", sample(0))
	save(t, dir, ManifestName, append([]byte("\ufeff"), bytes.ReplaceAll(load(t, dir, ManifestName), []byte("\n"), []byte("\r\n"))...))
	if report := validate(t, dir); !report.Valid || !readBack(t, dir, Options{}, sample(0)) {
		t.Error(report.Errors)
	}
}
