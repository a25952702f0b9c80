package logtext

import (
	"bytes"
	"unicode/utf8"
)

const (
	clippedBefore = "[clipped]…"
	clippedAfter  = "…[clipped]"
	// shownBytes is enough of a line to show it and to know whether there is more.
	shownBytes = (MaxShownRunes + 1) * utf8.UTFMax
	// leadRunes is how much of a clipped line is shown before the match.
	leadRunes = MaxShownRunes / 4
	// stringBytes is what a string costs besides its text.
	stringBytes = 16
)

// collector turns the lines of a search into matches with their context.
type collector struct {
	query   Query
	scanner *Scanner
	lines   int64
	matches []Match
	open    int // matches[open:] still lack some of the lines after them
	size    int
	recent  []recentLine // a ring of the last ContextLines lines, by line number
}

// recentLine is the start of a line that may become context. It is cleaned only if it does, and only once.
type recentLine struct {
	head  []byte
	shown string
}

func (l *recentLine) show() string {
	if l.shown == "" {
		l.shown = excerpt(l.head, 0, false)
	}
	return l.shown
}

func newCollector(q Query, scanner *Scanner) *collector {
	c := &collector{query: q, scanner: scanner, matches: []Match{}, recent: make([]recentLine, q.ContextLines)}
	scanner.pass, scanner.idle = c.pass, c.full()
	return c
}

func (c *collector) full() bool {
	return len(c.matches) >= c.query.MaxMatches || c.size >= maxResultBytes
}

func (c *collector) wantsContext() bool { return len(c.recent) > 0 && c.open < len(c.matches) }

func (c *collector) slot(lineNumber int64) *recentLine {
	return &c.recent[lineNumber%int64(len(c.recent))]
}

// pass records lines that do not match. Only those that may be context are split off.
func (c *collector) pass(text []byte) {
	for line := range bytes.Lines(text) {
		if !c.wantsContext() {
			break
		}
		c.add(line)
		text = text[len(line):]
	}
	// One line at least is split off, because the last may lack a break to be counted by.
	tail := lastLines(text, max(1, len(c.recent)))
	c.lines += int64(bytes.Count(text[:tail], lineFeed))
	for line := range bytes.Lines(text[tail:]) {
		c.add(line)
	}
}

// add records the next line.
func (c *collector) add(line []byte) {
	c.lines++
	if len(c.recent) == 0 {
		return
	}
	slot, line := c.slot(c.lines), c.scanner.visible(line)
	*slot = recentLine{head: append(slot.head[:0], line[:min(len(line), shownBytes)]...)}
	for i := c.open; i < len(c.matches); i++ {
		c.addContext(&c.matches[i], slot.show())
	}
	if c.wantsContext() && c.lines == c.matches[c.open].LineNumber+int64(len(c.recent)) {
		c.open++
	}
}

// addMatch records the next line as a match.
func (c *collector) addMatch(h Hit) error {
	var at int
	if len(h.Matched) > MaxShownRunes {
		at, _ = h.Span()
	}
	shown := excerpt(h.Matched, at, h.Cut)
	m := Match{LineNumber: c.lines + 1, Line: shown}
	c.size += len(shown)
	if len(c.recent) > 0 {
		for n := max(1, m.LineNumber-int64(len(c.recent))); n < m.LineNumber; n++ {
			c.addContext(&m, c.slot(n).show())
		}
		c.addContext(&m, shown)
	}
	c.add(h.stored)
	c.matches = append(c.matches, m)
	c.scanner.idle = c.full()
	return nil
}

func (c *collector) addContext(m *Match, shown string) {
	m.Context = append(m.Context, shown)
	c.size += len(shown) + stringBytes
}

func (c *collector) result() Result {
	var last int64
	if len(c.matches) > 0 {
		last = c.matches[len(c.matches)-1].LineNumber
	}
	return Result{Matches: c.matches, TotalLines: c.lines, Truncated: c.full() && last < c.lines}
}

// excerpt shows up to MaxShownRunes of text around an offset. midLine says that text does not start its line.
func excerpt(text []byte, at int, midLine bool) string {
	start, end := 0, len(text)
	if len(text) > MaxShownRunes {
		start = skipRunes(text, min(utf8.RuneCount(text[:at])-leadRunes, utf8.RuneCount(text)-MaxShownRunes))
		end = start + skipRunes(text[start:], MaxShownRunes)
	}
	shown := Clean(string(text[start:end]))
	if start > 0 || midLine {
		shown = clippedBefore + shown
	}
	if end < len(text) {
		shown += clippedAfter
	}
	return shown
}

// skipRunes returns the offset after the first n runes of text.
func skipRunes(text []byte, n int) int {
	at := 0
	for ; n > 0 && at < len(text); n-- {
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
	return at
}
