// Package snapshot writes, opens and validates snapshots: immutable folders, or zips of them, that hold the evidence
// of one collection. docs/format.md describes the files.
package snapshot

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"math"
	"time"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// The formats. The second is the first with a list of packs, which a daemon's versions share.
const (
	singleFormat, sharedFormat = 1, 2
	// FormatVersion is the newest that opens. Every older one does too.
	FormatVersion = sharedFormat
)

// The files of a snapshot, with forward slashes. Only format 1 has PackName.
const (
	ManifestName = "manifest/hlx-collect-manifest.json"
	IndexName    = "evidence.db"
	PackName     = "evidence.pack"
)

const (
	// packMagic also keeps the pack from being empty, since some artifact stores drop empty files.
	packMagic = "hlxpack\n"
	pageSize  = 4096
)

var (
	metaBucket   = []byte("meta")
	keysBucket   = []byte("keys")
	bodiesBucket = []byte("bodies")
	versionKey   = []byte("formatVersion")
	idKey        = []byte("id")
)

// The flags of an entry.
const (
	flagFailure = 1 << iota
	flagFinal
	flagMore
	knownFlags = flagFailure | flagFinal | flagMore
)

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

const entryHeadBytes = 1 + 8

func encodeEntry(entry providers.Entry) ([]byte, error) {
	row := []byte{flagIf(entry.Failure != nil, flagFailure) | flagIf(entry.Final, flagFinal) | flagIf(entry.More, flagMore)}
	row = binary.BigEndian.AppendUint64(row, uint64(entry.FetchedAt.UnixMilli()))
	if entry.Failure != nil {
		failure, err := json.Marshal(entry.Failure)
		return append(row, failure...), err
	}
	digest, err := store.ParseDigest(entry.Digest)
	return append(row, digest[:]...), err
}

// decodeEntry returns an entry without its size and lines, which are in the body's record.
func decodeEntry(key providers.Key, row []byte) (providers.Entry, error) {
	entry := providers.Entry{Key: key}
	if len(row) < entryHeadBytes || row[0]&^knownFlags != 0 {
		return entry, fmt.Errorf("%w: its entry is malformed", store.ErrCorrupt)
	}
	flags, rest := row[0], row[entryHeadBytes:]
	entry.Final, entry.More = flags&flagFinal != 0, flags&flagMore != 0
	entry.FetchedAt = time.UnixMilli(int64(binary.BigEndian.Uint64(row[1:]))).UTC()
	if flags&flagFailure == 0 && len(rest) == sha256.Size {
		entry.Digest = store.Digest(rest).String()
	} else if flags&flagFailure == 0 || json.Unmarshal(rest, &entry.Failure) != nil || entry.Failure == nil {
		return entry, fmt.Errorf("%w: its entry holds neither a digest nor a failure", store.ErrCorrupt)
	}
	return entry, nil
}

// location is where a body's frames lie.
type location struct {
	pack   int
	offset int64
	record store.Record
}

func (l location) encode(format int) (row []byte) {
	if format >= sharedFormat {
		row = binary.AppendUvarint(row, uint64(l.pack))
	}
	return l.record.Append(binary.AppendUvarint(row, uint64(l.offset)))
}

func (s *Snapshot) decodeLocation(row []byte) (location, error) {
	var pack uint64
	if s.header.Snapshot.FormatVersion >= sharedFormat && len(row) > 0 {
		var n int
		if pack, n = binary.Uvarint(row); n <= 0 || pack >= uint64(len(s.packs)) {
			return location{}, fmt.Errorf("%w: its body is in no pack of the snapshot", store.ErrCorrupt)
		}
		row = row[n:]
	}
	offset, n := binary.Uvarint(row)
	if n <= 0 || offset > math.MaxInt64/2 {
		return location{}, fmt.Errorf("%w: its body is not in the index", store.ErrCorrupt)
	}
	record, rest, err := store.ParseRecord(row[n:])
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%w: its frame table has trailing bytes", store.ErrCorrupt)
	}
	return location{int(pack), int64(offset), record}, err
}

// identity computes a snapshot's id from its entries in key order.
type identity struct{ hash hash.Hash }

func newIdentity() identity { return identity{sha256.New()} }

func (id identity) add(entry providers.Entry) {
	line := string(entry.Key) + " " + entry.Digest
	if entry.Failure != nil {
		line = string(entry.Key) + " !" + string(entry.Failure.Kind)
	}
	if entry.More {
		line += " +"
	}
	id.hash.Write([]byte(line + "\n"))
}

func (id identity) String() string { return hex.EncodeToString(id.hash.Sum(nil)) }

// IDOf returns the id that a snapshot of the listed evidence would have, without reading a body.
func IDOf(ctx context.Context, evidence providers.Catalog) (string, error) {
	id := newIdentity()
	for entry, err := range evidence.List(ctx, "") {
		if err != nil {
			return "", err
		}
		id.add(entry)
	}
	return id.String(), nil
}
