package infra

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	// lastErrors is how many of a log's last errors come before all that the extractor found.
	lastErrors = 3
	// minWidth is the room that a line may always ask for. It may also take a third of the excerpt.
	minWidth = 300
	// traceLines is how much of a stack trace follows its error, before the other errors have their turn.
	traceLines = 6
	// A log without errors is shown by its start and its end.
	headLines, tailLines = 20, 5
)

// Extractor finds the failures in a log.
type Extractor func(ctx context.Context, log io.Reader) (Extracted, error)

// Extracted names lines by their numbers, from 1.
type Extracted struct {
	// Starts has the first line of each failure, and Quotes the lines that show it.
	Starts []int
	Quotes [][]int
	// Context has the other lines that are worth reading, with their text less any timestamp.
	Context []ContextLine
}

// ContextLine is a line of Extracted.Context.
type ContextLine struct {
	Number int
	Text   string
}

// excerpt takes lines of a log, the most telling first, while they fit.
type excerpt struct {
	lines      []string
	severities []severity
	// kept maps a line's index to its text as shown.
	kept        map[int]string
	wordings    map[string]bool
	room, width int

	total, errors, errorsKept, shortened int
}

// excerptOf takes clean text whose lines end in line feeds.
func excerptOf(ctx context.Context, extract Extractor, text string, maxChars int) (*excerpt, error) {
	// A first line of our own stops a log that starts with XML or JSON from being taken for a test report.
	found, err := extract(ctx, io.MultiReader(strings.NewReader("log\n"), strings.NewReader(text)))
	if err != nil {
		return nil, err
	}
	e := &excerpt{
		lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n"), kept: map[int]string{}, wordings: map[string]bool{},
		room: maxChars + 1, width: max(maxChars/3, minWidth), // The last line has no line feed.
	}
	newest := e.findErrors()
	e.keepLast(newest)
	e.keepNumbered(found.Starts...)
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(e.kept))) {
		e.keepTrace(at)
	}
	for _, quote := range found.Quotes {
		e.keepNumbered(quote[:min(len(quote), traceLines)]...)
	}
	if len(e.kept) == 0 {
		e.keepEnds()
	}
	// A program's last words can tell of a failure without sounding like one.
	e.keepNew(e.total - 1)
	for _, level := range []severity{reported, mentioned} {
		for _, at := range newest {
			if e.severities[at] == level && e.keepNew(at) {
				e.keepTrace(at)
			}
		}
	}
	e.keepQuoted(found)
	return e, nil
}

// findErrors returns the indexes of the lines that read as errors, the last first.
func (e *excerpt) findErrors() (newest []int) {
	e.total, e.severities = len(e.lines), make([]severity, len(e.lines))
	for at, line := range slices.Backward(e.lines) {
		for redraw := range strings.SplitSeq(line, "\r") {
			e.severities[at] = max(e.severities[at], severityOf(redraw))
		}
		if e.severities[at] != calm {
			newest = append(newest, at)
		}
	}
	e.errors = len(newest)
	return newest
}

// keepLast keeps the last error whatever the room, and then those before it. The extractor looks for a first cause,
// whereas a service dies of its last.
func (e *excerpt) keepLast(newest []int) {
	var last []int
	for _, at := range newest {
		if e.severities[at] == reported && len(last) < lastErrors {
			last = append(last, at)
		}
	}
	if len(newest) > 0 && e.severities[newest[0]] == mentioned {
		last = slices.Insert(last, min(len(last), 1), newest[0])
	}
	for i, at := range last {
		switch {
		case i == 0:
			e.keep(at, min(e.room-1, 2*e.width))
		case e.lines[at] != e.lines[last[i-1]]:
			e.keep(at, min(max(e.room-1, minWidth/3), e.width))
		}
	}
}

// keepTrace keeps the indented lines that go on from an error.
func (e *excerpt) keepTrace(from int) {
	for at := from + 1; at <= from+traceLines && at < e.total && strings.TrimLeft(e.lines[at], " \t") != e.lines[at]; at++ {
		e.keep(at, e.width)
	}
}

// keepQuoted adds the rest of what the extractor shows of each failure.
func (e *excerpt) keepQuoted(found Extracted) {
	e.keepNumbered(slices.Concat(found.Quotes...)...)
	for _, quoted := range slices.Backward(found.Context) {
		if !isFrame(quoted.Text) {
			e.keepNumbered(quoted.Number)
		}
	}
}

func (e *excerpt) keepEnds() {
	for at := e.total - 1; at >= max(e.total-tailLines, 0); at-- {
		e.keep(at, e.width)
	}
	for at := range min(headLines, e.total) {
		e.keep(at, e.width)
	}
	if len(e.kept) == 0 {
		e.keep(e.total-1, e.room-1)
	}
}

// keepNumbered takes the numbers of lines from the extractor, whose line 1 is ours.
func (e *excerpt) keepNumbered(numbers ...int) {
	for _, number := range numbers {
		if at := number - 2; at >= 0 && at < e.total {
			e.keepNew(at)
		}
	}
}

// keepNew keeps a line unless one like it is kept.
func (e *excerpt) keepNew(at int) bool {
	return !e.wordings[wording(e.lines[at])] && e.keep(at, e.width)
}

func (e *excerpt) keep(at, width int) bool {
	line := strings.TrimRight(e.lines[at], " \t")
	if _, held := e.kept[at]; held || line == "" {
		return false
	}
	shown := gist(line, width)
	if length(shown) >= e.room {
		return false
	}
	e.kept[at], e.wordings[wording(e.lines[at])] = shown, true
	e.room -= length(shown) + 1
	if shown != line {
		e.shortened++
	}
	if e.severities[at] != calm {
		e.errorsKept++
	}
	return true
}

func (e *excerpt) inOrder() (text string, numbers []int) {
	lines, numbers := []string{}, []int{}
	for _, at := range slices.Sorted(maps.Keys(e.kept)) {
		lines, numbers = append(lines, e.kept[at]), append(numbers, at+1)
	}
	return strings.Join(lines, "\n"), numbers
}
