package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Suites lists the artifacts whose names promise test reports, if a job failed. GitHub does not say which job uploaded
// one, so its time must tell. Those that a failed job may have made come first.
func (r *runReader) Suites(ctx context.Context, gaps *providers.Gaps) ([]providers.Suite, error) {
	if r.executions == nil {
		if _, err := r.Jobs(ctx, providers.Causes, new(providers.Gaps)); err != nil {
			return nil, err
		}
	}
	if len(r.broken) == 0 {
		return nil, nil
	}
	all, err := r.reader.Artifacts(ctx)
	reports := slices.DeleteFunc(slices.Clone(all), func(a Artifact) bool { return !a.LooksLikeTestReport() })
	isStray := func(a Artifact) bool { return !slices.ContainsFunc(r.broken, a.wasMadeDuring) }
	text.Sort(reports, func(a, b Artifact) int {
		return cmp.Or(providers.TrueFirst(!isStray(a), !isStray(b)), cmp.Compare(a.ID, b.ID))
	})
	var suites []providers.Suite
	for _, artifact := range reports {
		selector := artifact.Name
		if slices.ContainsFunc(all, func(other Artifact) bool { return other.Name == artifact.Name && other.ID != artifact.ID }) {
			selector = fmt.Sprint(artifact.ID)
		}
		files := r.reader.Repo.Archive(artifact)
		files.More = func(path string) *providers.Call {
			return providers.NewCall("extract_failure_signal", "run", r.run.URL, "artifactName", selector, "memberPath", path)
		}
		suite := providers.Suite{Name: "artifact " + artifact.Name, Archive: &files, Attempt: r.attemptAt(artifact.CreatedAt)}
		for _, job := range r.broken {
			if artifact.wasMadeDuring(job) || isStray(artifact) && int(job.Attempt()) == suite.Attempt {
				suite.Suspects = append(suite.Suspects, fmt.Sprint(job.ID))
			}
		}
		suites = append(suites, suite)
	}
	return suites, gaps.Absorb(err)
}

// AllSuites implements providers.Tested.
func (r *runReader) AllSuites(ctx context.Context, gaps *providers.Gaps) ([]providers.Suite, error) {
	all, err := r.reader.Artifacts(ctx)
	var reports []providers.Archive
	for _, artifact := range slices.SortedFunc(slices.Values(all), func(a, b Artifact) int { return cmp.Compare(a.ID, b.ID) }) {
		if artifact.LooksLikeTestReport() {
			reports = append(reports, r.reader.Repo.Archive(artifact))
		}
	}
	return providers.SuitesOf(reports), gaps.Absorb(err)
}

// Archive describes an artifact's bytes. One that is listed as expired may still be held.
func (r Repo) Archive(artifact Artifact) providers.Archive {
	return providers.Archive{Name: artifact.Name, File: r.ArtifactRef(artifact.ID), Bytes: artifact.SizeInBytes}
}

func (a Artifact) wasMadeDuring(job *execution) bool {
	return !a.CreatedAt.Before(job.StartedAt.Time) && !a.CreatedAt.After(job.CompletedAt.Time)
}

func (r *runReader) attemptAt(at providers.Time) int {
	attempt := int64(1)
	for _, job := range r.executions {
		if !job.StartedAt.IsZero() && !job.StartedAt.After(at.Time) {
			attempt = max(attempt, job.Attempt())
		}
	}
	return int(attempt)
}
