package tools

import (
	"slices"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// maxGapsPerKind is counted by kind so that a crowd of uncollected keys cannot hide a provider's refusal.
const maxGapsPerKind = 5

// Gaps is embedded in the answer of a tool that reads many keys. It adds nothing to the JSON until one is missed.
type Gaps struct {
	// Complete is false or absent.
	Complete *bool `json:"complete,omitempty"`
	// Listed holds the first few failures of each kind. Total and Kinds count them all.
	Listed []*providers.Error     `json:"gaps,omitempty"`
	Total  int                    `json:"gapTotal,omitempty"`
	Kinds  map[providers.Kind]int `json:"gapKinds,omitempty"`
}

// Add records a failure, unless it is nil.
func (g *Gaps) Add(failure *providers.Error) {
	if failure == nil {
		return
	}
	if g.Total == 0 {
		g.Complete, g.Kinds = new(false), map[providers.Kind]int{}
	}
	g.Total++
	if g.Kinds[failure.Kind]++; g.Kinds[failure.Kind] <= maxGapsPerKind {
		shown := *failure
		shown.Message = string(Shown(failure.Message))
		g.Listed = append(g.Listed, &shown)
	}
}

// Absorb records a provider's failure or a snapshot's miss. Any other error is returned, and should end the call.
func (g *Gaps) Absorb(err error) error {
	if failure := providers.AsError(err); failure != nil {
		g.Add(failure)
		return nil
	}
	return err
}

// Merge adds the gaps of another answer.
func (g *Gaps) Merge(other Gaps) {
	for _, failure := range other.Listed {
		g.Add(failure)
	}
	for kind, count := range other.Kinds {
		unlisted := max(count-maxGapsPerKind, 0)
		g.Total += unlisted
		g.Kinds[kind] += unlisted
	}
}

// Cause returns the error of a call that could read nothing, or nil if there are no gaps. A provider's failure comes
// before a miss, since collecting again may not cure it.
func (g *Gaps) Cause() error {
	if g.Total == 0 {
		return nil
	}
	first := slices.IndexFunc(g.Listed, func(failure *providers.Error) bool { return failure.Kind != providers.NotInSnapshot })
	return g.Listed[max(first, 0)]
}

// maxShownRunes is far above any real name, message or stack trace.
const maxShownRunes = 64 << 10

// Shown makes a provider's text fit for an answer: free of terminal controls, bounded, and null when empty.
func Shown(text string) Null { return Null(Clipped(logtext.Clean(text), maxShownRunes)) }

// Explain says in one text what kind of failure it is, and whether a snapshot only repeats it.
func Explain(failure *providers.Error) string {
	text := string(failure.Kind) + ": " + failure.Message
	if failure.Replayed {
		text += " (replayed from the snapshot; recorded at " + failure.RecordedAt.String() + ")"
	}
	return text
}
