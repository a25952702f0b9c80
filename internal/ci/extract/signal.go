// Package extract finds why a build failed in a log or a test report. Bytes go in and values come out: it does no I/O
// of its own, and the same bytes always give the same answer.
package extract

import (
	"slices"

	"github.com/hlx/hlx/internal/text/logtext"
)

// Limits on what is returned.
const (
	// MaxSignals is the most signals that a Result holds.
	MaxSignals = 50
	// MaxStackTrace is the most characters of a stack trace.
	MaxStackTrace = 4000
	// MaxMessage is the most characters of a message.
	MaxMessage = 500
)

// Category says what kind of thing went wrong.
type Category string

// The categories.
const (
	CategoryTest           Category = "test"           // A test failed.
	CategoryBuild          Category = "build"          // A compiler, linker or build step failed.
	CategoryLint           Category = "lint"           // A style or static check failed.
	CategoryDependency     Category = "dependency"     // A package could not be resolved or installed.
	CategoryConfiguration  Category = "configuration"  // A command, file, secret, input or permission is missing, or a flag is wrong.
	CategoryCrash          Category = "crash"          // A process died.
	CategoryTimeout        Category = "timeout"        // A test, step or job ran out of time.
	CategoryInfrastructure Category = "infrastructure" // The agent, network or disk failed.
	CategoryUnknown        Category = "unknown"        // The text tells of a failure but not of its kind.
)

// Signal is one distinct failure. Its text is free of terminal controls.
type Signal struct {
	TestName   string `json:"testName,omitempty"`
	TestClass  string `json:"testClass,omitempty"`
	Message    string `json:"message"`
	StackTrace string `json:"stackTrace,omitempty"`
	File       string `json:"file,omitempty"`
	Line       int    `json:"line,omitempty"`
	// Places lists where one cause showed, if that is more than File and Line. It has at most MaxPlaces.
	Places   []Place  `json:"places,omitempty"`
	Category Category `json:"category"`
	// Signature is the same for the same failure on another machine, in another folder or at another time.
	Signature string `json:"signature"`
	// Generic marks a signature that says nothing particular, so that failures which share it may be unrelated.
	Generic bool `json:"generic,omitempty"`
	// Flaky marks a test that failed and then passed when it was run again.
	Flaky bool `json:"flaky,omitempty"`
	// Count is how often the evidence reports the failure. The other fields describe the first occurrence.
	Count  int    `json:"count"`
	Origin Origin `json:"origin"`
	// Quote holds the log's own lines, in order. Only signals from a log have one.
	Quote []QuotedLine `json:"quote,omitempty"`

	// Relay marks the report that something else failed, which gives no reason of its own.
	Relay bool `json:"-"`
	// Inferred marks a category that the failure's own shape does not give, but its words or its command suggest.
	Inferred bool `json:"-"`
}

const flakyPrefix = "Passed on rerun: "

// PassedOnRetry returns the signal of the same failure in a test that then passed. The message says so too, since it is
// often shown alone.
func (s Signal) PassedOnRetry() Signal {
	s.Flaky, s.Message = true, bounded(flakyPrefix+s.Message, MaxMessage)
	return s
}

// Origin says what found a signal, and where. Lines count from 1, and are 0 where the evidence is not a log.
type Origin struct {
	Parser    string `json:"parser"`
	FirstLine int    `json:"firstLine,omitempty"`
	LastLine  int    `json:"lastLine,omitempty"`
}

// QuotedLine is a line of a log without its timestamp and colours.
type QuotedLine struct {
	Number int    `json:"number"`
	Text   string `json:"text"`

	order int     // Position in the log. Carriage returns can put several lines at one number.
	worth float64 // How much the line deserves room in a short answer.
}

// TestCounts are the totals of a report. Failed includes errors.
type TestCounts struct {
	Total   int `json:"total"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// FormatLog is the format of whatever is not a test report.
const FormatLog = "log"

// Result is what a log or report says.
type Result struct {
	Format string      `json:"format"`
	Tests  *TestCounts `json:"tests,omitempty"`
	// Signals has the most telling first, and at most MaxSignals.
	Signals []Signal `json:"signals"`
	// Omitted counts the signals left out.
	Omitted int `json:"omitted"`
	// Context holds other lines of a log that are worth reading, in order: those around the signals, the end of each
	// failed step, and lesser complaints.
	Context []QuotedLine `json:"context,omitempty"`
	// Lines is the length of a log.
	Lines int `json:"lines,omitempty"`
	// Warnings say why the answer may be incomplete.
	Warnings []string `json:"warnings,omitempty"`
	// Proof is for a log whose job is not known to have failed.
	Proof Proof `json:"-"`
}

// Proof is how well a log shows, by itself, that its job failed.
type Proof int

// The proofs, from the weakest.
const (
	// ProofOfPass is a log in which the runner tidies up, and marks no step as failed.
	ProofOfPass Proof = iota
	// ProofByWording has at most lines that sound like errors.
	ProofByWording
	// ProofOfFailure has a step that the runner marks as failed, or a tool's own report of a failure.
	ProofOfFailure
)

// Fold merges signals of one signature into the first of them, adding up their counts. It keeps the order.
func Fold(signals []Signal) []Signal {
	folded := make([]Signal, 0, len(signals))
	index := make(map[string]int, len(signals))
	for _, s := range signals {
		s.Count = max(s.Count, 1)
		if at, seen := index[s.Signature]; seen {
			folded[at].absorb(s)
			continue
		}
		index[s.Signature] = len(folded)
		folded = append(folded, s)
	}
	return folded
}

func (s *Signal) absorb(other Signal) {
	s.Count += other.Count
	if s.File == "" || s.TestName != "" {
		return
	}
	own := Place{s.File, s.Line}
	places := slices.Clone(s.Places[min(1, len(s.Places)):])
	for _, place := range append([]Place{{other.File, other.Line}}, other.Places...) {
		if place.File != "" && place != own {
			places = withPlace(places, place)
		}
	}
	if len(places) > 0 {
		s.Places = slices.Insert(places, 0, own)
	}
}

// bounded makes untrusted text safe to show and at most maxRunes long.
func bounded(text string, maxRunes int) string {
	text = logtext.Clean(text[:min(len(text), 16*maxRunes)])
	if len(text) <= maxRunes {
		return text
	}
	if _, long := logtext.Clip(text, maxRunes); long {
		return logtext.Shorten(text, maxRunes-1, "…")
	}
	return text
}
