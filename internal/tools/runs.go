package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// Evidence returns what a provider can read.
func (e *Env) Evidence() providers.Evidence {
	return providers.Evidence{Source: e.Source, Catalog: e.Catalog, Held: cmp.Or(e.Held, e.Source), Now: e.Clock}
}

// Scrubber masks text that does not come from Source, as Source's is masked.
func (e *Env) Scrubber() *scrub.Scrubber {
	return scrub.New(scrub.Options{Credentials: e.Secrets, KeepSecretShapes: e.KeepSecretShapes})
}

// Locator puts a user's words for a run beside the runs that a bare id may mean.
func (e *Env) Locator(text, repo string) providers.Locator {
	ask := providers.Locator{Text: text, Repo: repo}
	if e.Snapshot != nil {
		ask.Held = e.Snapshot.RunKeys()
	}
	return ask
}

// Locate finds the run that an id or a URL names.
func (e *Env) Locate(ctx context.Context, text, repo string) (providers.Located, error) {
	return e.Providers.Locate(ctx, e.Evidence(), e.Locator(text, repo))
}

// RunName returns what Locate takes for a run, now and later, when a pull request or a repository may mean another.
// asked is the user's own name for it, if there is one.
func (e *Env) RunName(run providers.Run, asked string) string {
	switch {
	case e.Providers.Lists(run.Key):
		return run.URL
	case asked == "" || slices.Contains(e.Locator("", "").Held, run.Key):
		return string(run.Key)
	}
	return asked
}

// OpenRun reads a run's record.
func (e *Env) OpenRun(ctx context.Context, run providers.Key) (providers.RunReader, error) {
	return e.Providers.Open(ctx, e.Evidence(), run)
}

// Diagnose says why a run failed. rules may be nil.
func (e *Env) Diagnose(ctx context.Context, run providers.Key, rules *knownissues.Set) (triage.Diagnosis, error) {
	options := e.Triage(ctx)
	options.Rules = rules
	return triage.Diagnose(ctx, run, options)
}

// Triage returns the options with which a run is diagnosed, without rules.
func (e *Env) Triage(ctx context.Context) triage.Options {
	return triage.Options{
		Providers: e.Providers, Evidence: e.Evidence(), Scrubber: e.Scrubber(),
		Progress: func(done, total int64) { Progress(ctx, done, total, "reading the evidence of what failed") },
	}
}

// Runs returns the reader of summaries.
func (e *Env) Runs(ctx context.Context) trend.Reader {
	return trend.Reader{Options: e.Triage(ctx), Held: e.Locator("", "").Held, Stored: e.Summaries}
}

// Baseline returns the reader of the runs around one, which takes at most limit from a service's list.
func (e *Env) Baseline(ctx context.Context, limit int) trend.Baseline {
	b := trend.Baseline{Reader: e.Runs(ctx), Limit: limit}
	switch {
	case e.Snapshot == nil:
	case e.Snapshot.Baseline > 0:
		b.Limit = min(limit, e.Snapshot.Baseline)
	default:
		// Asking a snapshot of one run for a list would only be recorded as a miss.
		b.Unlisted = len(b.Held) < 2
	}
	return b
}

// RememberHeld records the runs of the snapshot in a history.
func (e *Env) RememberHeld(ctx context.Context, in trend.Recorder) error {
	if err := e.AllowFileSearch(); err != nil {
		return err
	}
	return e.Runs(ctx).RememberHeld(ctx, in)
}

// ActionOf returns a provider's call as an answer shows it, or nil.
func ActionOf(call *providers.Call) *Action {
	if call == nil {
		return nil
	}
	return &Action{Tool: call.Tool, Arguments: call.Arguments}
}
