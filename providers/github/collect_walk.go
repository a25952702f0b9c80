package github

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strconv"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	phaseRun  = "github_root"
	phaseJobs = "github.jobs"
	// maxAttempts is twice the re-runs that GitHub allows, so a false count cannot make requests without end.
	maxAttempts = 100
)

// walker implements providers.Walker.
type walker struct {
	providers.Walk
	site      Site
	ref       RunRef
	run       Run
	artifacts []Artifact
}

func (s Site) newWalker(walk providers.Walk) providers.Walker {
	return &walker{Walk: walk, site: s, ref: RunOf(walk.Run.Record.Resource)}
}

func (w *walker) reader(source providers.Source) Reader {
	return Reader{Source: source, RunRef: w.ref}
}

// ReadRecord takes the list of workflows if the record may not name its own. Without the list the workflow goes by
// its file, so that is no gap.
func (w *walker) ReadRecord(ctx context.Context, source providers.Source) (providers.Record, error) {
	run, err := w.reader(source).Run(ctx)
	w.run = run
	if run.ID != 0 && run.HidesWorkflowName() {
		s := providers.Step{ID: "github.workflows", Phase: phaseRun, Ref: w.ref.Repo.WorkflowsRef(), Optional: true}
		providers.FetchList(ctx, w, s, func(s providers.Source) ([]Workflow, error) { return ReadWorkflows(ctx, s, w.ref.Repo) })
	}
	return providers.Record{
		Epoch: run.Epoch(), PipelineID: run.WorkflowID, Status: run.Status, Result: run.Conclusion,
		Branch: run.HeadBranch, Commit: run.HeadSHA,
	}, err
}

func (w *walker) FetchEvidence(ctx context.Context) {
	for attempt := max(1, w.run.Attempt()-maxAttempts); attempt < w.run.Attempt(); attempt++ {
		s := providers.Step{ID: fmt.Sprint("github.attempt:", attempt), Phase: phaseRun, Ref: w.ref.AttemptRef(attempt), Settled: true}
		s.MayBeAbsent = w.site.IsGitea()
		w.Go("", func() { providers.FetchWhole(ctx, w, s) })
	}
	w.Go("", func() {
		s := providers.Step{ID: "github.artifacts", Phase: phaseRun, Ref: w.ref.ArtifactsRef()}
		w.artifacts, _ = providers.FetchList(ctx, w, s, func(s providers.Source) ([]Artifact, error) { return w.reader(s).Artifacts(ctx) })
	})
	w.SkipScope("log-scope", w.LogScope, providers.Step{ID: "github.logs", Phase: phaseJobs, Ref: w.ref.Repo.JobLogRef(0)})
	jobs := providers.Step{ID: "github.jobs", Phase: phaseRun, Ref: w.ref.JobsRef()}
	providers.FetchRows(ctx, w, jobs, func(s providers.Source) iter.Seq2[Job, error] { return w.reader(s).Jobs(ctx) }, func(job Job) {
		w.collectJob(ctx, job)
	})
	w.Wait()
}

// collectJob leaves a job that is still running, since GitHub has no log of it yet.
func (w *walker) collectJob(ctx context.Context, job Job) {
	if !job.Finished() {
		w.Running(providers.RunningRecord{
			RecordID: strconv.FormatInt(job.ID, 10), Type: "Job", Name: job.Name, State: job.Status,
		})
		return
	}
	scope, repo := w.LogScope, w.ref.Repo
	wantsLog := scope == providers.ScopeAll && job.Conclusion != Skipped || scope == providers.ScopeFailed && job.Failed()
	if !wantsLog && !job.Failed() {
		return
	}
	stepOf := func(name string, ref providers.Ref, optional bool) providers.Step {
		return providers.Step{ID: fmt.Sprintf("github.%s:%d", name, job.ID), Phase: phaseJobs, Ref: ref, Optional: optional}
	}
	w.Go("", func() {
		providers.FetchWhole(ctx, w, stepOf("job", repo.JobRef(job.ID), false))
		if w.site.HasAnnotations() {
			// A fine-grained token may not read annotations, and the log holds the same lines.
			annotations := stepOf("annotations", repo.AnnotationsRef(job.ID), true)
			w.Go(string(annotations.Ref.Key()), func() {
				providers.FetchList(ctx, w, annotations, func(s providers.Source) ([]Annotation, error) {
					return Annotations(ctx, s, repo, job.ID)
				})
			})
		}
		if wantsLog {
			// A job that was cancelled before it started has no log.
			providers.FetchWhole(ctx, w, stepOf("log", repo.JobLogRef(job.ID), job.NeverStarted() && job.Conclusion != Failure))
		}
	})
}

// FetchFiles takes test reports by default, since they expire long before anyone has finished with a failure. One
// that is marked as expired is asked for too, so that replay can repeat GitHub's own answer.
func (w *walker) FetchFiles(ctx context.Context) bool {
	pattern, matches := w.DownloadArtifacts, 0
	text.Sort(w.artifacts, func(a, b Artifact) int { return cmp.Compare(a.ID, b.ID) })
	for _, artifact := range w.artifacts {
		named := pattern != "" && providers.MatchName(pattern, artifact.Name)
		if named {
			matches++
		}
		w.Download(ctx, providers.Step{
			ID: fmt.Sprint("github.artifact:", artifact.ID), Phase: "github_bytes", Ref: w.ref.Repo.ArtifactRef(artifact.ID),
			Named: named, Optional: !named && (w.TestScope == providers.ScopeNone || !artifact.LooksLikeTestReport()),
		}, "download-artifacts")
	}
	if pattern != "" && matches == 0 {
		s := providers.Step{ID: "github.artifact:none", Phase: "github_bytes", Ref: w.ref.ArtifactsRef()}
		w.Skip(s, providers.SkipNoMatches, "the selection of artifacts matched nothing; check its pattern against the list")
	}
	return pattern != ""
}
