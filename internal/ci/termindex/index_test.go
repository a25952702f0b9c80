package termindex

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/hlx/hlx/internal/ci/search"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/snapshot"
)

const stamp = "2026-01-02T03:04:05.6789012Z "

var (
	known = all.At(all.Sites{})
	// eager indexes any pack, in many segments.
	eager = Deriver{Providers: known, minBytes: 1, maxSegmentBytes: 20 << 10, groupBytes: 1}

	words = []string{
		"error", "ERROR", "Err", "or", "of", "memory", "a", " ", " ", " ", " ", "\t", ".", "[", "CS", "ab", "0103", "404", "12Z", "T",
		"k", "K", "\u212a", "task", "ta\u017f\u212a", "s", "\u017f", "i", "I", "İ", "ı", "σ", "Σ", "ς", "É", "é", "ß", "ẞ", "失败", "ⱥ", "Ⱥ",
		"\r", "\x1b[31m", "\x1b[0m", "\x1b]0;error\a", "\x1b", "\ufeff", "\ufffd", "\xff", "\xc3", "\xa9", "\x00", stamp,
	}
	// shapes are regular expressions around two literals.
	shapes = []string{
		`%s.*%s`, `%s|%s`, `^%s%s`, `(%s)?%s$`, `\b%s\b|(%s)+`, `(?-i)%s\s*%s`, `(%s|\d)%s`, `(%s){0,2}(%s){2}`, `.*%s[^x]?%s`, `%s\n?%s`,
		`(?:%s|)%s`, `[kK]?%s(?:or|%s)`, `\d+Z %s|%s\n`,
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func randomLog(random *rand.Rand, lines int) (log string) {
	for range lines {
		log += []string{stamp, stamp, "", "\ufeff" + stamp}[random.IntN(4)]
		for range random.IntN(16) {
			log += words[random.IntN(len(words))]
		}
		log += []string{"\n", "\r\n"}[random.IntN(2)]
	}
	return log[:len(log)-random.IntN(2)]
}

// randomLiteral is cut from a line as it is shown, so that it mostly has a match, and then changes its case.
func randomLiteral(random *rand.Rand, logs []string) string {
	lines := strings.Split(logs[random.IntN(len(logs))], "\n")
	line := []rune(string(new(logtext.Stripper).Append(nil, []byte(lines[random.IntN(len(lines))]), true)))
	end := len(line) - random.IntN(min(len(line), 8)+1)
	literal := line[max(0, end-2-random.IntN(16)):end]
	for i := range literal {
		for range random.IntN(3) {
			literal[i] = unicode.SimpleFold(literal[i])
		}
	}
	return string(literal)
}

func randomPattern(random *rand.Rand, logs []string) (string, *logtext.Pattern) {
	for {
		text, isRegex := randomLiteral(random, logs), random.IntN(3) == 0
		if isRegex {
			cut := len(string([]rune(text)[:random.IntN(len([]rune(text))+1)]))
			text = fmt.Sprintf(shapes[random.IntN(len(shapes))], regexp.QuoteMeta(text[:cut]), regexp.QuoteMeta(text[cut:]))
		}
		if pattern, err := search.Compile(text, isRegex); err == nil {
			return text, pattern
		}
	}
}

func evidenceOf(logs ...string) testenv.Source {
	evidence := testenv.Source{}
	for i, log := range logs {
		evidence.Put(azdo.ClassLog.Of(providers.Resource{Org: "o", Project: "p", BuildID: int64(1 + i/50), LogID: int64(i)}), log)
	}
	return evidence
}

func exported(t testing.TB, w snapshot.Writer, logs ...string) *snapshot.Snapshot {
	t.Helper()
	path := filepath.Join(t.TempDir(), "snapshot")
	if err := w.Write(t.Context(), path, evidenceOf(logs...), &manifest.Manifest{}); err != nil {
		t.Fatal(err)
	}
	snap := must(snapshot.Open(path, snapshot.Options{}))
	t.Cleanup(func() { snap.Close() })
	return snap
}

func indexed(t testing.TB, logs ...string) *snapshot.Snapshot {
	return exported(t, snapshot.Writer{Derivers: []snapshot.Deriver{eager}}, logs...)
}

// answer spells out a search's totals and one of its pages.
func answer(t testing.TB, snap *snapshot.Snapshot, index logtext.Index, pattern *logtext.Pattern, offset int64) string {
	request := search.Request{Providers: known, Evidence: providers.Evidence{Held: snap, Catalog: snap}, Index: index, Pattern: pattern}
	result := must(search.Run(t.Context(), request))
	text := fmt.Sprintf("%d matches in %+v, gaps %v, %x", result.Matches, result.Searched, result.Gaps, result.Fingerprint())
	for _, match := range must(result.Page(t.Context(), offset, 5, 0)) {
		text += fmt.Sprintf("\n%s:%d: %q", match.Log, match.Line, match.Text)
	}
	return text
}

// ruledOut counts the logs that a literal is not looked for in.
func ruledOut(t testing.TB, snap *snapshot.Snapshot, literal string) (count int) {
	isRuledOut := Of(snap)(t.Context(), must(search.Compile(literal, false)))
	for _, entry := range must(providers.All(snap.List(t.Context(), ""))) {
		if isRuledOut(entry.Digest, 0, entry.Size) {
			count++
		}
	}
	return count
}

func TestAnswersAreTheSameWithAndWithoutTheIndex(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var logs []string
	for range 30 {
		logs = append(logs, randomLog(random, 1+random.IntN(8)))
	}
	logs = append(logs, logs[0], "", "\xff\xfee\x00r\x00r\x00o\x00r\x00")
	grouping := eager
	grouping.groupBytes = 400
	snap, helped := exported(t, snapshot.Writer{Derivers: []snapshot.Deriver{grouping}}, logs...), 0
	if err := eager.Check(t.Context(), snap); err != nil {
		t.Fatal(err)
	}
	const rounds = 1000
	for range rounds {
		text, pattern := randomPattern(random, logs)
		offset := random.Int64N(3)
		if with, without := answer(t, snap, Of(snap), pattern, offset), answer(t, snap, nil, pattern, offset); with != without {
			t.Fatalf("%q gives %s\nand without the index %s", text, with, without)
		}
		helped += min(1, len(queryOf(pattern).clauses))
	}
	if helped < rounds/3 {
		t.Errorf("only %d patterns had a term", helped)
	}
}

func TestLinesThatSpanFrames(t *testing.T) {
	t.Parallel()
	const frame = 1 << 20
	filler := strings.Repeat(stamp+strings.Repeat("- ", 200)+"\n", 3000)
	dashes := func(n int) string { return strings.Repeat("-", n) }
	snap := indexed(t,
		"first\n"+filler+"second\n"+filler+"third",
		dashes(frame-4)+"straddled\n"+filler,
		dashes(frame-6)+"colo\x1b[31mured\n",
		dashes(frame-3)+"ta\u017f\u212a\n",
		"short\n"+filler+dashes(maxPieceBytes)+"enormous\n"+filler,
	)
	for _, word := range []string{"first", "second", "third", "straddled", "coloured", "task", "short", "enormous"} {
		pattern := must(search.Compile(word, false))
		with := answer(t, snap, Of(snap), pattern, 0)
		if without := answer(t, snap, nil, pattern, 0); with != without || !strings.HasPrefix(with, "1 matches") {
			t.Errorf("%q gives %s\nand without the index %s", word, with, without)
		}
	}
	if got := ruledOut(t, snap, "absent"); got != 4 {
		t.Errorf("%d logs are ruled out, want all but that with the enormous line", got)
	}
}

func TestEachKindOfTermRulesOut(t *testing.T) {
	t.Parallel()
	snap := indexed(t, "out of memory\n", "memory ran out of it\n", "error CS0103\n", "error CS0104 in NullPointerException\n")
	for literal, want := range map[string]int{
		"MEMORY": 2, "of memory": 3, "cs0103": 3, "pointer": 3, " pointer": 4, "pointer ": 4, "rror cs": 2, "0103": 0, "of": 0,
	} {
		if got := ruledOut(t, snap, literal); got != want {
			t.Errorf("%q rules out %d logs, want %d", literal, got, want)
		}
	}
}

func TestNoiseAndLittleTextAreLeftToBeScanned(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 300<<10)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	snap := indexed(t, "before\n", base64.StdEncoding.EncodeToString(noise), "after\n")
	if files, _ := snap.Derived(kind, version); ruledOut(t, snap, "absent") != 2 || files[0].Bytes > 200 {
		t.Errorf("the noise is in an index of %d bytes", files[0].Bytes)
	}
	small := exported(t, snapshot.Writer{Derivers: []snapshot.Deriver{Deriver{Providers: known}}}, "little\n")
	if files, _ := small.Derived(kind, version); len(files) > 0 {
		t.Error("a few bytes have an index")
	}
}

func TestAVersionIndexesOnlyItsNewPack(t *testing.T) {
	t.Parallel()
	long := randomLog(rand.New(rand.NewPCG(3, 4)), 200)
	w := snapshot.Writer{Derivers: []snapshot.Deriver{eager}, Shared: true}
	w.Previous = exported(t, w, long, "leaves\n")
	next := exported(t, w, long, "arrives\n")
	before, _ := w.Previous.Derived(kind, version)
	after, _ := next.Derived(kind, version)
	if len(after) != 2 || after[0].Derived != before[0].Derived || after[1].Input != next.Packs()[1].SHA256 {
		t.Fatalf("%+v follows %+v", after, before)
	}
	if err := eager.Check(t.Context(), next); err != nil || ruledOut(t, next, "absent") != 2 || ruledOut(t, next, "arrives") != 1 {
		t.Errorf("the two files do not make one index (%v)", err)
	}
}

func TestAVersionIndexesAPackThatHasLostItsFile(t *testing.T) {
	t.Parallel()
	w := snapshot.Writer{Derivers: []snapshot.Deriver{eager}, Shared: true}
	w.Previous = exported(t, w, "stays\n")
	must(0, os.RemoveAll(filepath.Join(w.Previous.Dir(), "derived")))
	if got := ruledOut(t, exported(t, w, "stays\n", "arrives\n"), "absent"); got != 2 {
		t.Errorf("%d logs are ruled out, want both", got)
	}
}

// given is a Deriver that adds a file with a true checksum, whatever it holds.
type given struct {
	Deriver
	file []byte
}

func (g given) Derive(_ context.Context, into *snapshot.Derivation) error {
	return into.Add(manifest.Derived{Kind: kind, Version: version}, func(out io.Writer) error { _, err := out.Write(g.file); return err })
}

func fileOf(snap *snapshot.Snapshot) []byte {
	files, _ := snap.Derived(kind, version)
	return must(io.ReadAll(io.NewSectionReader(files[0], 0, files[0].Bytes)))
}

func TestValidationFindsAnIndexThatCouldHideAMatch(t *testing.T) {
	t.Parallel()
	logs := []string{"one secret\n", "another secret\n"}
	var pieces []piece
	for i, entry := range must(providers.All(indexed(t, logs...).List(t.Context(), ""))) {
		id, _ := idOf(entry.Digest)
		pieces = append(pieces, piece{id, span{0, entry.Size}, uint16(i)})
	}
	for name, forge := range map[string]func(*segment){
		"nothing":            func(*segment) {},
		"a term":             func(s *segment) { delete(s.entries, "SECRET") },
		"a piece of a list":  func(s *segment) { s.entries["SECRET"].groups = []uint16{1} },
		"a piece's size":     func(s *segment) { s.pieces[0].size++ },
		"a piece's group":    func(s *segment) { s.pieces[1].group = 0 },
		"the order of terms": func(s *segment) { s.entries["ONE"].term = "ONE\n\x00AAA" },
	} {
		s := newSegment()
		for i, p := range pieces {
			s.add(p, []byte(logs[i]), 100)
		}
		forge(s)
		var file bytes.Buffer
		must(0, must(newWriter(&file)).segment(s))
		snap := exported(t, snapshot.Writer{Derivers: []snapshot.Deriver{given{file: file.Bytes()}}}, logs...)
		report := must(snapshot.Validate(t.Context(), snap.Dir(), snapshot.Options{Derivers: []snapshot.Deriver{eager}}))
		if report.Valid != (name == "nothing") {
			t.Errorf("with %s forged: %+v", name, report)
		}
	}
}

func TestAFlippedBitChangesNoAnswer(t *testing.T) {
	t.Parallel()
	snap, pattern := indexed(t, "out of memory\n", "error CS0103\n", "memory\n"), must(search.Compile("memory", false))
	want, sound := answer(t, snap, nil, pattern, 0), fileOf(snap)
	path := must(filepath.Glob(filepath.Join(snap.Dir(), "derived", kind+"-*", "*")))[0]
	for at := range sound {
		bit := 8*at + at%8
		damaged := bytes.Clone(sound)
		damaged[bit/8] ^= 1 << (bit % 8)
		must(0, os.WriteFile(path, damaged, 0o600))
		again := must(snapshot.Open(snap.Dir(), snapshot.Options{}))
		if got := answer(t, again, Of(again), pattern, 0); got != want {
			t.Fatalf("bit %d gives %s, want %s", bit, got, want)
		}
		again.Close()
	}
}

// FuzzReader gives the blocks their frames, since a fuzzer would seldom get past the decoder.
func FuzzReader(f *testing.F) {
	onePiece := piece{span: span{0, 9}}.append(nil)
	f.Add(onePiece, []byte("\x00MEMORY\n\x00OF MEM\n\x01UT\n"), []byte{1, 0, 2, 1, 1, 1, 0}, []byte(nil), "out of memory")
	f.Add(onePiece, []byte("\x00\n"), []byte{2, 1, 0}, fileOf(indexed(f, "error CS0103\n")), `cs0103|rro\n`)
	w := must(newWriter(nil))
	f.Fuzz(func(t *testing.T, pieces, terms, postings, rest []byte, text string) {
		var file bytes.Buffer
		w.out.Reset(&file)
		for _, content := range [][]byte{pieces, terms, postings, nil} {
			w.block(content)
		}
		must(0, w.out.Flush())
		for _, data := range [][]byte{file.Bytes(), rest} {
			open := func() *reader { return newReader(t.Context(), bytes.NewReader(data), int64(len(data))) }
			if pattern, err := search.Compile(text, true); err == nil {
				_ = queryOf(pattern).ruleOut(open(), spans{})
			}
			r := open()
			_ = r.eachSegment(func(pieces []piece) error { return new(checker).segment(t.Context(), r, pieces) })
		}
	})
}
