package logtext

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// hugeLog returns 1 GiB of text, with a 50 MB line in the middle whose end is the only match.
func hugeLog() (open func() io.Reader, size int64) {
	var lines strings.Builder
	for i := 0; lines.Len() < 1<<20; i++ {
		fmt.Fprintf(&lines, "2026-01-02T03:04:05.%07dZ   Compiling /src/libraries/System.Text.Part%d/src/File.cs (net10.0)\r\n", i, i)
	}
	word := strings.Repeat("one long line ", 1<<20/14)
	var parts []string
	for i := range 1024 {
		switch {
		case i == 550:
			parts = append(parts, "error CS1002\n", lines.String())
		case i >= 500 && i < 550:
			parts = append(parts, word)
		default:
			parts = append(parts, lines.String())
		}
	}
	for _, part := range parts {
		size += int64(len(part))
	}
	return func() io.Reader {
		readers := make([]io.Reader, len(parts))
		for i, part := range parts {
			readers[i] = strings.NewReader(part)
		}
		return io.MultiReader(readers...)
	}, size
}

// B/op is all that a search allocates, and so bounds its peak memory.
func BenchmarkSearchHugeLog(b *testing.B) {
	open, size := hugeLog()
	for name, q := range map[string]Query{
		"substring": {Pattern: "error cs", ContextLines: 2, MaxMatches: 100},
		"regex":     {Pattern: `error CS\d+`, Regex: true, ContextLines: 2, MaxMatches: 100},
	} {
		b.Run(name, func(b *testing.B) {
			s := compile(b, q)
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				if result, err := searchFrom(b.Context(), s, open); err != nil || len(result.Matches) != 1 {
					b.Fatalf("%d matches, %v", len(result.Matches), err)
				}
			}
		})
	}
}
