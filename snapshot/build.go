package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// build is the writing of one snapshot's index and packs.
type build struct {
	Writer
	dir      string
	index    *indexWriter
	contents manifest.Contents
	// bodies are in the order of the first key that names each, followed by any bases that no key names.
	bodies   []*distinctBody
	byDigest map[store.Digest]*distinctBody
	planner  planner
}

// distinctBody is a body that the snapshot holds once, however many keys name it.
type distinctBody struct {
	digest store.Digest
	// key is the first of so many keys that name it.
	key  providers.Key
	keys int64
	// at is where it lies: in the previous version while isEarlier, and in the end in this one.
	at        location
	isEarlier bool
}

func (w Writer) build(ctx context.Context, dir string, evidence Evidence, m *manifest.Manifest) (*build, error) {
	index, err := createIndex(pathIn(dir, IndexName))
	if err != nil {
		return nil, err
	}
	defer index.abandon()
	b := &build{
		Writer: w, dir: dir, index: index, byDigest: map[store.Digest]*distinctBody{},
		contents: manifest.Contents{FormatVersion: singleFormat}, planner: planner{source: evidence, dictionaries: newDictionaries()},
	}
	if w.Shared {
		b.contents.FormatVersion = sharedFormat
	}
	if err := b.writeKeys(ctx, evidence); err != nil {
		return nil, err
	}
	if err := b.writePacks(ctx); err != nil {
		return nil, err
	}
	if err := b.writeRuns(m); err != nil {
		return nil, err
	}
	if err := b.finishIndex(); err != nil {
		return nil, err
	}
	b.contents.Index, err = describeFile(dir, IndexName)
	return b, err
}

func (b *build) writeKeys(ctx context.Context, catalog providers.Catalog) error {
	if err := b.index.start(keysBucket); err != nil {
		return err
	}
	id, last := newIdentity(), providers.Key("")
	for entry, err := range catalog.List(ctx, "") {
		if err != nil {
			return err
		}
		if b.contents.Keys > 0 && last >= entry.Key {
			return fmt.Errorf("the evidence lists %s out of order", entry.Key)
		}
		if err := b.addKey(entry); err != nil {
			return err
		}
		id.add(entry)
		last = entry.Key
	}
	b.contents.ID = id.String()
	return nil
}

func (b *build) addKey(entry providers.Entry) error {
	value, err := encodeEntry(entry)
	if err != nil {
		return err
	}
	if b.contents.Keys++; entry.Failure != nil {
		b.contents.RecordedFailures++
	} else {
		b.bodyOf(store.Digest(value[entryHeadBytes:]), entry.Key).keys++
	}
	return b.index.put([]byte(entry.Key), value)
}

func (b *build) bodyOf(digest store.Digest, key providers.Key) *distinctBody {
	body := b.byDigest[digest]
	if body == nil {
		body = &distinctBody{digest: digest, key: key}
		b.bodies, b.byDigest[digest] = append(b.bodies, body), body
	}
	return body
}

func (b *build) writePacks(ctx context.Context) error {
	if !b.Shared {
		var err error
		b.contents.Pack, err = b.writePack(ctx, b.bodies, 0)
		return err
	}
	unpacked, err := b.shareEarlierPacks()
	if err != nil || len(unpacked) == 0 && len(b.contents.Packs) > 0 {
		return err
	}
	pack, err := b.writePack(ctx, unpacked, len(b.contents.Packs))
	if err != nil {
		return err
	}
	pack = namedByDigest([]manifest.File{pack}, packSuffix)[0]
	b.contents.Packs = append(b.contents.Packs, pack)
	if err := os.MkdirAll(pathIn(b.dir, sharedFolder), 0o777); err != nil {
		return err
	}
	return os.Rename(pathIn(b.dir, PackName), pathIn(b.dir, pack.Name))
}

func (b *build) finishIndex() error {
	slices.SortFunc(b.bodies, func(x, y *distinctBody) int { return bytes.Compare(x.digest[:], y.digest[:]) })
	err := b.index.start(bodiesBucket)
	for i := 0; i < len(b.bodies) && err == nil; i++ {
		body := b.bodies[i]
		b.contents.RawBytes += body.keys * body.at.record.Size()
		err = b.index.put(body.digest[:], body.at.encode(b.contents.FormatVersion))
	}
	if err == nil {
		err = b.index.start(metaBucket)
	}
	if err == nil {
		err = b.index.put(versionKey, []byte(strconv.Itoa(b.contents.FormatVersion)))
	}
	if err == nil {
		err = b.index.put(idKey, []byte(b.contents.ID))
	}
	if err != nil {
		return err
	}
	return b.index.finish()
}

func describeFile(dir, name string) (manifest.File, error) {
	file, err := os.Open(pathIn(dir, name))
	if err != nil {
		return manifest.File{}, err
	}
	defer file.Close()
	return describe(name, file)
}
