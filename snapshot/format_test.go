package snapshot_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/snapshot"
)

var (
	formatOne      = filepath.Join(testenv.Root(), "testdata", "format-v1", "snapshot")
	formatOneAlike = filepath.Join(testenv.Root(), "testdata", "format-v1", "alike")
	formatTwo      = filepath.Join(testenv.Root(), "testdata", "format-v2", "snapshot")
)

// A panic fails the test, and keeps the reader below as short as the page that it follows.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func require(holds bool, what string) {
	if !holds {
		panic(what + " is not as docs/format.md says")
	}
}

func hexSum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// documented is what docs/format.md says that a key holds.
type documented struct {
	body, failure      string
	final, more        bool
	lines, fetchedAtMs int64
}

// readByTheBook uses no code of hlx.
func readByTheBook(dir string) map[string]documented {
	text := must(os.ReadFile(filepath.Join(dir, "manifest", "hlx-collect-manifest.json")))
	type file struct {
		Bytes  int
		SHA256 string
	}
	var m struct {
		HeaderSHA256, SHA256 string
		Snapshot             struct {
			FormatVersion, Keys, RawBytes int
			ID                            string
			Index, Pack                   file
			Packs                         []file
		}
	}
	require(json.Unmarshal(text, &m) == nil && m.Snapshot.FormatVersion <= 2, "the manifest")
	dense := regexp.MustCompile(`[ \t\r\n]`).ReplaceAll(text, nil)
	for name, sum := range map[string]string{"headerSha256": m.HeaderSHA256, "sha256": m.SHA256} {
		require(hexSum(dense[:bytes.LastIndex(dense, []byte(`,"`+name+`":`))]) == sum, name)
	}
	read := func(want file, name ...string) []byte {
		data := must(os.ReadFile(filepath.Join(dir, filepath.Join(name...))))
		require(want == file{len(data), hexSum(data)}, "a digest")
		return data
	}
	read(m.Snapshot.Index, "evidence.db")
	packs := packsByTheBook{areNumbered: m.Snapshot.FormatVersion == 2}
	if !packs.areNumbered {
		packs.bytes = append(packs.bytes, read(m.Snapshot.Pack, "evidence.pack"))
	}
	for _, pack := range m.Snapshot.Packs {
		packs.bytes = append(packs.bytes, read(pack, "packs", pack.SHA256+".pack"))
	}

	db := must(bbolt.Open(filepath.Join(dir, "evidence.db"), 0, &bbolt.Options{ReadOnly: true}))
	defer db.Close()
	tx := must(db.Begin(false))
	defer tx.Rollback() //nolint:errcheck // it only read
	meta := tx.Bucket([]byte("meta"))
	require(db.Info().PageSize == 4096 && string(meta.Get([]byte("formatVersion"))) == fmt.Sprint(m.Snapshot.FormatVersion), "the version")
	require(string(meta.Get([]byte("id"))) == m.Snapshot.ID, "meta")
	held, idLines, rawBytes := map[string]documented{}, "", 0
	rows := tx.Bucket([]byte("keys")).Cursor()
	for key, entry := rows.First(); key != nil; key, entry = rows.Next() {
		d := documented{final: entry[0]&2 != 0, more: entry[0]&4 != 0, fetchedAtMs: int64(binary.BigEndian.Uint64(entry[1:]))}
		if entry[0]&1 != 0 {
			var failure struct{ Kind string }
			require(json.Unmarshal(entry[9:], &failure) == nil, "a failure")
			d.failure = failure.Kind
			idLines += fmt.Sprintf("%s !%s\n", key, d.failure)
		} else {
			d.body, d.lines, _ = bodyByTheBook(tx.Bucket([]byte("bodies")), entry[9:], packs)
			require(sha256.Sum256([]byte(d.body)) == [32]byte(entry[9:]), "a body's digest")
			idLines += fmt.Sprintf("%s %x%s\n", key, entry[9:], map[bool]string{true: " +"}[d.more])
		}
		held[string(key)], rawBytes = d, rawBytes+len(d.body)
	}
	require(hexSum([]byte(idLines)) == m.Snapshot.ID && len(held) == m.Snapshot.Keys && rawBytes == m.Snapshot.RawBytes, "the id or a count")
	return held
}

