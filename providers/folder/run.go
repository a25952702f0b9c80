package folder

import (
	"cmp"
	"context"
	"slices"

	"github.com/hlx/hlx/providers"
)

// runReader implements providers.RunReader.
type runReader struct {
	source  providers.Source
	name    string
	listing Listing
}

func (provider) Open(ctx context.Context, in providers.Evidence, key providers.Key) (providers.RunReader, error) {
	ref, err := ClassListing.Parse(key)
	if err != nil {
		return nil, err
	}
	listing, err := providers.Read[Listing](ctx, in.Source, ref)
	return runReader{in.Source, ref.Name, listing}, err
}

func (r runReader) Run() providers.Run {
	about, epoch, pipeline := r.listing.About, r.listing.Epoch(), cmp.Or(r.listing.Pipeline, r.name)
	outcome := cmp.Or(about.Result, providers.Unknown)
	state := providers.State{Outcome: outcome, Word: string(outcome), Started: about.Time}
	if outcome == providers.Unknown {
		state.Word = "(result not known)"
	}
	return providers.Run{
		// Many folders are called logs, and one is filled anew by each run. Only the content tells them apart.
		Key: ListingRef(r.name).Key(), ID: providers.NewKey(Provider, r.name, epoch), PipelineID: providers.NewKey(Provider, pipeline),
		Number: r.name, Pipeline: pipeline, URL: about.URL,
		Branch: about.Branch, TargetBranch: about.TargetBranch, Commit: about.Commit, BaseCommit: about.BaseCommit,
		DefaultBranch: about.DefaultBranch, Queued: about.Time, Epoch: epoch, State: state,
	}
}

// Jobs has one for each log that is not a step's.
func (r runReader) Jobs(_ context.Context, _ providers.Detail, gaps *providers.Gaps) (jobs []providers.Job, _ error) {
	r.declareUnread(gaps)
	// Nothing says which of them failed, unless the whole run passed.
	state := providers.State{Outcome: providers.Unknown, Word: "not known"}
	if run := r.Run(); run.Outcome == providers.Passed {
		state = run.State
	}
	steps, isStep := stepsIn(r.listing.Files), map[string]bool{}
	for _, file := range r.listing.Files {
		if file.Kind != KindLog {
			continue
		}
		job := r.job(file.Path, state)
		for _, log := range steps[file.Path] {
			step := r.job(log.Path, state)
			step.Kind, step.Parent, step.Name = providers.KindStep, job.ID, log.name
			// A step has no steps, so a log that has some stays a job.
			if steps[log.Path] == nil {
				job.Steps, isStep[log.Path] = append(job.Steps, step), true
			}
		}
		jobs = append(jobs, job)
	}
	return slices.DeleteFunc(jobs, func(job providers.Job) bool { return isStep[job.ID] }), nil
}

func (r runReader) job(path string, state providers.State) providers.Job {
	key := r.ref(ClassLog, path).Key()
	open := func(ctx context.Context) (providers.Body, error) { return r.source.Open(ctx, key) }
	more := providers.NewCall("ci_log", "run", r.name, "job", path).Reading(key)
	return providers.Job{
		ID: path, Kind: providers.KindJob, Name: path, Series: path, Attempt: 1, State: state,
		Log: &providers.Log{Key: key, Open: open, More: more}, More: more,
	}
}

func (r runReader) declareUnread(gaps *providers.Gaps) {
	for _, file := range r.listing.Files {
		switch file.Kind {
		case KindUnreadable:
			gaps.Addf(providers.GapUnreadable, "%s was not read: %s", file.Path, file.Reason)
		case KindSkipped:
			gaps.Addf(providers.GapSkipped, "files that are neither logs nor reports were skipped; the first is %s: %s", file.Path, file.Reason)
		}
	}
}

// AllSuites implements providers.Tested. A file that was not read may be a report, and its caller lists no jobs.
func (r runReader) AllSuites(ctx context.Context, gaps *providers.Gaps) ([]providers.Suite, error) {
	r.declareUnread(gaps)
	return r.Suites(ctx, gaps)
}

// Suites has one, of all the reports.
func (r runReader) Suites(context.Context, *providers.Gaps) ([]providers.Suite, error) {
	reports := providers.Archive{Name: r.name, Member: func(path string) providers.Ref { return r.ref(ClassReport, path) }}
	reports.More = func(string) *providers.Call { return providers.NewCall("ci_tests", "run", r.name) }
	for _, file := range r.listing.Files {
		if file.Kind == KindReport {
			reports.Paths = append(reports.Paths, file.Path)
		}
	}
	if reports.Paths == nil {
		return nil, nil
	}
	return []providers.Suite{{Name: "test reports", Archive: &reports}}, nil
}

func (r runReader) ref(class *providers.Class, path string) providers.Ref {
	return class.Of(providers.Resource{Name: r.name, Path: path})
}
