package github

import (
	"context"
	"errors"
	"time"

	"github.com/hlx/hlx/providers"
)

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
