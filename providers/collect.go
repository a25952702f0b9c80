package providers

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// Collectable is a Provider with a say in how it is collected. Any other is collected as if its Collection were zero.
type Collectable interface {
	Provider
	Collection() Collection
}

// CollectionOf returns how a provider is collected.
func CollectionOf(provider Provider) Collection {
	if own, ok := provider.(Collectable); ok {
		return own.Collection()
	}
	return Collection{}
}

// Collection is the collecting half of a provider. Every field is optional.
type Collection struct {
	// Title names the CI system. Usage and Argument describe the command that collects one run.
	Title, Usage, Argument string
	// URLVariables names, for each service, the variable that gives its address.
	URLVariables map[string]string
	// Options binds the provider's flags to wants, and Check refuses those that do not go together.
	Options func(*Wants) []Option
	Check   func(*Wants) error
	// ExcludedBy names the flag whose value none keeps a resource out of a baseline, or returns "". The default goes
	// by RoleLog and RoleReport.
	ExcludedBy func(*Wants, Ref) (flag string)
	// Query describes the provider's sets. Without it, only single runs are collected.
	Query *QueryForm

	// Target finds the run that a command's argument names. The default asks Locate.
	Target func(ctx context.Context, in Evidence, wants Wants, text string) (Target, error)
	// NewWalker replaces the default walk, which takes what a RunReader reads and the logs and archives that it names.
	NewWalker func(Walk) Walker
	// Flaws returns what a run's own evidence tells of and gives no way to reach. Collecting again cannot mend them.
	Flaws func(ctx context.Context, held Source, run Ref, wants Wants) []Flaw
	// Epoch reads a record with RoleRun or RoleJob. While the epoch is empty, only the attempt tells a retry from the
	// first run. The default asks Open, which knows only runs.
	Epoch func(ctx context.Context, source Source, record Ref) (epoch string, attempt int64, err error)
}

// Target is a run to collect.
type Target struct {
	// Record keeps the capitals of the names in it, which its key may lose.
	Record Ref
	// Number is unique among the runs that one query can find. It is 0 if the provider has none such.
	Number int64
	// URL is the run's page, if that is known before its record is read.
	URL string
	// Argument, if set, replaces the command's argument in manifests. It has no part that could hold a token.
	Argument string
}

// FlawPrefix starts the code of every Flaw, which is how a manifest tells them from other gaps.
const FlawPrefix = "monitor_"

// Flaw is a gap in a run and not in its collection.
type Flaw struct{ Code, Operation, Message string }

// QueryForm says how a provider's queries are written.
type QueryForm struct {
	// Usage describes the command that collects a set, and Example is a query in JSON.
	Usage, Example string
	// Argument, if set, is the key that the command takes as its argument, in place of a whole query.
	Argument string
	// New returns the keys of an empty query, and the function that checks it once they have their values.
	New func() (fields []Field, finish func() (Query, error))
	// Options binds the flags of the thresholds that only this provider heeds.
	Options func(*SetCaps) []Option
	// Implied reports whether a query with some keys is this provider's, in a daemon's job that names no provider.
	Implied func(hasKey func(string) bool) bool
}

// Query selects runs. Its encoding, and so the key of its set, is the provider's own. It never changes.
type Query interface {
	Encode() []byte
	// SetRef names the document that stands for the set in a snapshot, with the query's hash as its Query. It keeps
	// capitals, as Target.Record does.
	SetRef() Ref
	// Finder starts one search.
	Finder(at Server) Finder
}

// Server is where a search takes place.
type Server struct {
	Provider Provider
	BaseURL  string
	Wants    Wants
}

// Finder is one search for a query's runs.
type Finder interface {
	// Pin fixes the query's times, and comes before any other method.
	Pin(capturedAt time.Time)
	// Scan visits the matches in the query's order. It ends in ErrScanLimit at MaxScanBuilds, and tells limited of any
	// other threshold that it reaches.
	Scan(ctx context.Context, source Source, caps SetCaps, limited func(message string), visit func(Found)) error
	Matches(ctx context.Context, source Source, record Ref) (bool, error)
	// Document must not depend on the order of the members, nor on the time, so that a set keeps its snapshot id.
	Document(members []Target, complete bool) []byte
	Describe() Search
}

// ErrScanLimit ends a scan that has examined as many runs as it may while more remain.
var ErrScanLimit = errors.New("the limit on runs to examine was reached before the list ended")

// BadQuery is an error of Scan that lies with the query, so that no second try can mend it.
type BadQuery struct{ Err error }

func (b BadQuery) Error() string { return b.Err.Error() }

func (b BadQuery) Unwrap() error { return b.Err }

// Found is a run as a list shows it.
type Found struct {
	Target
	Epoch string
	Ended time.Time
}

// Search is a query and what its scan has found out.
type Search struct {
	// Written is the query as it was given, and Effective as it was asked, with its times and pipelines fixed.
	Written, Effective json.RawMessage
	// Pipelines are those that a name resolved to. Unmatched is the name, if there are none.
	Pipelines      []Pipeline
	Unmatched      string
	Scanned, Pages int
}

// Pipeline is what a name in a query resolved to.
type Pipeline struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
}

// Admits reports whether another resource agrees with r in each identifier that both their keys have.
func (r Ref) Admits(other Ref) bool {
	for part := range strings.SplitSeq(r.Class.Pattern, "/") {
		name, isID := placeholder(part)
		if isID && strings.Contains(other.Class.Pattern, part) && r.text(name) != other.text(name) {
			return false
		}
	}
	return true
}
