package triagetools

import (
	"fmt"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
)

// style is how a report is written for people. Whatever came from outside goes through quote or block, and is
// already one line.
type style struct {
	// lead, title and heading are formats, and item starts a line below a heading.
	lead, title, heading, item string
	quote                      func(string) string
	block                      func([]string) string
}

var plain = style{
	lead: "%s\n\n", title: "%s\n", heading: "\n%s\n", item: "   ",
	quote: func(text string) string { return text },
	block: func(lines []string) string { return "   | " + strings.Join(lines, "\n   | ") + "\n" },
}

var markdown = style{
	lead: "**%s**\n\n", title: "### %s\n", heading: "\n#### %s\n", item: "- ",
	quote: func(text string) string {
		fence := fenceFor(text, 1)
		if fence != "`" || text == "" {
			text = " " + text + " "
		}
		return fence + unmention(text) + fence
	},
	block: func(lines []string) string {
		text := strings.Join(lines, "\n  ")
		fence := fenceFor(text, 3)
		return "  " + fence + "text\n  " + unmention(text) + "\n  " + fence + "\n"
	},
}

var backticks = text.LazyRegexp("`+")

// fenceFor returns more backticks than text has in a row, so that nothing in it can end the code.
func fenceFor(text string, least int) string {
	for _, run := range backticks().FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// unmention adds a word joiner, for the bots and servers that look for names even inside code.
func unmention(text string) string { return strings.ReplaceAll(text, "@", "@\u2060") }

type writer struct {
	style
	strings.Builder
}

func (w *writer) itemf(format string, args ...any) {
	fmt.Fprintf(w, w.item+format+"\n", args...)
}

func (r Report) write(s style, offset int) tools.Text {
	w := &writer{style: s}
	summary := fmt.Sprintf("%s %s: %s", w.quote(r.Run.Pipeline), w.quote(r.Run.State), text.Count(r.TotalFindings, "finding"))
	if !r.Complete {
		summary += ", from incomplete evidence"
	}
	fmt.Fprintf(w, w.lead, r.Summary)
	fmt.Fprintf(w, w.title, summary)
	branch := w.quote(r.Run.Branch)
	if r.Run.TargetBranch != "" {
		branch += " into " + w.quote(r.Run.TargetBranch)
	}
	where := w.quote(r.Run.Name)
	if r.Run.URL != "" {
		where = "<" + strings.ReplaceAll(r.Run.URL, "@", "%40") + ">"
	}
	fmt.Fprintf(w, "%s %s\n", where, branch)
	for i, f := range r.Findings {
		w.finding(offset+i+1, f)
	}
	if len(r.Discounted) > 0 {
		fmt.Fprintf(w, w.heading, "In the last green run too")
	}
	for _, message := range r.Discounted {
		w.itemf("%s", w.quote(message))
	}
	if len(r.Gaps)+len(r.Warnings) > 0 {
		fmt.Fprintf(w, w.heading, "Gaps and warnings")
	}
	for _, gap := range r.Gaps {
		w.itemf("%s (%d): %s", gap.Kind, gap.Count, w.quote(gap.Message))
	}
	for _, warning := range r.Warnings {
		w.itemf("%s", w.quote(warning))
	}
	if r.Note != "" {
		fmt.Fprintf(w, "\n%s\n", r.Note)
	}
	if r.Next != nil {
		fmt.Fprintf(w, "Next: %s\n", w.call(r.Next))
	}
	return tools.Text(logtext.Defuse(w.String()))
}

func (w *writer) call(action *tools.Action) string {
	arguments, _ := tools.Marshal(action.Arguments)
	return w.quote(action.Tool + " " + logtext.Clean(string(arguments)))
}

func (w *writer) finding(number int, f FindingRow) {
	heading := fmt.Sprintf("%d. [%s]", number, f.Category)
	if f.TestName != "" {
		heading += " " + w.quote(f.TestName)
	}
	switch {
	case f.PassedOnRetry == f.Places:
		heading += " (passed on retry)"
	case f.PassedOnRetry > 0:
		heading += fmt.Sprintf(" (passed on retry in %d of %d places)", f.PassedOnRetry, f.Places)
	case f.EarlierAttempt:
		heading += " (only in an earlier attempt)"
	}
	fmt.Fprintf(w, w.heading, heading)
	w.itemf("%s", w.quote(f.Message))
	if len(f.Evidence) > 0 {
		w.WriteString(w.block(f.Evidence))
	}
	if f.File != "" {
		w.itemf("At: %s", w.quote(extract.Place{File: f.File, Line: f.Line}.String()))
	}
	if len(f.AlsoAt) > 0 {
		more := ""
		if unnamed := f.AlsoAtCount - len(f.AlsoAt); unnamed > 0 {
			more = fmt.Sprintf(" and %d more", unnamed)
		}
		w.itemf("Also at: %s%s", w.quote(strings.Join(f.AlsoAt, ", ")), more)
	}
	w.itemf("Verdict: %s. %s", f.Verdict.Kind, w.quote(f.Verdict.Reason))
	w.itemf("In %s: %s", text.Count(f.Places, "place"), w.places(f))
	for _, known := range f.KnownIssues {
		name := strings.Join(strings.Fields(known.Rule+" "+known.Title+" "+known.URL), " ")
		w.itemf("Known issue %s, in the %s, in %s: %s", w.quote(name), known.In, text.Count(known.Places, "place"), w.quote(known.MatchedLine))
	}
	if f.History != nil {
		name := f.Signature
		if f.Generic && f.History.OtherRuns > 0 {
			name += " (generic, so those runs may have failed for other reasons)"
		}
		w.itemf("History of %s: %s", name, f.History.summary())
		for _, note := range f.History.Notes {
			w.itemf("Note: %s", w.quote(note))
		}
	} else {
		w.itemf("Signature: %s", f.Signature)
	}
	if f.More != nil {
		w.itemf("From the %s; more: %s", f.Source, w.call(f.More))
	}
}

func (w *writer) places(f FindingRow) string {
	var names []string
	for _, name := range f.Where {
		names = append(names, w.quote(name))
	}
	if len(names) < f.Places {
		names = append(names, "…")
	}
	return strings.Join(names, "; ")
}

func (h HistoryRow) summary() string {
	said := "in no other known run"
	if h.OtherRuns > 0 {
		said = "in " + text.Count(h.OtherRuns, "other run")
	}
	if !h.FirstSeen.IsZero() {
		said += " since " + h.FirstSeen.UTC().Format(time.DateOnly)
	}
	if h.PassedOnRetry > 0 {
		said += fmt.Sprintf("; passed on retry in %d", h.PassedOnRetry)
	}
	return said
}
