// Package collect is how Azure DevOps builds are collected, with the work that they send to Helix. It is apart from
// package azdo because it downloads, and the downloader reads that package.
package collect

import (
	"context"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
)

// New returns azdo.New with its collecting half.
func New(site azdo.Site) providers.Collectable {
	return azdo.New(site, providers.Collection{
		Title:        "Azure DevOps",
		Usage:        "collect one Azure DevOps build and its Helix failures",
		Argument:     "<build id or URL>",
		URLVariables: map[string]string{azdo.Provider: azdo.URLVariable, helix.Provider: helix.URLVariable},
		Options:      bindOptions,
		Check:        checkOptions,
		ExcludedBy:   excludedBy,
		Query: &providers.QueryForm{
			Usage:   "collect every Azure DevOps build that a query finds, into one snapshot",
			Example: `{"definitionName": "runtime", "last": "24h"}`,
			New:     newQuery,
			Options: bindSetOptions,
			// Every key has a default, so only one that GitHub's queries need can tell them apart.
			Implied: func(hasKey func(string) bool) bool { return !hasKey("repo") },
		},
		Target: func(ctx context.Context, in providers.Evidence, _ providers.Wants, text string) (providers.Target, error) {
			return findTarget(ctx, site, in.Source, text)
		},
		NewWalker: newWalker,
		Flaws:     monitorFlaws,
		Epoch:     epochOf,
	})
}

func findTarget(ctx context.Context, site azdo.Site, source providers.Source, text string) (providers.Target, error) {
	build, err := site.ParseBuild(text)
	if err != nil {
		return providers.Target{}, err
	}
	target := targetOf(site, byProjectName(ctx, source, build))
	if strings.Contains(text, "/") {
		target.Argument = site.WebURL(build)
	}
	return target, nil
}

func targetOf(site azdo.Site, build azdo.BuildRef) providers.Target {
	record := providers.Ref{Class: azdo.ClassBuild, Resource: build.IDs()}
	return providers.Target{Record: record, Number: build.ID, URL: site.WebURL(build)}
}

// byProjectName files a build that was given by its project's id under the name, which is what people ask for. If
// the record cannot be read, the step that fetches it will say why.
func byProjectName(ctx context.Context, source providers.Source, ref azdo.BuildRef) azdo.BuildRef {
	if !text.IsGUID(ref.Name) {
		return ref
	}
	build, err := azdo.Reader{Source: source, BuildRef: ref}.Build(ctx)
	if named := (azdo.Project{Org: ref.Org, Name: build.Project.Name}); err == nil && named.Validate() == nil {
		ref.Project = named
	}
	return ref
}

func epochOf(ctx context.Context, source providers.Source, record providers.Ref) (epoch string, attempt int64, err error) {
	if record.Class == helix.ClassJob {
		job, err := providers.Read[struct{ Finished string }](ctx, source, record)
		return job.Finished, 1, err
	}
	reader := azdo.Reader{Source: source, BuildRef: azdo.BuildOf(record.Resource)}
	build, err := reader.Build(ctx)
	attempt = 1
	if err == nil && !build.Finished() {
		timeline, _, _ := reader.Timeline(ctx, "")
		for _, step := range timeline.Records {
			attempt = max(attempt, int64(step.Attempt))
		}
	}
	return build.Epoch(), attempt, err
}
