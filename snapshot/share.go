package snapshot

import (
	"cmp"
	"io"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// MaxPacks is the most that a version has, its own included. Each is an open file for a reader and a layer in a registry.
const MaxPacks = 16

// shareEarlierPacks links the previous version's packs that are worth keeping, and returns the bodies for the new one.
func (b *build) shareEarlierPacks() (unpacked []*distinctBody, _ error) {
	if b.Previous == nil {
		return b.bodies, nil
	}
	if err := b.Previous.index.view(b.findEarlier); err != nil {
		return nil, problemOf(IndexName, err)
	}
	b.recallBases()
	packs, numbers := b.Previous.Packs(), map[int]int{}
	for _, number := range b.packsToKeep() {
		pack := namedByDigest(packs[number:number+1], packSuffix)[0]
		if err := linkOrCopy(pathIn(b.Previous.dir, packs[number].Name), pathIn(b.dir, pack.Name)); err != nil {
			return nil, err
		}
		numbers[number], b.contents.Packs = len(b.contents.Packs), append(b.contents.Packs, pack)
	}
	for _, body := range b.bodies {
		if number, isKept := numbers[body.at.pack]; isKept && body.isEarlier {
			body.at.pack = number
		} else {
			unpacked = append(unpacked, body)
		}
	}
	return unpacked, nil
}

// findEarlier gives each body that the previous version has its location there. The base of such a body stays too.
func (b *build) findEarlier(tx *bbolt.Tx) (err error) {
	locations := tx.Bucket(bodiesBucket)
	for i := 0; i < len(b.bodies); i++ {
		body := b.bodies[i]
		row := locations.Get(body.digest[:])
		if row == nil && body.keys > 0 {
			continue
		}
		if body.at, err = b.Previous.decodeLocation(row); err != nil {
			return err
		}
		if body.isEarlier = true; body.at.record.Base != nil {
			b.bodyOf(*body.at.record.Base, "")
		}
	}
	return nil
}

// packsToKeep returns the numbers of the previous version's packs that this one links.
func (b *build) packsToKeep() (kept []int) {
	packs := b.Previous.Packs()
	live := make([]int64, len(packs))
	for _, body := range b.bodies {
		if body.isEarlier {
			live[body.at.pack] += body.at.record.StoredSize()
		}
	}
	kept = worthKeeping(packs, int64(len(packMagic)), live)
	// Damage must not be copied, or fail the export. It stays where CheckPack will find it.
	for number := range packs {
		if live[number] > 0 && !slices.Contains(kept, number) && !b.Previous.isPackSound(number) {
			kept = append(kept, number)
		}
	}
	slices.Sort(kept)
	return kept
}

// worthKeeping returns, in order, the numbers of the files that are at least half live past their heads, less the
// smallest if there are still too many.
func worthKeeping(files []manifest.File, headBytes int64, live []int64) []int {
	var worthy []int
	for number, file := range files {
		if live[number] > 0 && 2*live[number] >= file.Bytes-headBytes {
			worthy = append(worthy, number)
		}
	}
	slices.SortStableFunc(worthy, func(x, y int) int { return cmp.Compare(live[x], live[y]) })
	return slices.Sorted(slices.Values(worthy[toMerge(worthy, live):]))
}

// toMerge counts the smallest packs that go into the new one. It also takes each next one that is not much larger than
// those together, so that a byte is copied only a few times in its life.
func toMerge(smallestFirst []int, live []int64) (count int) {
	var taken int64
	for count < len(smallestFirst) && (len(smallestFirst)-count >= MaxPacks || live[smallestFirst[count]] <= 2*taken) {
		taken += live[smallestFirst[count]]
		count++
	}
	return count
}

// planMove copies a body's frames out of a pack that is dropped. It keeps its base, or stays one.
func planMove(from *Snapshot, body *distinctBody) *planned {
	frames := from.frames(providers.Entry{}, body.at)
	return &planned{body: body, source: frames, writeTo: func(w io.Writer) (store.Record, error) { return frames.Record(), frames.CopyFrames(w) }}
}

// isLinked reports a pack that the previous version has too, and that was validated when it was new.
func (b *build) isLinked(file manifest.File) bool {
	return b.Shared && b.Previous != nil &&
		slices.ContainsFunc(RequiredFiles(b.Previous.header.Snapshot.Contents)[1:], func(earlier manifest.File) bool {
			return earlier.SHA256 == file.SHA256 && isSameFile(pathIn(b.Previous.dir, earlier.Name), pathIn(b.dir, file.Name))
		})
}
