package github

import (
	"context"
	"slices"
	"strings"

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
			Example: `{"repo": "acme/web", "status": "failure", "last": "24h"}`,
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
