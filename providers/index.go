package providers

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Index answers questions about one provider's evidence from what is held, which may be any part of a run. Each
// provider has one that goes by Open and Jobs. It is safe for concurrent use, and remembers what it has read.
//
// An error is local, unless it says otherwise. A provider's failure that the caller should declare goes to miss.
type Index interface {
	// Holder finds the run of a resource whose key names none. It returns "" if none is known.
	Holder(ctx context.Context, ref Ref) (Key, error)
	// Describe reads the record of a run, or of a job that has no run. With an *Error, it gives what the key tells.
	Describe(ctx context.Context, record Ref) (Heading, error)
	// Logs names the logs of a run. That can take its whole list of jobs.
	Logs(ctx context.Context, run Holding, miss func(error) error) (map[Key]LogName, error)
	// Absent counts what is known of a run and is not held.
	Absent(ctx context.Context, run Holding, miss func(error) error) (Absent, error)
	// Tests returns the lists of a run's results that can have failures, in order. It reads nothing.
	Tests(run Holding) []TestList
	// NeverWritten reports whether the failure to open a log means that its job left none.
	NeverWritten(ctx context.Context, failure error) bool
}

// Indexer is a provider that knows more than Open and Jobs tell, or has keys that do not name their run.
type Indexer interface {
	// Index may embed plain, for the answers that it has no better way to. With Causes, Holder may read runs' jobs.
	Index(in Evidence, detail Detail, plain Index) Index
}

// Heading is what lists and filters know a run by.
type Heading struct {
	// URL is as Run.Address gives it. FormerURL is set if an earlier hlx could have given the run another address.
	URL, FormerURL   string
	Pipeline, Branch string
	// Aliases are further names of the pipeline, such as its id or its file.
	Aliases []string
	// Result is as State.Result spells it.
	Result string
	Queued time.Time
}

// Result returns the outcome in the words that a filter takes, or "" if there is none yet.
func (s State) Result() string {
	switch s.Outcome {
	case Passed:
		return "succeeded"
	case Warned:
		return "partiallySucceeded"
	case Failed:
		return "failed"
	case Cancelled:
		return "canceled"
	case Skipped:
		return s.Word
	}
	return ""
}

// Holding is what is held of one run, or of a job that has no run. Its record may be missing.
type Holding struct {
	Record Ref
	// Entries are in key order.
	Entries []Entry
}

func (h Holding) find(key Key) (int, bool) {
	return slices.BinarySearchFunc(h.Entries, key, func(entry Entry, key Key) int {
		return strings.Compare(string(entry.Key), string(key))
	})
}

// Has reports whether a key, or the failure to get it, is held.
func (h Holding) Has(key Key) bool {
	_, found := h.find(key)
	return found
}

// Below returns the entries below a prefix.
func (h Holding) Below(prefix Key) []Entry {
	from, _ := h.find(prefix + "/")
	to, _ := h.find(prefix + "0") // The byte after the slash.
	return h.Entries[from:to]
}

// LogName says what wrote a log.
type LogName struct {
	// Path is the job's name, and then the step's if the log is a step's.
	Path []string
	// Repeats are the logs whose lines this one holds again. If ByTime is set that is a guess, which timestamps settle.
	Repeats []Key
	ByTime  bool
}

// Absent counts what is known to exist and is not held.
type Absent struct {
	Logs int `json:"logs,omitempty"`
	// TestRuns are those in which not every test passed.
	TestRuns int `json:"testRuns,omitempty"`
	// TestLists counts the runs of which not even the list of test runs is held.
	TestLists int `json:"testRunLists,omitempty"`
}

// TestList is test results that the provider lists.
type TestList struct {
	Key Key
	// Failures visits each failure once: the test itself, and then its parts that failed.
	Failures func(ctx context.Context, visit func(name string, parts []TestText) error, miss func(error) error) error
}

// TestText is the text of a failed test, or of one of its cases or tries.
type TestText struct {
	IDs                  Resource
	Name, Message, Stack string
}

// Optional drops a provider's failure, for what only adds detail.
func Optional(err error) error {
	if AsError(err) == nil {
		return err
	}
	return nil
}
