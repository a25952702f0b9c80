package snapshot

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// logOfRun is like every other run's log, but for its last lines.
func logOfRun(run int) testenv.Held {
	var log bytes.Buffer
	same, own := rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(2, uint64(run)))
	for range 300 {
		fmt.Fprintf(&log, "compiling module %x\n", same.Uint64())
	}
	for range 20 {
		fmt.Fprintf(&log, "linked %x\n", own.Uint64())
	}
	return testenv.Held{Data: log.Bytes()}
}

func runsBetween(first, last int) testenv.Source {
	evidence := sample(0)
	for run := first; run <= last; run++ {
		evidence[providers.NewKey("p", "runs", fmt.Sprintf("%04d", run))] = logOfRun(run)
	}
	return evidence
}

func nextVersion(t *testing.T, previous *Snapshot, evidence Evidence) *Snapshot {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s")
	check(t, Writer{Shared: true, Previous: previous}.Write(t.Context(), path, evidence, &manifest.Manifest{}))
	return mustOpen(t, path)
}

func mustOpen(t *testing.T, path string) *Snapshot {
	t.Helper()
	s, err := Open(path, Options{})
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestAVersionLinksTheReleasedFormatsPackAndAddsOnlyItsOwnBytes(t *testing.T) {
	t.Parallel()
	first := mustOpen(t, export(t, "s", runsBetween(1, 5)))
	evidence := runsBetween(1, 6)
	second := nextVersion(t, first, evidence)
	packs := second.Packs()
	if len(packs) != 2 || !isSameFile(pathIn(first.dir, PackName), pathIn(second.dir, packs[0].Name)) {
		t.Fatalf("the packs are %v", packs)
	}
	if alone := mustOpen(t, export(t, "s", runsBetween(6, 6))).Packs()[0]; packs[1].Bytes > alone.Bytes/4 {
		t.Errorf("the new pack has %d bytes, and %d without a base in the old one", packs[1].Bytes, alone.Bytes)
	}
	if id, _ := IDOf(t.Context(), evidence); id != second.Header().Snapshot.ID {
		t.Error("the id depends on the format")
	}
	first.Close()
	check(t, os.RemoveAll(first.dir))
	bundle := filepath.Join(t.TempDir(), "s.zip")
	check(t, writeBundle(bundle, second.dir))
	for _, path := range []string{second.dir, bundle} {
		if !validate(t, path).Valid || !readBack(t, path, Options{BundleDir: t.TempDir()}, evidence) {
			t.Errorf("%s is not whole", path)
		}
	}
	second.Close()
	check(t, Retire(second.dir, second.dir+".old"))
}

func TestPacksStayFewAndMostlyLiveAsTheWindowMoves(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	var version *Snapshot
	var written, stored int64
	for first, last := 1, 40; last < testenv.Size(400, 100); {
		evidence, earlier := runsBetween(first, last), version
		version = nextVersion(t, earlier, evidence)
		if !validate(t, version.dir).Valid || !readBack(t, version.dir, Options{}, evidence) {
			t.Fatalf("the version of runs %d to %d is not whole", first, last)
		}
		packs := version.Packs()
		size := version.header.Snapshot.StoredBytes() - version.header.Snapshot.Index.Bytes
		if fresh := nextVersion(t, nil, evidence).Packs()[0].Bytes; len(packs) > MaxPacks || size > 3*fresh {
			t.Fatalf("runs %d to %d take %d bytes in %d packs, and %d when packed anew", first, last, size, len(packs), fresh)
		}
		if newest := packs[len(packs)-1]; earlier != nil && !slices.Contains(earlier.Packs(), newest) {
			written += newest.Bytes
		}
		stored += size
		last += random.IntN(3)
		first = min(first+random.IntN(3), last-10)
	}
	if written > stored/5 {
		t.Errorf("%d bytes were written, for versions of %d", written, stored)
	}
}

func TestFlipsInAnyFileOfAVersionAreCaughtAndNeverChangeAnAnswer(t *testing.T) {
	t.Parallel()
	evidence := runsBetween(2, 4)
	version := nextVersion(t, nextVersion(t, nil, runsBetween(1, 3)), evidence)
	random := rand.New(rand.NewPCG(5, 6))
	for _, file := range FilesIn(version.dir, version.header.Snapshot.Contents) {
		sound := load(t, version.dir, file.Name)
		for range testenv.Size(300, 30) {
			flipped, bit := bytes.Clone(sound), random.IntN(8*len(sound))
			flipped[bit/8] ^= 1 << (bit % 8)
			save(t, version.dir, file.Name, flipped)
			whole := readBack(t, version.dir, Options{}, evidence)
			if validate(t, version.dir).Valid || t.Failed() || derivedName().MatchString(file.Name) && !whole {
				t.Fatalf("a flip at byte %d of %s is not caught, or matters", bit/8, file.Name)
			}
		}
		save(t, version.dir, file.Name, sound)
	}
}

func TestDamageToASharedPackIsFoundInTurnAndDoesNotSpread(t *testing.T) {
	t.Parallel()
	first := nextVersion(t, nil, runsBetween(1, 3))
	base, _, err := first.Place("p/runs/0001")
	check(t, err)
	pack := load(t, first.dir, first.Packs()[0].Name)
	pack[base.Offset+100] ^= 1
	save(t, first.dir, first.Packs()[0].Name, pack)

	evidence := runsBetween(1, 4)
	second := nextVersion(t, first, evidence)
	if key := providers.Key("p/runs/0004"); answer(second, key) != answer(evidence, key) {
		t.Error("the new run depends on the damaged base")
	}
	lost := map[providers.Key]bool{}
	for turn := range int64(len(second.Packs())) {
		_, keys, err := second.CheckPack(t.Context(), turn)
		check(t, err)
		for _, key := range keys {
			lost[key] = true
		}
	}
	if got := slices.Sorted(maps.Keys(lost)); fmt.Sprint(got) != "[p/runs/0001 p/runs/0002 p/runs/0003]" {
		t.Errorf("the lost keys are %v", got)
	}
}

func TestAManifestCannotNameAFileOutsideItsFolder(t *testing.T) {
	t.Parallel()
	dir := nextVersion(t, nil, sample(0)).dir
	reseal(t, dir, func(m *manifest.Manifest) { m.Snapshot.Packs[0].SHA256 = "../../elsewhere" })
	refused(t, dir, CodeDamaged, "elsewhere")
}

func FuzzParseSketches(f *testing.F) {
	f.Add(append(make([]byte, 32), 1, 0, 0, 0, 7))
	f.Fuzz(func(t *testing.T, data []byte) {
		used := 0
		for _, row := range parseSketches(data) {
			used += len(row.digest) + 1 + 4*len(row.features)
		}
		if used > len(data) {
			t.Errorf("%d bytes were read from %d", used, len(data))
		}
	})
}
