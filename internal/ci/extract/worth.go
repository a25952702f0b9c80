package extract

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

const (
	// maxQuotedRunes bounds a quoted line.
	maxQuotedRunes = 1200
	maxContext     = 120
	maxQuote       = 60
	// minWorth is what a line must be worth to be shown. The first line of a sure failure is worth 1.
	minWorth = 0.08
)

// lineWorths holds the lines that may be quoted, by their order.
type lineWorths map[int]QuotedLine

// appraise values lines by the findings and step endings that they belong to or are near. Each further finding of a
// kind is worth less, and its surroundings much less, so that one flood does not crowd out everything else.
func (p *findingPool) appraise() lineWorths {
	worths := lineWorths{}
	byParser, byWording := map[string]int{}, map[string]int{}
	for _, f := range p.list {
		rank, echoes := byParser[f.parser], 0
		if rank >= MaxSignals || f.score < minWorth {
			continue
		}
		if f.guessed {
			key := wording(f.message)
			echoes = byWording[key]
			byWording[key]++
		}
		if echoes == 0 {
			byParser[f.parser]++
		}
		if echoes < MaxSignals {
			f.appraise(worths, f.score/(1+0.1*float64(rank)+0.15*float64(echoes)), 1/(1+0.05*float64(rank)+0.3*float64(echoes)))
		}
	}
	for i, ending := range p.endings {
		worth := 0.55 / (1 + 0.15*float64(i))
		worths.raise(&p.jobName, worth)
		ending.appraise(worths, worth)
	}
	return worths
}

// wording is the plain words of a message, which are the same when one complaint is made of many files or tests.
func wording(message string) string {
	var words strings.Builder
	for word := range strings.FieldsSeq(message[:min(len(message), 300)]) {
		if !strings.ContainsAny(strings.TrimRight(word, "."), `/\._0123456789'"`) {
			words.WriteString(word)
		}
	}
	return words.String()
}

func (e stepEnding) appraise(worths lineWorths, worth float64) {
	if title := &e.step.title; title.text != "" {
		worths[title.order] = QuotedLine{Number: title.number, Text: title.quoted, order: title.order, worth: worth * 1.2}
	}
	for i, l := range slices.Backward(e.lines) {
		worths.raiseNearby(e.lines, i, worth)
		switch {
		case l.body == "" || isEpilogue(l.body):
		case isMonotonous(e.lines, i):
			worth *= 0.99
		default:
			worth *= 0.965
		}
	}
}

// appraise values the finding's first line at score, and its other lines at up to a share of that.
func (f *logFinding) appraise(worths lineWorths, score, share float64) {
	// The earlier exceptions of a chain are valued as findings of their own.
	for i := f.head - f.before; i < f.head && f.parser != chainParserName; i++ {
		worths.raise(&f.lines[i], score)
	}
	worths.raise(&f.lines[f.head], score)
	end, worth := f.head+f.length, score*share
	for i := f.head + 1; i <= end; i++ {
		l := &f.lines[i]
		if l.body != "" {
			worth *= 0.96
		}
		switch {
		case l.alarm >= 0.5 || l.body == f.message || startsWithAny(l.body, "E  ", "> "):
			worths.raise(l, max(worth, score*0.85))
		case isLibraryFrame(l.body), f.parser == pytestParser.name && l.indent() > 0: // pytest lists the whole test.
			worths.raise(l, worth*0.6)
		default:
			worths.raise(l, worth)
		}
	}
	for i := end + 1; i < len(f.lines); i++ {
		worth = min(worth, score*share*0.7) * 0.92
		worths.raiseNearby(f.lines, i, worth)
	}
	// A bare verdict follows its reasons, whereas a parser knows where its tool's account starts.
	worth, fade := score*share*0.6, 0.82
	if f.parser == rankerName {
		fade = 0.9
	}
	for i := f.head - f.before - 1; i >= 0; i-- {
		worths.raiseNearby(f.lines, i, worth)
		worth *= fade
	}
	for i := range f.repeats {
		worths.raise(&f.repeats[i], score*0.85*math.Pow(0.96, float64(i)))
	}
}

// raiseNearby values a line that has only its place to commend it.
func (w lineWorths) raiseNearby(lines []logLine, at int, worth float64) {
	if worth < minWorth || worth <= w[lines[at].order].worth {
		return
	}
	if isMonotonous(lines, at) || isLibraryFrame(lines[at].body) {
		worth *= 0.35
	}
	w.raise(&lines[at], worth)
}

// isMonotonous recognises a calm line amid others that start with the same word, as progress of any wording does.
func isMonotonous(lines []logLine, at int) bool {
	if at == 0 || at == len(lines)-1 || lines[at].alarm > 0 {
		return false
	}
	word, _, _ := strings.Cut(lines[at].body, " ")
	return len(word) >= 4 && isLetter(word[0]) && strings.HasPrefix(lines[at-1].body, word) && strings.HasPrefix(lines[at+1].body, word)
}

func (w lineWorths) raise(l *logLine, worth float64) {
	if l.body == "" || worth < minWorth {
		return
	}
	if old := w[l.order].worth; worth > old {
		if isRoutine(l.body) && !startsWithAny(l.body, "$ ", "+ ", "++ ") || l.marker == markerNone && isEpilogue(l.body) {
			worth *= 0.14
		}
		w[l.order] = QuotedLine{Number: l.number, Text: l.quoted, order: l.order, worth: max(old, worth)}
	}
}

// take removes and returns those of the lines that no earlier signal has taken.
func (w lineWorths) take(groups ...[]logLine) []QuotedLine {
	var quote []QuotedLine
	for _, lines := range groups {
		for i := range lines {
			if q, ok := w[lines[i].order]; ok {
				quote = append(quote, q)
				delete(w, q.order)
			}
		}
	}
	return bestLines(quote, maxQuote)
}

func (w lineWorths) rest() []QuotedLine {
	lines := slices.DeleteFunc(slices.Collect(maps.Values(w)), func(q QuotedLine) bool { return q.worth < minWorth })
	return bestLines(lines, maxContext)
}

// bestLines returns the lines that are worth most, in the log's order and safe to show.
func bestLines(lines []QuotedLine, limit int) []QuotedLine {
	slices.SortFunc(lines, func(a, b QuotedLine) int { return cmp.Or(cmp.Compare(b.worth, a.worth), a.order-b.order) })
	lines = lines[:min(len(lines), limit)]
	slices.SortFunc(lines, func(a, b QuotedLine) int { return a.order - b.order })
	for i := range lines {
		lines[i].Text = strings.Clone(bounded(lines[i].Text, maxQuotedRunes))
	}
	return lines
}
