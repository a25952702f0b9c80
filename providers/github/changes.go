package github

import (
	"context"
	"slices"

	"github.com/hlx/hlx/providers"
)

// maxListedFiles is where GitHub ends the files of a comparison, without saying so.
const maxListedFiles = 300

// comparison is the answer to base...head. Gitea's has the newest commit first, and files only on each commit.
type comparison struct {
	TotalCommits int `json:"total_commits"`
	BehindBy     int `json:"behind_by"`
	Commits      []commitRecord
	Files        changedFiles
}

type commitRecord struct {
	SHA    string
	Commit struct {
		Message string
		Author  struct{ Name string }
	}
	Files changedFiles
}

type changedFiles []struct {
	Filename string
	Previous string `json:"previous_filename"`
}

// paths has both names of a file that was renamed, and is nil if no list was sent.
func (files changedFiles) paths() []string {
	if files == nil {
		return nil
	}
	paths := []string{}
	for _, file := range files {
		paths = append(paths, file.Filename)
		if file.Previous != "" {
			paths = append(paths, file.Previous)
		}
	}
	return paths
}

// ChangesBetween implements providers.Comparer.
func (p provider) ChangesBetween(
	ctx context.Context, in providers.Evidence, from, to providers.Run, detail providers.Detail, gaps *providers.Gaps,
) (providers.Changes, error) {
	run, err := ClassRun.Parse(to.Key)
	if err != nil {
		return providers.Changes{}, err
	}
	refOf := func(class *providers.Class, query string) providers.Ref {
		ids := run.Resource
		ids.Query = query
		return class.Of(ids)
	}
	listed, err := providers.Read[comparison](ctx, in.Source, refOf(ClassComparison, from.Commit+"..."+to.Commit))
	if err != nil {
		return providers.Changes{}, gaps.Absorb(err)
	}
	changes := listed.neutral(p.IsGitea())
	if listed.TotalCommits > len(listed.Commits) {
		gaps.Addf(providers.GapLimit, "the provider lists only %d of the %d commits between", len(listed.Commits), listed.TotalCommits)
	}
	if p.IsGitea() || detail == providers.Outline {
		return changes, nil
	}
	if len(listed.Files) >= maxListedFiles {
		gaps.Addf(providers.GapLimit, "GitHub lists at most %d changed files, so there may be more", maxListedFiles)
	}
	err = changes.ReadFilesOfEach(ctx, gaps, func(ctx context.Context, commit providers.Commit) ([]string, error) {
		record, err := providers.Read[commitRecord](ctx, in.Source, refOf(ClassCommit, commit.ID))
		return record.Files.paths(), err
	})
	return changes, err
}

// Commits implements providers.Committed. A run's record has only its head commit, and Gitea's not even that.
func (r *runReader) Commits(ctx context.Context) ([]providers.Commit, error) {
	record, err := providers.Read[struct {
		Head struct {
			Message string
			Author  struct{ Name string }
		} `json:"head_commit"`
	}](ctx, r.reader.Source, r.reader.Ref())
	return []providers.Commit{{ID: r.run.Commit, Message: record.Head.Message, Author: record.Head.Author.Name}}, err
}

func (c comparison) neutral(isGitea bool) providers.Changes {
	changes := providers.Changes{Known: true, Files: c.Files.paths(), Behind: c.BehindBy}
	for _, record := range c.Commits {
		commit := providers.Commit{ID: record.SHA, Message: record.Commit.Message, Author: record.Commit.Author.Name, Files: record.Files.paths()}
		changes.Commits, changes.Files = append(changes.Commits, commit), append(changes.Files, commit.Files...)
	}
	if !isGitea {
		slices.Reverse(changes.Commits)
	}
	slices.Sort(changes.Files)
	changes.Files = slices.Compact(changes.Files)
	return changes
}
