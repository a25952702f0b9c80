package search

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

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
	words = []string{
		"error", "ERROR", "Err", "or", " ", " ", "k", "K", "\u212a", "s", "\u017f", "σ", "Σ", "ς", "É", "é", "ß", "ẞ", "404", "12Z", "\t", ".", "[",
		"\r", "\x1b[31m", "\x1b[0m", "\x1b]0;error\a", "\x1b", "\ufeff", "\ufffd", "\xff", "\xc3", "\xa9", stamp,
	}
	regexes = []string{
		`^error`, `error$`, `^$`, `\berr(or)?\b`, `(?-i)ERROR`, `k+s`, `\d+Z e`, `^2026.*σ`, `.`, `é|ß|404`, `\s\S`, `[^a-z]or`, `^.{3}$`,
		`(err|σ)\pL`, `\B`, `\x{fffd}k`, `\Aor|k\z`, `z ?k`, `(?s).*s`, `[^\x00-\x{10ffff}]`, `\x1b`,
	}
	leadingStamps = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z )+`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func randomWords(random *rand.Rand, most int) (text string) {
	for range random.IntN(most + 1) {
		text += words[random.IntN(len(words))]
	}
	return text
}

func randomLog(random *rand.Rand, lines int) []byte {
	var log []byte
	for range lines {
		log = append(log, []string{stamp, stamp, "", "\ufeff" + stamp}[random.IntN(4)]...)
		log = append(append(log, randomWords(random, 9)...), []string{"\n", "\r\n"}[random.IntN(2)]...)
	}
	return log[:len(log)-random.IntN(2)]
}

// randomPattern also returns a plain way to match it.
func randomPattern(random *rand.Rand) (*logtext.Pattern, *regexp.Regexp) {
	for {
		text, isRegex := randomWords(random, 3), random.IntN(3) == 0
		plain := regexp.QuoteMeta(text)
		if isRegex {
			text = regexes[random.IntN(len(regexes))]
			plain = text
		}
		if pattern, err := Compile(text, isRegex); err == nil {
			return pattern, regexp.MustCompile("(?i)" + plain)
		}
	}
}

func naive(log []byte, regex *regexp.Regexp) (numbers []int64) {
	var number int64
	for line := range bytes.Lines(log) {
		line = new(logtext.Stripper).Append(nil, bytes.TrimRight(line, "\r\n"), true)
		if number++; regex.Match(line) || regex.Match(leadingStamps.ReplaceAll(line, nil)) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func TestScanAgreesWithNaiveSearchHoweverTextIsCut(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		log := randomLog(random, 12)
		pattern, plain := randomPattern(random)
		s := logtext.NewScanner(pattern)
		s.MaxLine = []int64{1, 40, s.MaxLine, s.MaxLine}[random.IntN(4)]
		piece := providers.Piece{FirstLine: 1, Scan: func(_ bool, visit func([]byte) error) error {
			for chunk := range slices.Chunk(log, 1+random.IntN(300)) {
				if err := visit(chunk); err != nil {
					return err
				}
			}
			return nil
		}}
		var got []int64
		body := must(testenv.Source{"log": {Data: log}}.Open(t.Context(), "log"))
		err := s.Scan(t.Context(), textOf(body, piece, false), func(h logtext.Hit) error { got = append(got, h.Line); return nil })
		if want := naive(log, plain); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q in %q: lines %v (%v), want %v", plain, log, got, err, want)
		}
	}
}

func logRef(build, log int64) providers.Ref {
	return azdo.ClassLog.Of(providers.Resource{Org: "o", Project: "p", BuildID: build, LogID: log})
}

func exported(t *testing.T, evidence testenv.Source) *snapshot.Snapshot {
	t.Helper()
	path := filepath.Join(t.TempDir(), "snapshot")
	if err := snapshot.Write(t.Context(), path, evidence, &manifest.Manifest{}); err != nil {
		t.Fatal(err)
	}
	snap := must(snapshot.Open(path, snapshot.Options{}))
	t.Cleanup(func() { snap.Close() })
	return snap
}

func TestStoredLogsAgreeWithNaiveSearch(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	first := randomLog(random, 300)
	// The second has the first for a dictionary, and the third shares its body.
	logs := [][]byte{first, append(randomLog(random, 20), first...), first, nil, []byte(strings.Repeat(stamp+"k\n", 50) + stamp)}
	evidence := testenv.Source{}
	for id, log := range logs {
		evidence.Put(logRef(1, int64(id)), string(log))
	}
	snap := exported(t, evidence)
	for range 150 {
		pattern, plain := randomPattern(random)
		var got, want []string
		for id, log := range logs {
			for _, line := range naive(log, plain) {
				want = append(want, fmt.Sprint(id, line))
			}
		}
		result := must(Run(t.Context(), requestOf(snap, pattern)))
		for _, match := range must(result.Page(t.Context(), 0, 1e6, 0)) {
			got = append(got, fmt.Sprint(match.IDs.LogID, match.Line))
		}
		if !slices.Equal(got, want) || result.Matches != int64(len(want)) {
			t.Fatalf("%q: counted %d and listed %v, want %v", plain, result.Matches, got, want)
		}
	}
}

func requestOf(snap *snapshot.Snapshot, pattern *logtext.Pattern) Request {
	return Request{Providers: all.At(all.Sites{}), Evidence: providers.Evidence{Held: snap, Catalog: snap}, Pattern: pattern}
}

func TestLinesOfAnyLength(t *testing.T) {
	t.Parallel()
	evidence := testenv.Source{}
	evidence.Put(logRef(1, 1), strings.Repeat(stamp+"filler\r\n", 60_000)+
		stamp+strings.Repeat("x", 1_300_000)+" a nee\x1b[1mdle "+strings.Repeat("y", 900_000)+"\r\n"+
		strings.Repeat("é", 300)+"needle"+strings.Repeat("é", 300)+"\n"+stamp+"needle")
	snap := exported(t, evidence)
	result := must(Run(t.Context(), requestOf(snap, must(Compile("NEEDLE", false)))))
	page := must(result.Page(t.Context(), 0, 10, 0))
	for i, want := range []string{`^\.\.\.x+ a needle y+\.\.\.$`, `^\.\.\.é+needleé+\.\.\.$`, `^needle$`} {
		if got := page[i]; got.Line != int64(60_001+i) || !regexp.MustCompile(want).MatchString(got.Text) || len(got.Text) > excerptBytes+6 {
			t.Errorf("line %d is %q, want %s", got.Line, got.Text, want)
		}
	}
}

func TestTimestampsAreReadOnlyForPatternsThatCanStartInOne(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"timeout": false, "error CS0103": false, "404 not found": false, `^##\[error\]`: false, `\d+ failed`: false,
		"404": true, " error": true, "z error": true, `.*error`: true, `x?`: true, `T03:`: true,
	} {
		if got := must(Compile(text, true)).NeedsTimestamps(); got != want {
			t.Errorf("%q needs timestamps: %t", text, got)
		}
	}
}
