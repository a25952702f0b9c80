package repoindex

import (
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/text/logtext"
)

const (
	linesBefore, linesAfter = 3, 8
	// maxSnippetChars is the size of a chunk, and maxLineChars leaves room in it for a long line's neighbours.
	maxSnippetChars = chunkBytes
	maxLineChars    = 300
	ellipsis        = "…"
)

// Snippet is some lines of a file, fit to be shown. An ellipsis marks where a long line was cut.
type Snippet struct {
	// Line is the best one, from 1. It is 0, as are First and Last, in an empty file.
	Line, First, Last int
	Text              string
}

// snippet shows the best line of a chunk with its neighbours, which are mostly those after it: a key comes before its value.
func (r ranking) snippet(lines []string, c chunk) Snippet {
	if len(lines) == 0 {
		return Snippet{}
	}
	// The file may have been shortened since it was indexed.
	from := min(int(c.first), len(lines)-1)
	best := from + r.bestLine(lines[from:min(max(int(c.end), from+1), len(lines))])
	s := Snippet{Line: best + 1, First: best + 1, Last: best + 1, Text: r.shown(lines[best])}
	fits := func(line string) bool { return utf8.RuneCountInString(s.Text+line) < maxSnippetChars }
	for distance := 1; distance <= linesAfter; distance++ {
		if s.Last < len(lines) {
			if line := r.shown(lines[s.Last]); fits(line) {
				s.Last, s.Text = s.Last+1, s.Text+"\n"+line
			}
		}
		if s.First > 1 && distance <= linesBefore {
			if line := r.shown(lines[s.First-2]); fits(line) {
				s.First, s.Text = s.First-1, line+"\n"+s.Text
			}
		}
	}
	return s
}

// bestLine returns the line whose terms weigh most, counting at half those that only its snippet would have.
func (r ranking) bestLine(lines []string) (best int) {
	numbers := make([][]int, len(lines))
	for i, line := range lines {
		r.each(line, func(number, _ int) { numbers[i] = append(numbers[i], number) })
	}
	var most points
	for i := range lines {
		if len(numbers[i]) == 0 {
			continue
		}
		var sum points
		shown := map[int]bool{}
		for _, near := range numbers[max(i-linesBefore, 0):min(i+linesAfter+1, len(lines))] {
			for _, number := range near {
				shown[number] = true
			}
		}
		for number := range shown {
			sum += pointsOf(r.weights[number])
		}
		for _, number := range numbers[i] {
			sum += pointsOf(r.weights[number])
		}
		if sum > most {
			best, most = i, sum
		}
	}
	return best
}

// shown cleans a line, and cuts a long one around its weightiest term.
func (r ranking) shown(line string) string {
	if line = logtext.Clean(line); utf8.RuneCountInString(line) <= maxLineChars {
		return line
	}
	start, most := 0, 0.0
	r.each(line, func(number, at int) {
		if r.weights[number] > most {
			start, most = max(at-maxLineChars/4, 0), r.weights[number]
		}
	})
	if start > 0 {
		line = ellipsis + strings.ToValidUTF8(line[start:], "")
	}
	return logtext.Shorten(line, maxLineChars-1, ellipsis)
}