type packsByTheBook struct {
	bytes       [][]byte
	areNumbered bool
}

// bodyByTheBook also returns each frame's text, which is what a dictionary is made of.
func bodyByTheBook(bodies *bbolt.Bucket, digest []byte, packs packsByTheBook) (body string, lines int64, texts [][]byte) {
	location := bytes.NewBuffer(bodies.Get(digest))
	uvarint := func(from io.ByteReader) int { return int(must(binary.ReadUvarint(from))) }
	pack := packs.bytes[0]
	if packs.areNumbered {
		pack = packs.bytes[uvarint(location)]
	}
	require(bytes.HasPrefix(pack, []byte("hlxpack\n")), "the pack's start")
	frames, flags, dictionaries := bytes.NewBuffer(pack[uvarint(location):]), must(location.ReadByte()), [][]byte{nil}
	if lines = int64(flags & 1); flags&2 != 0 {
		_, _, dictionaries = bodyByTheBook(bodies, location.Next(32), packs)
	}
	for i := range uvarint(location) {
		kind, storedBytes, rawBytes, feeds := must(location.ReadByte()), uvarint(location), uvarint(location), uvarint(location)
		stored := bytes.NewBuffer(frames.Next(storedBytes))
		require(binary.BigEndian.Uint32(location.Next(4)) == crc32.Checksum(stored.Bytes(), crc32.MakeTable(crc32.Castagnoli)), "a CRC")
		require(kind&0x80 != 0 == (body != "" && !strings.HasSuffix(body, "\n")), "the flag of a frame that continues a line")
		var column []byte
		if kind&0x7f == 2 {
			column = unzstd(stored.Next(uvarint(stored)), nil)
		}
		text := stored.Bytes()
		if kind&0x7f != 0 {
			text = unzstd(text, dictionaries[min(i, len(dictionaries)-1)])
		}
		raw := stampByTheBook(string(text), bytes.NewBuffer(column))
		require(kind&0x7f <= 2 && len(raw) == rawBytes && rawBytes <= 1<<20 && strings.Count(raw, "\n") == feeds, "a frame")
		body, lines, texts = body+raw, lines+int64(feeds), append(texts, text)
	}
	require(location.Len() == 0, "a location's end")
	return body, lines, texts
}

func unzstd(frame, dictionary []byte) []byte {
	decoder := must(zstd.NewReader(nil, zstd.WithDecoderDictRaw(0, dictionary)))
	defer decoder.Close()
	return must(decoder.DecodeAll(frame, nil))
}

func stampByTheBook(text string, column *bytes.Buffer) string {
	var raw strings.Builder
	var ticks int64
	for _, line := range strings.SplitAfter(text, "\n") {
		if code, _ := binary.ReadUvarint(column); code > 0 {
			if zigzag := int64(code - 1); zigzag%2 == 0 {
				ticks += zigzag / 2
			} else {
				ticks -= (zigzag + 1) / 2
			}
			raw.WriteString(time.Unix(ticks/1e7, ticks%1e7*100).UTC().Format("2006-01-02T15:04:05.0000000Z "))
		}
		raw.WriteString(line)
	}
	return raw.String()
}

