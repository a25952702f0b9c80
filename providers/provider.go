package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Provider is one CI system at one address. It reads only through Evidence, so it is the same live and in replay.
type Provider interface {
	Spec() Spec
	// Locate finds the run that a user means. It returns a NotMine for what may be another provider's.
	Locate(ctx context.Context, in Evidence, ask Locator) (Located, error)
	// Open reads a run's record, and fails if that cannot be had.
	Open(ctx context.Context, in Evidence, run Key) (RunReader, error)
}

// Spec describes a provider without reading anything.
type Spec struct {
	// Name starts the keys of its runs, and Noun is its word for one, such as "build".
	Name, Noun string
	// Forms says how a user names one of its runs.
	Forms string
	// Classes lists its resources, with those of any further service that its runs use.
	Classes []*Class
	// Record is the class whose key names a run.
	Record *Class
}

// RunReader reads one run. What the provider does not give goes to gaps, so an error is local. The same evidence
// always gives the same answers, in the same order. It is not safe for concurrent use.
type RunReader interface {
	Run() Run
	// Jobs lists every attempt at every job, those that were not superseded first.
	Jobs(ctx context.Context, detail Detail, gaps *Gaps) ([]Job, error)
	// Suites lists the test results and reports that may explain a failure.
	Suites(ctx context.Context, gaps *Gaps) ([]Suite, error)
}

// Detail is how much is read to list jobs.
type Detail int

const (
	// Outline reads only the provider's own list of jobs.
	Outline Detail = iota
	// Causes also reads what is said of the failed ones elsewhere, and adds the work items that failed for them.
	Causes
)

// Evidence is all that a provider can read.
type Evidence struct {
	Source  Source
	Catalog Catalog
	// Held yields what Catalog lists, however old, and never fetches.
	Held Source
	// Now is the collection's time in replay.
	Now func() time.Time
}

// Locator is how a user names a run.
type Locator struct {
	// Text is a URL or an id, and Repo the repository that an id belongs to. Either may be empty.
	Text, Repo string
	// Held lists the runs of the snapshot that is replayed, among which a bare id is looked for.
	Held []Key
}

// Located is the run that was meant.
type Located struct {
	Key Key
	// Caveat says why it may not be, and must be shown.
	Caveat string
}

// NotMine says that a locator names no run of a provider's. Hint, if set, is the answer if no other takes it either.
type NotMine struct{ Hint error }

func (n NotMine) Error() string {
	return cmp.Or(n.Hint, errors.New("that names no run; give its URL")).Error()
}

// Set is the providers that a process knows. None is a default: what no provider claims is an error.
type Set []Provider

// Of returns the provider that a key belongs to.
func (s Set) Of(key Key) (Provider, error) {
	serves := func(class *Class) bool { return strings.HasPrefix(class.Pattern, key.Provider()+"/") }
	for _, provider := range s {
		if slices.ContainsFunc(provider.Spec().Classes, serves) {
			return provider, nil
		}
	}
	return nil, fmt.Errorf("%.200q belongs to no provider that hlx knows", key)
}

// Locate asks each provider in turn. A held run can also be named by its key, and the only one by nothing.
func (s Set) Locate(ctx context.Context, in Evidence, ask Locator) (Located, error) {
	ask.Text, ask.Repo = strings.TrimSpace(ask.Text), strings.TrimSpace(ask.Repo)
	switch isBlank := ask.Text+ask.Repo == ""; {
	case ask.Repo == "" && slices.Contains(ask.Held, Key(ask.Text)):
		return Located{Key: Key(ask.Text)}, nil
	case isBlank && len(ask.Held) == 1:
		return Located{Key: ask.Held[0]}, nil
	case isBlank && len(ask.Held) > 1:
		return Located{}, fmt.Errorf("give run, as a URL or an id: the snapshot holds %d, which ci_runs (hlx run list) names", len(ask.Held))
	case isBlank:
		return Located{}, errors.New("give run, as a URL or an id; or repo, as owner/name, for its latest failed run on GitHub")
	}
	var hint error
	var forms []string
	for _, provider := range s {
		located, err := provider.Locate(ctx, in, ask)
		refusal, isNotMine := errors.AsType[NotMine](err)
		if !isNotMine {
			return located, err
		}
		hint, forms = cmp.Or(hint, refusal.Hint), append(forms, provider.Spec().Forms)
	}
	// The text is not repeated, since a URL may hold a token.
	return Located{}, NotMine{cmp.Or(hint, errors.New("that names no run that hlx knows. Give one of: "+strings.Join(forms, "; ")))}
}

// Open reads a run's record through its provider.
func (s Set) Open(ctx context.Context, in Evidence, run Key) (RunReader, error) {
	provider, err := s.Of(run)
	if err != nil {
		return nil, err
	}
	return provider.Open(ctx, in, run)
}

// Resolve finds the class of a key. It returns the zero Ref for one that no provider has.
func (s Set) Resolve(key Key) Ref {
	provider, err := s.Of(key)
	if err != nil {
		return Ref{}
	}
	ref, _ := Resolve(provider.Spec().Classes, key)
	return ref
}

// Find returns the provider that is a T, or the zero T.
func Find[T any](s Set) (found T) {
	for _, provider := range s {
		if found, ok := provider.(T); ok {
			return found
		}
	}
	return found
}
