// Package archive reads zips that strangers made. It streams the central directory, which archive/zip holds whole,
// and keeps sixteen bytes for each member. Nothing is ever written to a path that an archive names.
package archive

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/storage/recent"
	"github.com/hlx/hlx/providers"
)

// Past any of these limits a whole archive is refused.
const (
	// MaxMembers counts folders too.
	MaxMembers = 1_000_000
	// MaxExpandedBytes bounds all members together.
	MaxExpandedBytes = 256 << 30
	// MaxRatio bounds the members' size over the archive's, once they pass RatioFloorBytes. Logs reach about 50.
	MaxRatio        = 500
	RatioFloorBytes = 1 << 30
)

var (
	// ErrRefused marks a fault of the archive or member, as against one of the storage that holds it.
	ErrRefused = errors.New("the zip is refused")
	// ErrNoMember means that the archive has no file with that path.
	ErrNoMember = errors.New("the zip has no such member")

	errNoEnd = refuse("it has no end record, so it is cut short or is not a zip")
)

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Zip is an open archive. It is safe for concurrent use.
type Zip struct {
	file io.ReaderAt
	*index
}

// index is what one pass over the directory learns.
type index struct {
	size int64
	root string
	dir  directory
	seed maphash.Seed
	// slots are sorted by hash, then by offset.
	slots []slot
}

const slotBytes = 16

// slot leads from the hash of a case-folded path to its directory entry.
type slot struct {
	hash uint64
	at   int64
}

// Open checks an archive against the limits. A top folder named root is left out of its members' paths.
func Open(file io.ReaderAt, size int64, root string) (*Zip, error) {
	dir, err := findDirectory(file, size)
	if err != nil {
		return nil, err
	}
	z := &Zip{file: file, index: &index{size: size, root: root, dir: dir, seed: maphash.MakeSeed()}}
	var count, packed, unpacked int64
	for entry, err := range dir.records(file, dir.start) {
		if err != nil {
			return nil, err
		}
		count, packed, unpacked = count+1, packed+entry.packed, unpacked+entry.unpacked
		if err := checkLimits(size, count, packed, unpacked); err != nil {
			return nil, err
		}
		if !entry.isFolder() {
			z.slots = append(z.slots, slot{hash: z.hash(z.pathOf(entry)), at: entry.at})
		}
	}
	// Some writers let the count wrap instead of using zip64.
	if uint16(count) != uint16(dir.count) {
		return nil, refuse("its directory has %d entries, not the %d that it declares", count, dir.count)
	}
	slices.SortFunc(z.slots, func(a, b slot) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.at, b.at)) })
	return z, nil
}

// maxKeptIndexBytes has room for the index of the largest archive, or for those of 16 small ones.
const maxKeptIndexBytes = slotBytes * MaxMembers

// keptIndexes lets many members be taken from an archive, each by a fetch of its own, with one reading of its directory.
var keptIndexes = recent.New[indexKey, *index](maxKeptIndexBytes)

type indexKey struct{ digest, root string }

// OpenBody is Open for stored evidence, which must stay open while the Zip is in use.
func OpenBody(body providers.Body, root string) (*Zip, error) {
	key := indexKey{body.Entry().Digest, root}
	if kept, ok := keptIndexes.Get(key); ok {
		return &Zip{file: body, index: kept}, nil
	}
	z, err := Open(body, body.Entry().Size, root)
	if err == nil && key.digest != "" {
		keptIndexes.Keep(key, z.index, max(slotBytes*int64(len(z.slots)), maxKeptIndexBytes/16))
	}
	return z, err
}

func checkLimits(size, count, packed, unpacked int64) error {
	const remedy = "; download it whole to inspect it by other means"
	switch {
	case count > MaxMembers:
		return refuse("it has more than the limit of %d members"+remedy, MaxMembers)
	case unpacked > MaxExpandedBytes:
		return refuse("it expands past the limit of %d GiB"+remedy, MaxExpandedBytes>>30)
	case unpacked > RatioFloorBytes && unpacked/MaxRatio > size:
		return refuse("it expands past the limit of %d times its size"+remedy, MaxRatio)
	case packed > size:
		return refuse("its members overlap or lie outside the file")
	}
	return nil
}

func (x *index) hash(path string) uint64 { return maphash.String(x.seed, fold(path)) }

func (x *index) pathOf(entry record) string {
	if n := len(x.root) + 1; n > 1 && len(entry.name) > n && strings.EqualFold(entry.name[:n], x.root+"/") {
		return entry.name[n:]
	}
	return entry.name
}

// alike yields the entries whose path is this one in any letter case, in directory order, but for the one at skip.
func (z *Zip) alike(path string, skip int64) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		hash := z.hash(path)
		first, _ := slices.BinarySearchFunc(z.slots, hash, func(s slot, hash uint64) int { return cmp.Compare(s.hash, hash) })
		for _, slot := range z.slots[first:] {
			if slot.hash != hash {
				return
			}
			if slot.at == skip {
				continue
			}
			entry, err := z.recordAt(slot.at)
			if (err != nil || fold(z.pathOf(entry)) == fold(path)) && !yield(entry, err) {
				return
			}
		}
	}
}

func (z *Zip) recordAt(at int64) (record, error) {
	entry, _, err := readRecord(io.NewSectionReader(z.file, at, z.dir.end-at))
	entry.at = at
	return entry, err
}

// Members yields the files in the archive's order, refused ones included. An error ends the sequence.
func (z *Zip) Members() iter.Seq2[Member, error] {
	return func(yield func(Member, error) bool) {
		for entry, err := range z.dir.records(z.file, z.dir.start) {
			var member Member
			if err == nil {
				if entry.isFolder() {
					continue
				}
				member, err = z.describe(entry)
			}
			if !yield(member, err) || err != nil {
				return
			}
		}
	}
}

// Extract streams the member with exactly that path. Its reader gives io.EOF only after the size and CRC proved right.
func (z *Zip) Extract(path string) (io.Reader, Member, error) {
	for entry, err := range z.alike(path, -1) {
		if err != nil {
			return nil, Member{}, err
		}
		if z.pathOf(entry) != path {
			continue
		}
		member, err := z.describe(entry)
		if err = cmp.Or(err, member.Err()); err != nil {
			return nil, member, err
		}
		content, err := z.content(entry)
		return content, member, err
	}
	return nil, Member{}, fmt.Errorf("%w: %.200q; paths are case-sensitive and leave out the artifact's name", ErrNoMember, path)
}

// Blame turns a fault of an archive into the failure of the resource that was wanted from it. Any other error, and
// nil, is returned as it is.
func Blame(ref providers.Ref, err error) error {
	switch {
	case errors.Is(err, ErrRefused):
		return ref.Errorf(providers.InvalidResponse, "%v", err)
	case errors.Is(err, ErrNoMember):
		return ref.Errorf(providers.NotFound, "%v", err)
	}
	return err
}
