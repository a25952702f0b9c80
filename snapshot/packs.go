package snapshot

import (
	"cmp"
	"context"
	"io"
	"iter"
	"os"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// Packs returns the packs, in the order of their numbers.
func (s *Snapshot) Packs() []manifest.File { return PackFiles(s.header.Snapshot.Contents) }

// Place is where a body lies. A pack never changes, so its digest and an offset name the same body in every version,
// except that an empty body shares its offset with the next.
type Place struct {
	Pack   int
	Offset int64
}

// Placed is an entry that has a body, with the body's place.
type Placed struct {
	providers.Entry
	Place
	// Base is the digest of the body that this one is compressed against, or empty.
	Base string
}

// Place returns false for a key that has no body.
func (s *Snapshot) Place(key providers.Key) (_ Place, hasBody bool, _ error) {
	item, isHeld, err := s.find(key)
	return Place{item.pack, item.offset}, isHeld && item.entry.Failure == nil, err
}

// Bodies yields each distinct body once, under the first key that names it.
func (s *Snapshot) Bodies() iter.Seq2[Placed, error] {
	return func(yield func(Placed, error) bool) {
		seen := map[string]bool{}
		for item, err := range s.scan("", withoutBases) {
			if err == nil && (item.entry.Failure != nil || seen[item.entry.Digest]) {
				continue
			}
			seen[item.entry.Digest] = true
			body := Placed{Entry: item.entry, Place: Place{item.pack, item.offset}}
			if base := item.record.Base; base != nil {
				body.Base = base.String()
			}
			if !yield(body, err) {
				return
			}
		}
	}
}

// CheckPack compares one pack with its digest: each in turn, as turn grows. If that one is damaged others may be, so it
// decodes every body and lists the keys that are lost. The next version must then be written with no Previous.
func (s *Snapshot) CheckPack(ctx context.Context, turn int64) (isSound bool, lost []providers.Key, _ error) {
	if s.isPackSound(int(uint64(turn) % uint64(len(s.packs)))) {
		return true, nil, nil
	}
	isLost := map[string]bool{}
	for item, err := range s.scan("", withBases) {
		if err != nil || ctx.Err() != nil {
			return false, nil, cmp.Or(err, ctx.Err())
		}
		if _, isKnown := isLost[item.entry.Digest]; !isKnown && item.entry.Failure == nil {
			body := s.body(item)
			isLost[item.entry.Digest] = body.Verify() != nil
			body.Close()
		}
		if isLost[item.entry.Digest] {
			lost = append(lost, item.entry.Key)
		}
	}
	return false, lost, nil
}

func (s *Snapshot) isPackSound(number int) bool {
	want := s.Packs()[number]
	return compareDigest(want.Name, io.NewSectionReader(s.packs[number], 0, want.Bytes), want) == nil
}

func isSameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
