package github

import (
	"context"
	"fmt"
	"strings"

	"github.com/hlx/hlx/providers"
)

// runReader implements providers.RunReader.
type runReader struct {
	site   Site
	reader Reader
	record Run
	run    providers.Run
	// executions and broken are known once the jobs have been read with their causes.
	executions []*execution
	broken     []*execution
}

func (p provider) Open(ctx context.Context, in providers.Evidence, key providers.Key) (providers.RunReader, error) {
	ref, err := ClassRun.Parse(key)
	if err != nil {
		return nil, err
	}
	r := &runReader{site: p.Site, reader: Reader{Source: in.Source, RunRef: RunOf(ref.Resource)}}
	if r.record, err = r.reader.Run(ctx); err != nil {
		return nil, err
	}
	workflows, err := WorkflowsFor(ctx, in.Source, r.reader.Repo, r.record)
	r.run = p.describe(r.reader.RunRef, r.record, workflows)
	return r, err
}

func (r *runReader) Run() providers.Run { return r.run }

// Neutral puts a repository's run in the model that all providers share.
func (s Site) Neutral(repo Repo, record Run, workflows Workflows) providers.Run {
	return s.describe(RunRef{Repo: repo, ID: record.ID}, record, workflows)
}

func (s Site) describe(ref RunRef, record Run, workflows Workflows) providers.Run {
	// A key has lost the name's capitals.
	if spelled, err := ParseRepo(record.Repository.FullName); err == nil && spelled.Folded() == ref.Repo.Folded() {
		ref.Repo = spelled
	}
	run := providers.Run{
		Key: ref.Ref().Key(), ID: ref.Ref().Key(), PipelineID: providers.Key(fmt.Sprint(ref.Repo.Prefix(), "/workflows/", record.WorkflowKey())),
		Number: fmt.Sprint(record.RunNumber), Pipeline: workflows.NameOf(record), URL: s.PageURL(ref, record),
		Branch: record.branch(), TargetBranch: record.targetBranch(), Commit: record.HeadSHA, DefaultBranch: record.Repository.DefaultBranch,
		Queued: record.CreatedAt, Epoch: record.Epoch(), State: record.neutral(record.RunStartedAt, record.UpdatedAt),
		ForPullRequest: strings.HasPrefix(record.Event, "pull_request"), More: ref.Repo.call("fetch_pipeline_run", "run_id", ref.ID),
	}
	if record.datedByStart {
		run.Sequence = record.ID
	}
	return run
}

// neutral puts a state in the words that all providers share.
func (s State) neutral(started, finished providers.Time) providers.State {
	state := providers.State{Word: s.Outcome(), Started: started, Finished: finished}
	switch {
	case s.Conclusion == Success:
		state.Outcome = providers.Passed
	case s.Conclusion == Cancelled:
		state.Outcome = providers.Cancelled
	case s.Failed():
		state.Outcome = providers.Failed
	case s.Finished():
		// It was skipped, or is neutral, stale or waiting for approval. None of those ran to a verdict.
		state.Outcome = providers.Skipped
	case s.Status == "in_progress":
		state.Outcome, state.Finished = providers.Running, providers.Time{}
	default:
		state.Outcome, state.Finished = providers.Pending, providers.Time{}
	}
	return state
}

// branch names a fork's with its owner, or its main would pass for the repository's own.
func (r Run) branch() string {
	if head := r.HeadRepository.FullName; head != "" && !strings.EqualFold(head, r.Repository.FullName) {
		owner, _, _ := strings.Cut(head, "/")
		return owner + ":" + r.HeadBranch
	}
	// Gitea gives no branch for a pull request or a tag, but ends the path in the ref.
	if _, ref, found := strings.Cut(r.Path, "@"); found && r.HeadBranch == "" {
		return ref
	}
	return r.HeadBranch
}

// targetBranch is empty unless it is certain. A run lists every open pull request of its branch, whatever started it.
func (r Run) targetBranch() string {
	if len(r.PullRequests) != 1 || !strings.HasPrefix(r.Event, "pull_request") || r.branch() != r.HeadBranch {
		return ""
	}
	return r.PullRequests[0].Base.Ref
}

// call is a call of a tool on the repository.
func (r Repo) call(tool string, pairs ...any) *providers.Call {
	return providers.NewCall(tool, append(pairs, "repo", r.Folded().String())...)
}