func TestTheFormatPageIsEnoughToReadASnapshot(t *testing.T) {
	t.Parallel()
	fresh, noise := filepath.Join(t.TempDir(), "s"), make([]byte, 1<<20+5)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	if err := snapshot.Write(t.Context(), fresh, testenv.Source{
		"p/noise": {Data: noise}, "p/log": {Data: bytes.Repeat([]byte("a line\n"), 400_000)}, "p/empty": {}, "p/empty2": {},
		"p/step1": {Data: stepLog(1, 20_000)}, "p/step2": {Data: stepLog(2, 40_000)},
		"p/pages/0": {Data: []byte("{}"), More: true}, "p/gone": {Failure: &providers.Error{Kind: providers.NotFound}},
	}, &manifest.Manifest{}); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{formatOne, formatOneAlike, formatTwo, fresh} {
		held, opened := readByTheBook(dir), must(snapshot.Open(dir, snapshot.Options{}))
		for entry, err := range opened.List(t.Context(), "") {
			want := documented{final: must(entry, err).Final, more: entry.More, lines: entry.Lines, fetchedAtMs: entry.FetchedAt.UnixMilli()}
			if body, err := opened.Open(t.Context(), entry.Key); err != nil {
				want.failure = string(providers.AsError(err).Kind)
			} else {
				want.body = string(must(io.ReadAll(providers.NewReader(body))))
			}
			if held[string(entry.Key)] != want {
				t.Errorf("the two readers differ on %s", entry.Key)
			}
			delete(held, string(entry.Key))
		}
		if err := opened.Close(); err != nil || len(held) > 0 {
			t.Errorf("%d keys were not listed: %v", len(held), err)
		}
	}
}

func TestTheFormatPageListsEveryKeyPattern(t *testing.T) {
	page := string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "format.md"))))
	for _, prefix := range slices.Backward(regexp.MustCompile("(?m)^\\| `(<\\w+>)` \\| `([^`]+)` \\|").FindAllStringSubmatch(page, -1)) {
		page = strings.ReplaceAll(page, prefix[1], prefix[2])
	}
	for _, class := range slices.Concat(azdo.Classes(), helix.Classes()) {
		if !strings.Contains(page, "\n| `"+class.Pattern+"` |") {
			t.Errorf("docs/format.md lacks %s", class.Pattern)
		}
	}
}

func TestFormatTwoStillOpens(t *testing.T) {
	t.Parallel()
	report := must(snapshot.Validate(t.Context(), formatTwo, snapshot.Options{}))
	if !report.Valid || report.ID != "156bd3d15870ccd579fd32bf870a9a30d5065db529740f9267c4b95089b05f97" || report.Keys != 52 {
		t.Fatalf("got %+v", report)
	}
	opened := must(snapshot.Open(formatTwo, snapshot.Options{}))
	defer opened.Close()
	if attempts := must(opened.ReadManifest()).Attempts; len(attempts) != 57 {
		t.Errorf("it has %d attempts", len(attempts))
	}
	if place, _, err := opened.Place("azdo/acme/web/builds/43"); err != nil || place.Pack != 1 {
		t.Errorf("the last build lies at %v: %v", place, err)
	}
}

func TestFormatOneStillOpens(t *testing.T) {
	t.Parallel()
	report := must(snapshot.Validate(t.Context(), formatOne, snapshot.Options{}))
	if !report.Valid || report.ID != "b1c434951141f6b53a80c678da48555c39a9967fb6f17978a308f39030f424ce" || report.Keys != 21 {
		t.Fatalf("got %+v", report)
	}
	opened := must(snapshot.Open(formatOne, snapshot.Options{}))
	defer opened.Close()
	reader := azdo.Reader{Source: opened, BuildRef: azdo.BuildRef{Project: azdo.Project{Org: "Acme", Name: "web"}, ID: 42}}
	if build := must(reader.Build(t.Context())); build.Result != "failed" || opened.Header().Holdings.Builds[0].BuildID != 42 {
		t.Errorf("the build is %+v", build)
	}
	log := must(reader.Log(t.Context(), 5))
	defer log.Close()
	if tail := must(io.ReadAll(must(providers.Tail(log, 35)))); log.Entry().Lines != 30035 || len(tail) != 4179 || !bytes.Contains(tail, []byte("error CS")) {
		t.Errorf("the log has %d lines and ends in %s", log.Entry().Lines, tail)
	}
	_, err := reader.Artifacts(t.Context())
	if failure := providers.AsError(err); failure == nil || failure.HTTPStatus != 404 || !failure.Replayed || failure.Source != "snapshot" || failure.RecordedAt.Year() != 2026 {
		t.Errorf("the artifact list gave %+v", failure)
	}
	if _, err := reader.Log(t.Context(), 14); !providers.IsKind(err, providers.NotInSnapshot) {
		t.Errorf("a log that was not collected gave %v", err)
	}
}
