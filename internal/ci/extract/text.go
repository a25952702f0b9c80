package extract

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

// textSection is a heading and the rows that compete for room under it.
type textSection struct {
	heading string
	rows    []textRow
	shown   bool
}

type textRow struct {
	text    string // As printed, with its line break.
	said    string // What a row must not repeat.
	worth   float64
	section *textSection
	shown   bool
}

// Text writes the result for a reader in at most maxBytes, the most telling first. A log's lines follow their numbers.
// Nothing in it is a terminal control or a pipeline command.
func (r Result) Text(maxBytes int) string {
	sections := make([]*textSection, 0, len(r.Signals)+1)
	for i, s := range r.Signals {
		sections = append(sections, s.section(1/(1+0.05*float64(i))))
	}
	sections = append(sections, &textSection{heading: "[context]\n", rows: quotedRows(r.Context)})
	head := r.summary()
	if len(head) > maxBytes {
		return clipBytes(head, maxBytes)
	}
	const footer = "(%d more not shown)\n"
	room := maxBytes - len(head)
	if len(r.Signals) > 1 || r.Omitted > 0 {
		room -= len(fmt.Sprintf(footer, len(r.Signals)+r.Omitted))
	}
	chooseRows(sections, room)

	var out strings.Builder
	out.WriteString(head)
	hidden := r.Omitted
	for i, section := range sections {
		if !section.write(&out) && i < len(r.Signals) {
			hidden++
		}
	}
	if note := fmt.Sprintf(footer, hidden); hidden > 0 && out.Len()+len(note) <= maxBytes {
		out.WriteString(note)
	}
	return out.String()
}

func (r Result) summary() string {
	said := fmt.Sprintf("%s: %s", r.Format, text.Count(r.Lines, "line"))
	if t := r.Tests; t != nil {
		said = fmt.Sprintf("%s: %s, %d failed, %d skipped", r.Format, text.Count(t.Total, "test"), t.Failed, t.Skipped)
	}
	said += ", " + text.Count(len(r.Signals)+r.Omitted, "signal") + "\n"
	for _, warning := range r.Warnings {
		said += printedRow("warning: ", bounded(warning, MaxMessage))
	}
	return said
}

func (s Signal) section(worth float64) *textSection {
	label := "[" + string(s.Category) + "]"
	if s.Count > 1 {
		label += fmt.Sprintf(" x%d", s.Count)
	}
	if len(s.Places) > 1 {
		label += fmt.Sprintf(" in %d places", len(s.Places))
	}
	if len(s.Quote) > 0 {
		if s.Flaky {
			label += " passed on rerun"
		}
		return &textSection{heading: label + "\n", rows: quotedRows(s.Quote)}
	}
	if s.TestName != "" {
		label += " " + s.Test()
	}
	section := &textSection{heading: printedRow("", label), rows: []textRow{{text: printedRow("  ", s.Message), worth: worth}}}
	worth *= 0.6
	for line := range strings.Lines(s.StackTrace) {
		if line = strings.TrimSpace(line); line != "" && line != s.Message {
			section.rows = append(section.rows, textRow{text: printedRow("    ", line), worth: worth})
			worth *= 0.85
		}
	}
	return section
}

func quotedRows(lines []QuotedLine) []textRow {
	rows := make([]textRow, len(lines))
	for i, l := range lines {
		rows[i] = textRow{text: printedRow(fmt.Sprintf("%d ", l.Number), withoutPadding(l.Text)), said: strings.TrimSpace(l.Text), worth: l.worth}
	}
	return rows
}

// withoutPadding shortens the runs of spaces that align columns, except where a line points at the one above.
func withoutPadding(text string) string {
	for !containsAny(text, "^", "~") && strings.Contains(text, "     ") {
		text = strings.ReplaceAll(text, "     ", "    ")
	}
	return text
}

func printedRow(prefix, text string) string {
	return logtext.Defuse(prefix+strings.NewReplacer("\r", " ", "\n", " ").Replace(text)) + "\n"
}

// chooseRows fills the room with the rows that are worth most for their size. The best row of the first section is
// always among them, cut if it must be.
func chooseRows(sections []*textSection, room int) {
	var rows []*textRow
	for _, section := range sections {
		for i := range section.rows {
			section.rows[i].section = section
			rows = append(rows, &section.rows[i])
		}
	}
	if first := sections[0]; len(first.rows) > 0 {
		best := slices.MaxFunc(rows[:len(first.rows)], func(a, b *textRow) int { return cmp.Compare(a.worth, b.worth) })
		best.worth = math.Inf(1)
		if space := room - len(first.heading); len(best.text) > space && space > 16 {
			best.text = clipBytes(best.text, space-len("…\n")) + "…\n"
		}
	}
	value := func(row *textRow) float64 {
		return row.worth / math.Pow(float64(max(len(row.text), 60)), 0.2)
	}
	slices.SortStableFunc(rows, func(a, b *textRow) int { return cmp.Compare(value(b), value(a)) })
	said := map[string]bool{}
	for _, row := range rows {
		cost := len(row.text)
		if !row.section.shown {
			cost += len(row.section.heading)
		}
		if cost > room || len(row.said) > 30 && said[row.said] && (row.section.shown || isFrame(row.said)) {
			continue
		}
		room -= cost
		row.shown, row.section.shown, said[row.said] = true, true, true
	}
}

func (s *textSection) write(out *strings.Builder) (shown bool) {
	if s.shown {
		out.WriteString(s.heading)
	}
	for _, row := range s.rows {
		if row.shown {
			out.WriteString(row.text)
		}
	}
	return s.shown
}

func clipBytes(text string, maxBytes int) string {
	return strings.ToValidUTF8(text[:max(0, min(len(text), maxBytes))], "")
}
