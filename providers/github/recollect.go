package github

import (
	"context"
	"slices"

	"github.com/hlx/hlx/providers"
)

// Recollect has no command for a list of runs, since its tool knows the question.
func (p provider) Recollect(ctx context.Context, in providers.Evidence, miss providers.Miss) (providers.Key, []string) {
	if miss.Query != "" && miss.RunID == 0 {
		return "", nil
	}
	run := runFor(ctx, in, miss)
	if run.ID == 0 {
		return "", nil
	}
	page := p.heldURL(ctx, in, run)
	argv := []string{"collect", "github-run", page}
	own := miss.Argv
	// The snapshot's own command takes only a part of a run of its baseline, and no flag adds to that.
	isOfAnother := (miss.RunID != 0 || miss.Holder != "") && miss.Subject.BuildID != 0 && miss.Subject.BuildID != run.ID
	if len(own) > 2 && slices.Equal(own[:2], argv[:2]) && !isOfAnother && providers.Holds(ctx, in.Source, run.Ref()) {
		argv = slices.Clone(own)
		// An earlier hlx wrote a run's id where Gitea's page has its number.
		if at := slices.IndexFunc(argv, IsRunURL); at >= 0 && p.IsGitea() {
			argv[at] = page
		}
	}
	switch {
	case miss.RunID != 0 && miss.Class != ClassAttempt && miss.Query == "":
	case miss.Holder != "" && (miss.Class == ClassJob || miss.Class == ClassJobLog) && miss.Scopes.Logs != "all":
		argv = append(argv, "--log-scope", "all")
	default:
		argv = append(argv, "--include-key", string(miss.AtPage(0).Key()))
	}
	return run.Ref().Key(), argv
}

// runFor returns the run whose collection can take a resource. A job or artifact that no held run lists goes with the
// newest of its repository.
func runFor(ctx context.Context, in providers.Evidence, miss providers.Miss) RunRef {
	run := RunOf(miss.Resource)
	if holder, unknown := ClassRun.Parse(miss.Holder); unknown == nil {
		return RunOf(holder.Resource)
	}
	if run.ID == 0 {
		// What cannot be read only makes the command less exact.
		if held, _ := HeldRuns(ctx, in.Source, in.Catalog, run.Repo); len(held) > 0 {
			run.ID = held[0].ID
		}
	}
	return run
}

// heldURL returns a run's page. One that is not held has an address all the same.
func (s Site) heldURL(ctx context.Context, in providers.Evidence, run RunRef) string {
	record, _ := Reader{Source: in.Held, RunRef: run}.Run(ctx)
	return s.PageURL(run, record)
}
