package logtext

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func compile(t testing.TB, q Query) *Searcher {
	t.Helper()
	s, err := Compile(q)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func search(t testing.TB, s *Searcher, text string) Result {
	t.Helper()
	result, err := s.Search(t.Context(), io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func searchFrom(ctx context.Context, s *Searcher, open func() io.Reader) (Result, error) {
	return s.Search(ctx, io.NewSectionReader(nil, 0, 0), func(io.Reader) io.Reader { return open() })
}

var hidden = regexp.MustCompile("\x1b(\\[[0-?]*[ -/]*[@-~]|7|\\][^\a\x1b\r]*\a)|" + bom)

func naiveSearch(q Query, text string) Result {
	if !q.Regex {
		q.Pattern = regexp.QuoteMeta(q.Pattern)
	}
	pattern := regexp.MustCompile("(?i)" + q.Pattern)
	lines := naiveLines(text)
	shown := make([]string, len(lines))
	for i := range lines {
		lines[i] = hidden.ReplaceAllString(lines[i], "")
		shown[i] = Clean(lines[i])
	}
	result := Result{Matches: []Match{}, TotalLines: int64(len(lines))}
	for i, line := range lines {
		if result.Truncated = len(result.Matches) == q.MaxMatches; result.Truncated {
			break
		}
		if pattern.MatchString(line) {
			m := Match{LineNumber: int64(i + 1), Line: shown[i]}
			if q.ContextLines > 0 {
				m.Context = shown[max(0, i-q.ContextLines):min(len(lines), i+q.ContextLines+1)]
			}
			result.Matches = append(result.Matches, m)
		}
	}
	return result
}

func TestSearchEqualsNaiveSearch(t *testing.T) {
	substrings := []string{"error", "a", "K", "s", "é", "Σ", "a b", "[", "😀", "a\nb", "31m"}
	regexes := []string{`^a`, `b$`, `^$`, `err(or)?\b`, `a.*k`, `ab|ks|é7`, `(?-i:OR)`, `\d{2,}`, `(err)*a`, `[^a]s+`, `\x{FFFD}`, `a|`}
	rng := rand.New(rand.NewPCG(3, 0))
	for range 10_000 {
		q := Query{Pattern: substrings[rng.IntN(len(substrings))], ContextLines: rng.IntN(4), MaxMatches: 1 + rng.IntN(8)}
		if q.Regex = rng.IntN(2) == 0; q.Regex {
			q.Pattern = regexes[rng.IntN(len(regexes))]
		}
		s, text := compile(t, q), randomText(rng, 120)
		s.blockSize, s.maxLine = 2+rng.Int64N(100), 2+rng.Int64N(100)
		if got, want := search(t, s, text), naiveSearch(q, text); !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v in blocks of %d on %q:\n got %#v\nwant %#v", q, s.blockSize, text, got, want)
		}
	}
}

func TestLongLinesAreClippedAroundTheMatch(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 0))
	for range 120 {
		before, after := rng.IntN(1<<rng.IntN(17)), rng.IntN(1<<rng.IntN(17))
		line := strings.Repeat("ſ", before) + "Nee\x1b[0mdle" + strings.Repeat("😀", after)
		s := compile(t, Query{Pattern: "needle", Regex: rng.IntN(2) == 0, ContextLines: 1, MaxMatches: 5})
		s.blockSize, s.maxLine = 1000+rng.Int64N(blockSize), 1000+rng.Int64N(blockSize)
		result := search(t, s, strings.Repeat("x", 70_000)+"\r\n"+line+"\r\nlast")
		if len(result.Matches) != 1 || result.TotalLines != 3 {
			t.Fatalf("%d before, %d after: %d matches in %d lines", before, after, len(result.Matches), result.TotalLines)
		}
		m := result.Matches[0]
		text, cutBefore := strings.CutPrefix(m.Line, clippedBefore)
		text, cutAfter := strings.CutSuffix(text, clippedAfter)
		if !strings.Contains(text, "Needle") || utf8.RuneCountInString(text) != min(MaxShownRunes, before+after+6) ||
			cutBefore != (strings.Count(text, "ſ") < before) || cutAfter != (strings.Count(text, "😀") < after) {
			t.Fatalf("%d before, %d after: shown as %q", before, after, m.Line)
		}
		if want := []string{strings.Repeat("x", MaxShownRunes) + clippedAfter, m.Line, "last"}; !reflect.DeepEqual(m.Context, want) {
			t.Fatalf("context is %q", m.Context)
		}
	}
}

