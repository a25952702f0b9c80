package providers

import (
	"fmt"
	"slices"
)

// The kinds of gap, besides those of a provider's failures.
const (
	GapLimit      = "limit"
	GapUnreadable = "unreadable"
	GapRunning    = "running"
	// GapNotCollected is evidence that a collection leaves out unless asked, and that other evidence stands in for.
	GapNotCollected = "optional_not_collected"
	// GapCancelled is jobs that were stopped while others failed.
	GapCancelled = "cancelled"
	// GapSkipped is files that are no evidence, such as binaries.
	GapSkipped = "skipped"
)

// Gap is evidence that an answer does not rest on. Message describes the first of Count.
type Gap struct {
	Kind    string `json:"kind"`
	Count   int    `json:"count"`
	Message string `json:"message"`
	// subject keeps apart gaps of one kind that are about different things.
	subject string
}

// Gaps has one entry for each kind and subject, in the order of their first occurrences.
type Gaps []Gap

// Merge adds the gaps of another reading.
func (g *Gaps) Merge(others ...Gap) {
	for _, other := range others {
		if at := slices.IndexFunc(*g, func(held Gap) bool { return held.Kind == other.Kind && held.subject == other.subject }); at >= 0 {
			(*g)[at].Count += other.Count
		} else {
			*g = append(*g, other)
		}
	}
}

// Addf records a gap.
func (g *Gaps) Addf(kind, format string, args ...any) {
	g.Merge(Gap{Kind: kind, Count: 1, Message: fmt.Sprintf(format, args...), subject: format})
}

// Add records a provider's failure or a snapshot's miss, unless it is nil.
func (g *Gaps) Add(failure *Error) {
	if failure != nil {
		g.Merge(Gap{Kind: string(failure.Kind), Count: 1, Message: failure.Message, subject: failure.Operation})
	}
}

// LeadWith puts a snapshot's damage first, where no limit cuts it off, in place of whatever was said of it so far.
func (g *Gaps) LeadWith(damage []*Error) {
	var first Gaps
	for _, failure := range damage {
		first.Add(failure)
		*g = slices.DeleteFunc(*g, func(gap Gap) bool { return gap.subject == failure.Operation })
	}
	*g = slices.Insert(*g, 0, first...)
}

// AddAbout is Add with what the failure means for the answer.
func (g *Gaps) AddAbout(failure *Error, meaning string) {
	if failure != nil {
		g.Add(&Error{Kind: failure.Kind, Operation: failure.Operation, Message: meaning + ": " + failure.Message})
	}
}

// Absorb is Add for any error. One that is not the provider's is returned, and should end the triage.
func (g *Gaps) Absorb(err error) error {
	if failure := AsError(err); failure != nil {
		g.Add(failure)
		return nil
	}
	return err
}

// Unreadable returns what a run's reader could not make out as one failure, or nil.
func (g Gaps) Unreadable(run Ref) *Error {
	at := slices.IndexFunc(g, func(gap Gap) bool { return gap.Kind == GapUnreadable })
	if at < 0 {
		return nil
	}
	return run.Errorf(InvalidResponse, "%s: %s (unreadable in all: %d)", run.Key(), g[at].Message, g[at].Count)
}

// Complete reports that nothing is missing that a default collection would hold.
func (g Gaps) Complete() bool {
	return !slices.ContainsFunc(g, func(gap Gap) bool {
		return !slices.Contains([]string{GapNotCollected, GapCancelled, GapSkipped}, gap.Kind)
	})
}
