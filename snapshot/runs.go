package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// The bucket of a set in format 2, and its rows. They are compressed whole, since runs differ little and are read together.
var (
	runsBucket   = []byte("runs")
	allowlistKey = []byte("allowlist")
	runKeysKey   = []byte("keys")
	runTableKey  = []byte("table")
)

// maxRunsBytes bounds the text of each of those rows.
const maxRunsBytes = 1 << 30

// HasRuns reports whether the attempts of a set's members lie in files of their own, and not in the manifest.
func (s *Snapshot) HasRuns() bool {
	return s.header.Snapshot.FormatVersion >= sharedFormat && len(s.header.Builds) > 0
}

// Allowlist returns what stood for the allowlist when the snapshot was written, if it says.
func (s *Snapshot) Allowlist() (allowlist string, isKnown bool) {
	row, err := s.runsRow(allowlistKey)
	return string(row), err == nil && s.HasRuns()
}

// Runs returns a run for each of the header's members, in their order, and the reports of their downloads. Those of
// format 1 have no Keys, Record or Unsettled, which only their attempts can tell.
func (s *Snapshot) Runs() (runs []*manifest.Run, downloads []json.RawMessage, err error) {
	byBuild := map[int64][]manifest.Attempt{}
	downloads, err = s.walkManifest(func(a manifest.Attempt) { byBuild[a.Resource.BuildID] = append(byBuild[a.Resource.BuildID], a) })
	if err != nil {
		return nil, nil, err
	}
	if s.HasRuns() {
		runs, err = s.storedRuns()
		return runs, downloads, err
	}
	for _, member := range s.header.Builds {
		isStranger := func(a manifest.Attempt) bool { return !strings.HasPrefix(a.ID, member.AttemptIDPrefix) }
		run, err := manifest.NewRun(member.BuildID, slices.DeleteFunc(byBuild[member.BuildID], isStranger))
		if err != nil {
			return nil, nil, err
		}
		runs = append(runs, run)
		delete(byBuild, member.BuildID)
	}
	return runs, downloads, nil
}

// storedRuns returns none unless HasRuns.
func (s *Snapshot) storedRuns() (runs []*manifest.Run, _ error) {
	if !s.HasRuns() {
		return nil, nil
	}
	table, tableErr := s.runsText(runTableKey)
	keys, keysErr := s.runsText(runKeysKey)
	if err := errors.Join(tableErr, keysErr, json.Unmarshal(table, &runs)); err != nil {
		return nil, damaged("the runs in %s cannot be read: %.200v", IndexName, err)
	}
	lines := slices.Collect(strings.Lines(string(keys)))
	isOfMember := func(run *manifest.Run, member manifest.Member) bool {
		return run != nil && run.BuildID == member.BuildID
	}
	if len(lines) != len(runs) || !slices.EqualFunc(runs, s.header.Builds, isOfMember) {
		return nil, damaged("the runs in %s are not the manifest's builds", IndexName)
	}
	for i, run := range runs {
		if !s.holdsPlace(run.Place) {
			return nil, damaged("the attempts of build %d lie in no file of the snapshot", run.BuildID)
		}
		run.Keys = make([]providers.Key, 0, strings.Count(lines[i], " "))
		for key := range strings.FieldsSeq(lines[i]) {
			run.Keys = append(run.Keys, providers.Key(key))
		}
	}
	return runs, nil
}

func (s *Snapshot) holdsPlace(at manifest.Place) bool {
	files := s.header.Snapshot.Attempts
	if min(int64(at.File), at.Offset, at.Bytes) < 0 || at.File >= len(files) {
		return false
	}
	return at.Offset <= files[at.File].Bytes && at.Bytes <= files[at.File].Bytes-at.Offset
}

func (s *Snapshot) runsRow(name []byte) (row []byte, _ error) {
	err := s.index.view(func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket(runsBucket); bucket != nil {
			row = bytes.Clone(bucket.Get(name))
		}
		return nil
	})
	return row, err
}

func (s *Snapshot) runsText(name []byte) ([]byte, error) {
	row, err := s.runsRow(name)
	if err != nil {
		return nil, err
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxRunsBytes), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(row, nil)
}

// writeRuns writes the files of attempts and the bucket of a set in format 2.
func (b *build) writeRuns(m *manifest.Manifest) error {
	if !b.Shared || len(m.Builds)+len(m.Runs) == 0 {
		return nil
	}
	runs, err := b.placeAttempts(m.Runs)
	if err != nil {
		return err
	}
	table, err := json.Marshal(runs)
	if err != nil {
		return err
	}
	var keys bytes.Buffer
	for _, run := range runs {
		for _, key := range run.Keys {
			fmt.Fprint(&keys, key, " ")
		}
		keys.WriteByte('\n')
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17))
	if err == nil {
		err = b.index.start(runsBucket)
	}
	if err != nil {
		return err
	}
	return errors.Join(
		b.index.put(allowlistKey, []byte(b.Allowlist)),
		b.index.put(runKeysKey, encoder.EncodeAll(keys.Bytes(), nil)),
		b.index.put(runTableKey, encoder.EncodeAll(table, nil)),
	)
}
