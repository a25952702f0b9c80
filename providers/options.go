package providers

// The scopes of logs and tests.
const (
	ScopeFailed = "failed"
	ScopeAll    = "all"
	ScopeNone   = "none"
)

// Wants says what evidence a collection takes. docs/collect.md explains each field under the name of its flag.
type Wants struct {
	LogScope, TestScope string
	// DownloadArtifacts is a pattern, as MatchName reads it.
	DownloadArtifacts string
	// IncludeKeys are collected whatever the scopes say.
	IncludeKeys []Key

	MaxConcurrency int
	// MaxFileBytes bounds each file of Fetcher.Download. Zero is no bound.
	MaxFileBytes, MaxTotalBytes, MaxTotalStreamBytes int64
	AllowLarge                                       bool

	// Own is for the provider's Options to keep a pointer to its other settings in.
	Own any
}

// SetCaps are the thresholds of a set.
type SetCaps struct {
	MaxBuilds             int64 `json:"maxBuilds,omitempty"`
	MaxDefinitions        int64 `json:"maxDefinitions,omitempty"`
	MaxScanBuilds         int64 `json:"maxScanBuilds,omitempty"`
	MaxSetTestResults     int64 `json:"maxSetTestResults,omitempty"`
	MaxSetTestAttachments int64 `json:"maxSetTestAttachments,omitempty"`
}

// Option is a setting of a collection. Its flag, its key in a daemon's policy and its entry in a manifest derive from it.
type Option struct {
	// Name is the flag's, such as log-scope. Usage has the name of its value in backquotes.
	Name, Usage string
	// Value points at a string, a bool, an int, an int64 above 0, a time.Duration or a []string, which holds the default.
	Value any
	// Choices are the words that a string may be.
	Choices []string
	// Split reads the comma list that a []string is given as.
	Split func(list string) ([]string, error)
	// IsSize marks an int64 that counts bytes.
	IsSize bool
}

// Field is a key of a query.
type Field struct {
	Key string
	// Value points at a string, a []string, an int or int64 above 0, or a Time. Or it is a func(string) error.
	Value any
	Form  Form
}

// Form narrows how a Field's value is read.
type Form int

// The forms.
const (
	// NotBlank refuses blank text, which would otherwise mean the default.
	NotBlank Form = iota + 1
	// Digits is a whole number that is kept as text.
	Digits
	// RangeEnd is a time for which a date alone means the last moment of that day.
	RangeEnd
)
