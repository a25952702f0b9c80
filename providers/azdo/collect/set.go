package collect

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

func newQuery() ([]providers.Field, func() (providers.Query, error)) {
	var q azdo.Query
	fields := []providers.Field{
		{Key: "schemaVersion", Value: &q.SchemaVersion},
		{Key: "org", Value: &q.Org, Form: providers.NotBlank}, {Key: "project", Value: &q.Project, Form: providers.NotBlank},
		{Key: "definitionName", Value: &q.DefinitionName}, {Key: "definitionId", Value: &q.DefinitionID},
		{Key: "branch", Value: &q.Branch}, {Key: "prNumber", Value: &q.PRNumber, Form: providers.Digits},
		{Key: "buildNumber", Value: &q.BuildNumber}, {Key: "tags", Value: &q.Tags},
		{Key: "status", Value: &q.Status}, {Key: "result", Value: &q.Result}, {Key: "reason", Value: &q.Reason},
		{Key: "repositoryId", Value: &q.RepositoryID}, {Key: "repositoryType", Value: &q.RepositoryType},
		{Key: "queryOrder", Value: &q.QueryOrder},
		{Key: "minTime", Value: &q.MinTime}, {Key: "maxTime", Value: &q.MaxTime, Form: providers.RangeEnd},
		{Key: "last", Value: &q.Last},
	}
	return fields, func() (providers.Query, error) {
		normal, err := q.Normalize()
		return query{normal}, err
	}
}

// query implements providers.Query.
type query struct{ azdo.Query }

func (q query) SetRef() providers.Ref {
	return providers.Ref{Class: azdo.ClassBuildSet, Resource: providers.Resource{Org: q.Org, Project: q.Project, Query: q.Hash()}}
}

func (q query) Finder(at providers.Server) providers.Finder {
	return &finder{site: azdo.Site{BaseURL: at.BaseURL}, query: q.Query}
}

type finder struct {
	site             azdo.Site
	query, effective azdo.Query
	capturedAt       time.Time
	definitions      []azdo.Definition
	stats            azdo.ScanStats
}

func (f *finder) Pin(capturedAt time.Time) {
	f.capturedAt, f.effective = capturedAt, f.query.Effective(capturedAt, f.definitions)
}

func (f *finder) Scan(
	ctx context.Context, source providers.Source, caps providers.SetCaps, limited func(string), visit func(providers.Found),
) (err error) {
	if f.definitions, err = azdo.ResolveDefinitions(ctx, source, f.query); err != nil {
		return err
	}
	if total := len(f.definitions); int64(total) > caps.MaxDefinitions {
		f.definitions = f.definitions[:caps.MaxDefinitions]
		limited(fmt.Sprintf("the name matches %d pipelines, and only %d were searched: that is --max-definitions", total, len(f.definitions)))
	}
	f.Pin(f.capturedAt)
	f.stats.MaxScanned = int(caps.MaxScanBuilds)
	for build, err := range azdo.ScanBuilds(ctx, source, f.effective, &f.stats) {
		if err != nil {
			return err
		}
		target := targetOf(f.site, azdo.BuildRef{Project: f.query.ProjectRef(), ID: build.ID})
		visit(providers.Found{Target: target, Epoch: build.Epoch(), Ended: build.FinishTime.Time})
	}
	return nil
}

func (f *finder) Matches(ctx context.Context, source providers.Source, record providers.Ref) (bool, error) {
	build, err := azdo.Reader{Source: source, BuildRef: azdo.BuildOf(record.Resource)}.Build(ctx)
	return f.effective.Matches(build), err
}

func (f *finder) Document(members []providers.Target, complete bool) []byte {
	set := azdo.BuildSet{Query: f.query, Definitions: f.definitions, SourceComplete: complete}
	for _, member := range members {
		set.Members = append(set.Members, member.Number)
	}
	return set.Encode()
}

func (f *finder) Describe() providers.Search {
	search := providers.Search{Pipelines: []providers.Pipeline{}, Scanned: f.stats.Scanned, Pages: f.stats.Pages}
	// Queries hold only text and numbers, which always encode.
	search.Written, _ = json.Marshal(f.query.Echo())
	search.Effective, _ = json.Marshal(f.effective.Echo())
	for _, definition := range f.definitions {
		search.Pipelines = append(search.Pipelines, providers.Pipeline(definition))
	}
	if len(f.definitions) == 0 {
		search.Unmatched = f.query.DefinitionName
	}
	return search
}
