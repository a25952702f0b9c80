package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

// ResolveLink reads the URL of a run, or of one of its attempts or jobs, as people paste it. For a page of Gitea's it takes
// the run and job whose own records name that page, so it cannot mistake a number for an id. Any other link opens nothing.
func (s Site) ResolveLink(ctx context.Context, in providers.Evidence, text string) (Link, error) {
	parsed, err := s.parse(text)
	if err != nil || parsed.pageNumber == 0 {
		return parsed.Link, err
	}
	link := parsed.Link
	if link.Run.ID = heldRunAt(ctx, in, parsed); link.Run.ID == 0 {
		link.Run.ID, err = s.listedRunAt(ctx, in.Source, parsed)
	}
	if err == nil && parsed.jobIndex != "" {
		link.JobID, err = jobAt(ctx, Reader{Source: in.Source, RunRef: link.Run}, parsed)
	}
	if err != nil {
		return Link{}, s.withRecovery(in, text, err)
	}
	return link, nil
}

// withRecovery gives a snapshot's miss the command that collects the page's run, since no key names that yet.
func (s Site) withRecovery(in providers.Evidence, text string, err error) error {
	miss := providers.AsError(err)
	if miss == nil || miss.Kind != providers.NotInSnapshot || miss.Resource.Recovery != nil {
		return err
	}
	page, _ := s.PlainURL(text)
	recovery := providers.Recollection([]string{"collect", "github-run", page}, "run", fmt.Append(nil, page, in.Now().UnixMilli()))
	miss.Resource.Recovery = recovery
	miss.Message = fmt.Sprintf("%s was not collected. With %s unset, this collects it: %s", page, providers.SnapshotVariable, recovery.Command)
	return miss
}

// heldRunAt returns 0 unless a held run has that page, and still has when its record is read afresh. What cannot be
// read is left to the provider's list.
func heldRunAt(ctx context.Context, in providers.Evidence, page parsedURL) int64 {
	held, _ := HeldRuns(ctx, in.Held, in.Catalog, page.Run.Repo)
	i := slices.IndexFunc(held, func(run Run) bool { return run.pageNumber() == page.pageNumber })
	if i < 0 {
		return 0
	}
	run, err := Reader{Source: in.Source, RunRef: RunRef{Repo: page.Run.Repo, ID: held[i].ID}}.Run(ctx)
	if err == nil && run.pageNumber() != page.pageNumber {
		return 0
	}
	return held[i].ID
}

// listedRunAt reads the list, newest first, down to the page's number, since Gitea has no route that takes one.
func (s Site) listedRunAt(ctx context.Context, source providers.Source, page parsedURL) (int64, error) {
	query := Query{Repo: page.Run.Repo}
	for run, err := range s.ScanRuns(ctx, source, query, &ScanStats{}) {
		if err != nil || run.pageNumber() == page.pageNumber {
			return run.ID, err
		}
		if run.pageNumber() < page.pageNumber {
			break
		}
	}
	return 0, query.list(query.window()).Errorf(providers.NotFound,
		"%s has no run number %d. It was deleted, or is too new for a list that is up to %s old", query.Repo, page.pageNumber, listed)
}

func jobAt(ctx context.Context, run Reader, page parsedURL) (int64, error) {
	for job, err := range run.Jobs(ctx) {
		if err != nil || strings.HasSuffix(job.HTMLURL, "/jobs/"+page.jobIndex) {
			return job.ID, err
		}
	}
	return 0, run.JobsRef().Errorf(providers.NotFound, "run number %d of %s has no job at /jobs/%.20s",
		page.pageNumber, run.Repo, page.jobIndex)
}
