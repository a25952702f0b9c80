package publishtools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/published"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// How much of a diagnosis is kept.
const (
	maxFindings   = 100
	maxGaps       = 50
	maxPlaces     = 20
	maxKnown      = 5
	maxQuoted     = 20
	maxNameRunes  = 300
	maxLineRunes  = 1000
	maxTraceRunes = 4000
)

// EvidenceOf cuts a diagnosis to what is published and shown.
func EvidenceOf(d triage.Diagnosis) published.Evidence {
	e := published.Evidence{
		State: d.Run.Word, TotalFindings: len(d.Findings), TotalGaps: len(d.Gaps), Findings: []published.Finding{}, Gaps: []providers.Gap{},
	}
	for _, f := range text.First(d.Findings, maxFindings) {
		finding := findingOf(f)
		if f.More != nil {
			finding.Log = f.More.Log
		}
		e.Findings = append(e.Findings, finding)
	}
	for _, gap := range text.First(d.Gaps, maxGaps) {
		e.Gaps = append(e.Gaps, providers.Gap{Kind: gap.Kind, Count: gap.Count, Message: triage.Shorten(gap.Message, maxLineRunes)})
	}
	return e
}

func findingOf(f triage.Finding) published.Finding {
	detail := cmp.Or(f.Behind, &f.Signal)
	out := published.Finding{
		Category: string(f.Category), Signature: f.Signature, Test: triage.Shorten(f.Test(), maxNameRunes),
		Message: triage.Shorten(f.Message, maxLineRunes), At: triage.Shorten(f.File, maxNameRunes), Source: string(f.Source),
		LogLine: detail.Origin.FirstLine, Places: len(f.Places), PassedOnRetry: f.PassedOnRetry(), EarlierAttempt: !f.Current(),
	}
	if f.File != "" && f.Line > 0 {
		out.At += fmt.Sprint(":", f.Line)
	}
	trace, cut := logtext.Clip(logtext.Clean(detail.StackTrace), maxTraceRunes)
	if out.StackTrace = strings.TrimRight(trace, "\r\n"); cut {
		out.StackTrace += "…"
	}
	// Context comes before the message, and gives way to it.
	at := slices.IndexFunc(detail.Quote, func(line extract.QuotedLine) bool { return strings.Contains(line.Text, detail.Message) })
	for _, line := range text.First(detail.Quote[max(at-3, 0):], maxQuoted) {
		shown := logtext.Shorten(logtext.Clean(line.Text), maxLineRunes, "…")
		out.Quote = append(out.Quote, published.Line{Number: line.Number, Text: shown})
	}
	if len(out.Quote) == 0 {
		// A signal from a message counts the lines of that message.
		out.LogLine = 0
	}
	for _, place := range text.First(f.Places, maxPlaces) {
		name := triage.Shorten(place.Name, maxNameRunes)
		if place.Retry != "" {
			name += fmt.Sprintf(" (attempt %d; retry %s)", max(place.Attempt, 1), place.Retry)
		}
		out.Where = append(out.Where, name)
	}
	for _, known := range text.First(f.Known, maxKnown) {
		out.Known = append(out.Known, published.Known{
			Title: triage.Shorten(cmp.Or(known.Rule.Title, known.Rule.Name), maxNameRunes), URL: triage.Shorten(known.Rule.URL, maxLineRunes),
			Elsewhere: !known.Own,
		})
	}
	return out
}
