package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

// minFileBytes is the least room in which a file's first signal says something.
const minFileBytes = 400

// Text writes the extraction in at most maxBytes. Its first line counts every file, whether or not there is room to name it.
func (e extraction) Text(maxBytes int) string {
	head := e.summary()
	if len(head) > maxBytes {
		return strings.ToValidUTF8(head[:maxBytes], "")
	}
	room := maxBytes - len(head)
	shown := min(len(e.Files), max(room*3/4/minFileBytes, 1))
	var bodies []string
	for {
		// Names get a quarter of the room, and then what the signals leave.
		bodies = fileTexts(e.Files[:shown], room-len(e.hiding(shown).names(room/4)))
		if !slices.Contains(bodies, "") {
			break
		}
		shown--
	}
	body := strings.Join(bodies, "")
	return head + body + e.hiding(shown).names(room-len(body))
}

// hiding returns the extraction with only its first files shown.
func (e extraction) hiding(shown int) extraction {
	var hidden []string
	for _, file := range e.Files[shown:] {
		hidden = append(hidden, file.Path)
	}
	e.Files, e.NotShown = e.Files[:shown], append(hidden, e.NotShown...)
	return e
}

func (e extraction) summary() string {
	c := e.Counts
	said := fmt.Sprintf("%s: %d with signals, %d without, %d unreadable, %d skipped",
		text.Count(c.WithSignals+c.WithoutSignals+c.Unreadable+c.Skipped, "file"), c.WithSignals, c.WithoutSignals, c.Unreadable, c.Skipped)
	if t := e.Tests; t != nil {
		said += fmt.Sprintf("; %s, %d failed", text.Count(t.Total, "test"), t.Failed)
	}
	return said + "\n"
}

// fileTexts shares the room among files, with more for the more telling. What one does not need goes to the others. A
// file that gets too little for its summary has no text.
func fileTexts(files []extractedFile, room int) []string {
	texts, order, weights := make([]string, len(files)), make([]int, len(files)), 0
	for i, file := range files {
		texts[i], order[i], weights = file.text(room), i, weights+file.weight()
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(len(texts[a])*files[b].weight(), len(texts[b])*files[a].weight())
	})
	for _, i := range order {
		if share := room / weights * files[i].weight(); len(texts[i]) > share {
			texts[i] = files[i].text(share)
		}
		room, weights = room-len(texts[i]), weights-files[i].weight()
	}
	return texts
}

func (f extractedFile) weight() int {
	if f.rank <= rankFailure && !f.repeats {
		return 2
	}
	return 1
}

func (f extractedFile) text(maxBytes int) string {
	heading := "\n" + printedLine("== "+f.Path)
	body := f.Text(max(maxBytes-len(heading), 0))
	if !strings.HasSuffix(body, "\n") {
		return ""
	}
	return heading + body
}

// names lists the files that have no text, a line each, as far as there is room.
func (e extraction) names(maxBytes int) string {
	var lines []string
	for _, file := range e.Unreadable {
		lines = append(lines, "unreadable: "+file.Path+": "+file.Reason)
	}
	for _, path := range e.NotShown {
		lines = append(lines, "not shown: "+path)
	}
	for _, file := range e.Skipped {
		lines = append(lines, "skipped: "+file.Path+": "+file.Reason)
	}
	for _, path := range e.WithoutSignals {
		lines = append(lines, "no signals: "+path)
	}
	more := func(n int) string { return fmt.Sprintf("(%s more; --json names all)\n", text.Count(n, "file")) }
	if len(lines) == 0 || 1+len(more(len(lines))) > maxBytes {
		return ""
	}
	var out strings.Builder
	out.WriteString("\n")
	for i, line := range lines {
		line = printedLine(line)
		need := len(line)
		if i < len(lines)-1 {
			need += len(more(len(lines) - i - 1))
		}
		if out.Len()+need > maxBytes {
			return out.String() + more(len(lines)-i)
		}
		out.WriteString(line)
	}
	return out.String()
}

// printedLine makes one safe line of text that holds a file's name.
func printedLine(line string) string {
	return logtext.Defuse(strings.NewReplacer("\r", " ", "\n", " ").Replace(logtext.Clean(line))) + "\n"
}

// Shorten returns the extraction with less in it. Long lists of names and later signals go first, then the less telling
// files, and last the first file's first signal. It reports false if nothing is left to drop.
func (e extraction) Shorten() (extraction, bool) {
	const fewNames = 5
	if fewer, ok := e.withFewerNames(fewNames); ok {
		return fewer, true
	}
	if fewer, ok := e.withFewerSignals(); ok {
		return fewer, true
	}
	if len(e.Files) > 1 {
		return e.hiding(len(e.Files) - 1), true
	}
	if fewer, ok := e.withFewerNames(0); ok || len(e.Files) == 0 {
		return fewer, ok
	}
	file, more := e.Files[0], false
	file.Result, more = file.Shorten()
	e.Files = []extractedFile{file}
	return e, more
}

// withFewerNames halves the least useful list that is longer than keep.
func (e extraction) withFewerNames(keep int) (extraction, bool) {
	dropped := halve(&e.WithoutSignals, keep)
	if dropped == 0 {
		dropped = halve(&e.Skipped, keep) + halve(&e.NotShown, keep)
	}
	if dropped == 0 {
		dropped = halve(&e.Unreadable, keep)
	}
	e.Unlisted += dropped
	return e, dropped > 0
}

// withFewerSignals drops the context of every file, or else the later half of their signals.
func (e extraction) withFewerSignals() (_ extraction, dropped bool) {
	hasContext := slices.ContainsFunc(e.Files, func(file extractedFile) bool { return len(file.Context) > 0 })
	e.Files = slices.Clone(e.Files)
	for i := range e.Files {
		file := &e.Files[i]
		file.Context = nil
		if !hasContext {
			omitted := halve(&file.Signals, 1)
			file.Omitted, dropped = file.Omitted+omitted, dropped || omitted > 0
		}
	}
	return e, dropped || hasContext
}

// halve cuts a list to its first half, but not below keep, and returns how much it lost.
func halve[T any](list *[]T, keep int) int {
	before := len(*list)
	*list = (*list)[:min(before, max(before/2, keep))]
	return before - len(*list)
}
