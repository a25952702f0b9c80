package logtext

import (
	"bufio"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

var fragments = []string{
	"\n", "\n", "\r", "\r\n", " ", "\t", "a", "b", "err", "OR", "Error", "k", "\u212a", "ſ", "S", "É", "é", "σ", "ς", "7", "😀",
	"\x1b[31m", "\x1b[0m", "\x1b", "[", "\x1b]0;", "\a", bom, "\xff", "\xc3", "\x00",
}

func randomText(rng *rand.Rand, pieces int) string {
	var text strings.Builder
	for range rng.IntN(pieces) {
		text.WriteString(fragments[rng.IntN(len(fragments))])
	}
	return text.String()
}

func naiveLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"plain\ttext\r\n":                          "plain\ttext\r\n",
		bom + "a\n" + bom + "é":                    "a\né",
		"\x1b[1;31mred\x1b(B\x1b[m\x1b[?25l":       "red",
		"\x1b]8;;http://x\x1b\\link\x1b]8;;\a":     "link",
		"\x1b]0;never closed\nnext\a":              "\\x1b]0;never closed\nnext\\x07",
		"cut\x1b[3":                                `cut\x1b[3`,
		"\x00\b\x7f\u009b\u202e":                   `\x00\x08\x7f\u009b\u202e`,
		"a\xffb\xe2\x82":                           "a\ufffdb\ufffd\ufffd",
		"\x1b[" + strings.Repeat("1", maxSequence): `\x1b[` + strings.Repeat("1", maxSequence),
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCleanToEqualsClean(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 30 {
		text := randomText(rng, 3*blockSize)
		var out strings.Builder
		if err := CleanTo(&out, iotest.HalfReader(strings.NewReader(text))); err != nil {
			t.Fatal(err)
		}
		got := out.String()
		if got != Clean(text) || got != Clean(got) || !utf8.ValidString(got) || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Fatalf("%d bytes were cleaned wrongly", len(text))
		}
	}
}

func TestLinesEqualNaiveSplit(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for range 5000 {
		text, limit := randomText(rng, 40), 1+rng.IntN(30)
		var got, want []string
		linesOf(bufio.NewReaderSize(strings.NewReader(text), 16+rng.IntN(20)), limit)(func(line []byte, err error) bool {
			got = append(got, string(line))
			return err == nil
		})
		for _, line := range naiveLines(text) {
			want = append(want, string(cutBytes([]byte(line), limit)))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRedrawsEndAtEitherBreak(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	for i := range 500 {
		text := randomText(rng, 40)
		source := io.Reader(strings.NewReader(text))
		if i%2 == 0 {
			source = iotest.OneByteReader(source)
		}
		var got []string
		for piece, err := range Redraws(source, 0) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, string(piece))
		}
		if want := naiveLines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", text, got, want)
		}
	}
}

func brokenReader(text string) io.Reader {
	return io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
}

func TestLinesCutsLongLinesAndEndsWithTheError(t *testing.T) {
	var got []string
	var last error
	for line, err := range Lines(brokenReader(strings.Repeat("é", blockSize)+"\nnext\n"), 5) {
		got, last = append(got, string(line)), err
	}
	if !slices.Equal(got, []string{"éé", "next", ""}) || !errors.Is(last, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", got, last)
	}
	if err := CleanTo(io.Discard, brokenReader("a")); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("CleanTo gave %v", err)
	}
}

func TestStripTimestamp(t *testing.T) {
	for line, want := range map[string]string{
		"2026-01-02T03:04:05.6789012Z   indented": "  indented",
		bom + "2026-01-02T03:04:05Z text":         "text",
		"2026-01-02T03:04:05.1Z":                  "",
		bom + "continued":                         "continued",
		"2026-01-02T03:04:05Z.log is missing":     "2026-01-02T03:04:05Z.log is missing",
		"2026-01-02 03:04:05 INFO from the app":   "2026-01-02 03:04:05 INFO from the app",
	} {
		if got := StripTimestamp(line); got != want {
			t.Errorf("StripTimestamp(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestClip(t *testing.T) {
	for limit, want := range []string{"", "é", "é😀", "é😀"} {
		if got, clipped := Clip("é😀", limit); got != want || clipped != (limit < 2) {
			t.Errorf("Clip to %d = %q, %v", limit, got, clipped)
		}
	}
}

func TestIsBinary(t *testing.T) {
	for head, want := range map[string]bool{
		"": false, "PK\x03\x04\x00": true, "\xff\xfea\x00": false, "\xfe\xff\x00a": false,
		strings.Repeat("a", 8191) + "\x00": true, strings.Repeat("a", 8192) + "\x00": false,
	} {
		if IsBinary([]byte(head)) != want {
			t.Errorf("IsBinary of %d bytes, %.8q, is not %v", len(head), head, want)
		}
	}
}

func TestDecode(t *testing.T) {
	for _, text := range []string{"é\n", bom + "é\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if got, err := io.ReadAll(Decode(strings.NewReader(text))); string(got) != "é\n" || err != nil {
			t.Errorf("Decode(%q) = %q, %v", text, got, err)
		}
	}
}
