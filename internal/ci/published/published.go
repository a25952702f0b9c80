// Package published keeps the triage that callers have published: a run's findings as they were, with an explanation.
package published

import (
	"strings"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Triage is what has been published about one run.
type Triage struct {
	Version int `json:"version"`
	// ScrubVersion is that of the rules which scrubbed the text. The first wrote none.
	ScrubVersion int         `json:"scrubVersion,omitempty"`
	Run          history.Run `json:"run"`
	// Explanations has the newest first, and at least one.
	Explanations []Explanation `json:"explanations"`
	// Evidence is as it was when the newest was published, and outlives the logs that it came from.
	Evidence
}

// Explanation is one author's account of a run.
type Explanation struct {
	Text         string         `json:"text"`
	SuggestedFix string         `json:"suggestedFix,omitempty"`
	Author       string         `json:"author,omitempty"`
	PublishedAt  providers.Time `json:"publishedAt"`
}

// Evidence is a diagnosis, cut to a size that a page can show.
type Evidence struct {
	State string `json:"state"`
	// TotalFindings and TotalGaps also count those that are left out.
	TotalFindings int             `json:"totalFindings"`
	Findings      []Finding       `json:"findings"`
	TotalGaps     int             `json:"totalGaps"`
	Gaps          []providers.Gap `json:"gaps"`
}

// Finding is one distinct failure.
type Finding struct {
	Category  string `json:"category"`
	Signature string `json:"signature"`
	Test      string `json:"test,omitempty"`
	Message   string `json:"message"`
	// At is a source file, with its line if that is known.
	At         string `json:"at,omitempty"`
	Source     string `json:"source"`
	StackTrace string `json:"stackTrace,omitempty"`
	Quote      []Line `json:"quote,omitempty"`
	// Log is the key of the log that shows more, and LogLine the line in it, or 0.
	Log     providers.Key `json:"log,omitempty"`
	LogLine int           `json:"logLine,omitempty"`
	// Places counts where it occurs, and Where names the first.
	Places         int      `json:"places"`
	Where          []string `json:"where"`
	PassedOnRetry  int      `json:"passedOnRetry,omitempty"`
	EarlierAttempt bool     `json:"earlierAttempt,omitempty"`
	Known          []Known  `json:"knownIssues,omitempty"`
}

// Line is a line of a log.
type Line struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Known is a known issue that matched.
type Known struct {
	Title string `json:"title"`
	URL   string `json:"url,omitempty"`
	// Elsewhere says that it matched the job's output, and not the failure's own text.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// ID names the triage of the run at a URL, as history spells it.
func ID(runURL string) string { return digest(strings.ToLower(runURL)) }

func digest(name string) string { return text.SHA256(name)[:2*idBytes] }
