package github

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// Collection implements providers.Collectable.
func (p provider) Collection() providers.Collection {
	return providers.Collection{
		Title:        "GitHub Actions",
		Usage:        "collect one run of GitHub Actions, with its test reports",
		Argument:     "<run URL>",
		URLVariables: map[string]string{Provider: URLVariable},
		Options:      collectOptions,
		Query: &providers.QueryForm{
			Usage:   "collect every run of GitHub Actions that a query finds, into one snapshot",
			Example: `{"repo": "acme/web", "last": "24h"}`,
			New:     newQuery,
			Implied: func(hasKey func(string) bool) bool { return hasKey("repo") },
		},
		Target:    p.findTarget,
		NewWalker: p.newWalker,
		Epoch:     epochOf,
	}
}

func collectOptions(w *providers.Wants) []providers.Option {
	return []providers.Option{
		{Name: "test-scope", Value: &w.TestScope, Usage: "with `SCOPE` none, leave out the artifacts that look like test reports"},
		{Name: "download-artifacts", Value: &w.DownloadArtifacts, Usage: "also keep artifacts named like `PATTERN`"},
		{Name: "max-file-bytes", Value: &w.MaxFileBytes, IsSize: true, Usage: "skip artifacts over `N` bytes"},
	}
}

func (s Site) findTarget(ctx context.Context, in providers.Evidence, _ providers.Wants, text string) (providers.Target, error) {
	link, err := s.ResolveLink(ctx, in, text)
	target := s.target(link.Run)
	target.Argument, _ = s.PlainURL(text)
	return target, err
}

func (s Site) target(run RunRef) providers.Target {
	return providers.Target{Record: providers.Ref{Class: ClassRun, Resource: run.IDs()}, Number: run.ID, URL: s.WebURL(run)}
}

func epochOf(ctx context.Context, source providers.Source, record providers.Ref) (string, int64, error) {
	if record.Class == ClassJob {
		job, err := providers.Read[Job](ctx, source, record)
		return job.Epoch(), job.Attempt(), err
	}
	run, err := providers.Read[Run](ctx, source, record)
	return run.Epoch(), run.Attempt(), err
}

// Hold implements manifest.Holder. It also gives the manifest's source or member what only the run's evidence tells:
// its page, and its workflow's name.
func (provider) Hold(ctx context.Context, source providers.Source, record providers.Ref, baseURL string, m *manifest.Manifest) {
	if record.Class != ClassRun {
		return
	}
	ref, site := RunOf(record.Resource), Site{BaseURL: baseURL}
	run, _ := Reader{Source: source, RunRef: ref}.Run(ctx)
	workflows, _ := WorkflowsFor(ctx, source, ref.Repo, run)
	m.Holdings.Runs = append(m.Holdings.Runs, manifest.HeldRun{
		Repo: ref.Repo.String(), RunID: ref.ID, RunURL: site.PageURL(ref, run),
		Workflow: workflows.NameOf(run), Branch: run.HeadBranch, Status: run.Status, Conclusion: run.Conclusion,
	})
	if m.Source == nil || !strings.EqualFold(m.Source.Repo, ref.Repo.String()) {
		return
	}
	// A key has lost the name's capitals.
	ref.Repo.Owner, ref.Repo.Name, _ = strings.Cut(m.Source.Repo, "/")
	if m.Source.BuildID == ref.ID {
		m.Source.BuildURL, m.Source.DefinitionName = site.PageURL(ref, run), workflows.NameOf(run)
	}
	if i := slices.IndexFunc(m.Builds, func(member manifest.Member) bool { return member.BuildID == ref.ID }); i >= 0 {
		m.Builds[i].BuildURL = site.PageURL(ref, run)
	}
}

func newQuery() ([]providers.Field, func() (providers.Query, error)) {
	var q Query
	setRepo := func(text string) (err error) {
		q.Repo, err = ParseRepo(text)
		return err
	}
	fields := []providers.Field{
		{Key: "schemaVersion", Value: &q.SchemaVersion}, {Key: "repo", Value: setRepo}, {Key: "workflow", Value: &q.Workflow},
		{Key: "branch", Value: &q.Branch}, {Key: "event", Value: &q.Event}, {Key: "status", Value: &q.Status},
		{Key: "actor", Value: &q.Actor}, {Key: "headSha", Value: &q.HeadSHA}, {Key: "last", Value: &q.Last},
		{Key: "minTime", Value: &q.MinTime}, {Key: "maxTime", Value: &q.MaxTime, Form: providers.RangeEnd},
	}
	return fields, func() (providers.Query, error) { return q.Normalize() }
}

// SetRef implements providers.Query.
func (q Query) SetRef() providers.Ref {
	return providers.Ref{Class: ClassRunSet, Resource: providers.Resource{RepoOwner: q.Repo.Owner, Repo: q.Repo.Name, Query: q.Hash()}}
}

// Finder implements providers.Query.
func (q Query) Finder(at providers.Server) providers.Finder {
	return &finder{site: Site{BaseURL: at.BaseURL}, query: q}
}

type finder struct {
	site             Site
	query, effective Query
	stats            ScanStats
}

func (f *finder) Pin(capturedAt time.Time) { f.effective = f.query.Effective(capturedAt) }

func (f *finder) Scan(
	ctx context.Context, source providers.Source, caps providers.SetCaps, _ func(string), visit func(providers.Found),
) error {
	f.stats.MaxScanned = int(caps.MaxScanBuilds)
	err := f.list(ctx, source, visit)
	if errors.As(err, new(UnknownWorkflowError)) {
		return providers.BadQuery{Err: err}
	}
	return err
}

func (f *finder) list(ctx context.Context, source providers.Source, visit func(providers.Found)) (err error) {
	if f.effective, err = f.effective.Resolve(ctx, source); err != nil {
		return err
	}
	for run, err := range f.site.ScanRuns(ctx, source, f.effective, &f.stats) {
		if err != nil {
			return err
		}
		target := f.site.target(RunRef{Repo: f.query.Repo, ID: run.ID})
		visit(providers.Found{Target: target, Epoch: run.Epoch(), Ended: run.UpdatedAt.Time})
	}
	return nil
}

func (f *finder) Matches(ctx context.Context, source providers.Source, record providers.Ref) (bool, error) {
	run, err := Reader{Source: source, RunRef: RunOf(record.Resource)}.Run(ctx)
	return f.effective.Matches(run), err
}

func (f *finder) Document(members []providers.Target, complete bool) []byte {
	set := RunSet{Query: f.query, Workflows: f.effective.Resolved(), SourceComplete: complete}
	for _, member := range members {
		set.Members = append(set.Members, member.Number)
	}
	return set.Encode()
}

func (f *finder) Describe() providers.Search {
	return providers.Search{Written: f.query.Encode(), Effective: f.effective.Encode(), Scanned: f.stats.Scanned, Pages: f.stats.Pages}
}