func TestRegexIsExactAcrossALongLine(t *testing.T) {
	line := "start" + strings.Repeat("x", maxHeldLine+blockSize) + "end"
	for pattern, want := range map[string]int{`^start.*end$`: 1, `^x`: 0, `x$`: 0, `\bx`: 0} {
		if got := search(t, compile(t, Query{Pattern: pattern, Regex: true, MaxMatches: 1}), line); len(got.Matches) != want {
			t.Errorf("%s matched %d times", pattern, len(got.Matches))
		}
	}
}

func TestPatternWithEscapeSearchesRawText(t *testing.T) {
	for _, q := range []Query{{Pattern: "\x1b[31m", MaxMatches: 9}, {Pattern: `\x1b\[31m`, Regex: true, MaxMatches: 9}} {
		if got := search(t, compile(t, q), "plain\n\x1b[31mred").Matches; len(got) != 1 || got[0].Line != "red" {
			t.Errorf("%q found %v", q.Pattern, got)
		}
	}
}

func TestWithMaxMatchesLeavesTheOriginal(t *testing.T) {
	s := compile(t, Query{Pattern: "a", MaxMatches: 3})
	for want, s := range []*Searcher{s.WithMaxMatches(0), s.WithMaxMatches(1), s.WithMaxMatches(2), s} {
		if got := search(t, s, "a\na\na\n"); len(got.Matches) != want || got.Truncated != (want < 3) || got.TotalLines != 3 {
			t.Errorf("cap %d gave %+v", want, got)
		}
	}
}

func TestHugeResultsEndEarlyAsTruncated(t *testing.T) {
	s := compile(t, Query{Pattern: "a", ContextLines: MaxContextLines, MaxMatches: MaxMatchLimit})
	got := search(t, s, strings.Repeat(strings.Repeat("a", 1000)+"\n", 1000))
	if !got.Truncated || len(got.Matches) == 1000 || got.TotalLines != 1000 {
		t.Errorf("%d matches in %d lines, truncated %v", len(got.Matches), got.TotalLines, got.Truncated)
	}
}

func TestBadQueries(t *testing.T) {
	for q, want := range map[Query]string{
		{Pattern: " \t", MaxMatches: 1}:                      "blank",
		{Pattern: "\xff", MaxMatches: 1}:                     "UTF-8",
		{Pattern: strings.Repeat("a", 5000), MaxMatches: 1}:  "at most 4096",
		{Pattern: "a", ContextLines: -1, MaxMatches: 1}:      "contextLines is -1",
		{Pattern: "a", ContextLines: 1 << 30, MaxMatches: 1}: "0 to 500",
		{Pattern: "a"}:                                 "maxMatches is 0",
		{Pattern: "a", MaxMatches: 1 << 30}:            "1 to 100000",
		{Pattern: "(?=a)", Regex: true, MaxMatches: 1}: "RE2",
	} {
		if _, err := Compile(q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// endlessLine cancels its search at the first read.
type endlessLine struct{ cancel func() }

func (e endlessLine) Read(p []byte) (int, error) {
	e.cancel()
	clear(p)
	return len(p), nil
}

func TestSearchReturnsErrorsNotPartialResults(t *testing.T) {
	for _, regex := range []bool{false, true} {
		s := compile(t, Query{Pattern: "a", Regex: regex, MaxMatches: 1})
		if _, err := searchFrom(t.Context(), s, func() io.Reader { return brokenReader("a\nb") }); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a failed read gave %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := searchFrom(ctx, s, func() io.Reader { return endlessLine{cancel} }); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelling gave %v", err)
		}
	}
}
