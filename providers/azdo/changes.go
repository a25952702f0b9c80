package azdo

import (
	"context"
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// What is asked for of the changes between two builds, in one page each.
const (
	MaxCommitsBetween = 200
	MaxChangedFiles   = 1000
)

// gitChanges is the answer for two commits, or for one.
type gitChanges struct {
	BehindCount int
	Changes     []struct {
		Item struct {
			Path     string
			IsFolder bool
		}
	}
}

// paths is nil if no list was sent.
func (g gitChanges) paths() []string {
	if g.Changes == nil {
		return nil
	}
	paths := []string{}
	for _, change := range g.Changes {
		if !change.Item.IsFolder {
			paths = append(paths, strings.TrimPrefix(change.Item.Path, "/"))
		}
	}
	return paths
}

// ChangesBetween implements providers.Comparer.
func (provider) ChangesBetween(
	ctx context.Context, in providers.Evidence, from, to providers.Run, detail providers.Detail, gaps *providers.Gaps,
) (providers.Changes, error) {
	earlier, err := ClassBuild.Parse(from.Key)
	if err != nil {
		return providers.Changes{}, err
	}
	build, err := ClassBuild.Parse(to.Key)
	if err != nil {
		return providers.Changes{}, err
	}
	since := build.Resource
	since.Query = fmt.Sprint(earlier.BuildID)
	listed, err := wholeList[Change](ctx, in.Source, ClassChangesSince.Of(since))
	if err != nil {
		return providers.Changes{}, gaps.Absorb(err)
	}
	changes := providers.Changes{Known: true, Commits: text.Map(listed, Change.neutral)}
	if len(listed) >= MaxCommitsBetween {
		gaps.Addf(providers.GapLimit, "Azure DevOps lists at most %d commits, so there may be more", MaxCommitsBetween)
	}
	if detail == providers.Causes {
		err = gaps.Absorb(readerOf(in.Source, build).addFiles(ctx, &changes, from.Commit, gaps))
	}
	return changes, err
}

func (c Change) neutral() providers.Commit {
	return providers.Commit{ID: c.ID, Message: c.Message, Author: c.Author.DisplayName}
}

// Commits implements providers.Committed.
func (r *runReader) Commits(ctx context.Context) ([]providers.Commit, error) {
	listed, err := providers.All(r.reader.Changes(ctx))
	return text.Map(listed, Change.neutral), err
}

// addFiles asks Azure Repos, which needs the scope Code (read).
func (r Reader) addFiles(ctx context.Context, changes *providers.Changes, base string, gaps *providers.Gaps) error {
	build, err := r.Build(ctx)
	if err != nil {
		return err
	}
	if !strings.EqualFold(build.Repository.Type, "TfsGit") {
		gaps.Addf(providers.GapNotCollected, "Azure DevOps lists changed files only for Azure Repos; in a clone, run git diff --stat %.12s...%.12s",
			base, build.SourceVersion)
		return nil
	}
	read := func(ctx context.Context, class *providers.Class, query string) (gitChanges, error) {
		ids := r.IDs()
		ids.Name, ids.Query = build.Repository.ID, query
		return providers.Read[gitChanges](ctx, r.Source, class.Of(ids))
	}
	diff, err := read(ctx, ClassDiff, base+"..."+build.SourceVersion)
	if providers.IsKind(err, providers.AccessDenied) {
		gaps.AddAbout(providers.AsError(err), "the changed files need a token with the scope Code (read)")
		return nil
	} else if err != nil {
		return err
	}
	if len(diff.Changes) >= MaxChangedFiles {
		gaps.Addf(providers.GapLimit, "only the first %d changed files and folders were listed", MaxChangedFiles)
	}
	changes.Files, changes.Behind = diff.paths(), diff.BehindCount
	return changes.ReadFilesOfEach(ctx, gaps, func(ctx context.Context, commit providers.Commit) ([]string, error) {
		own, err := read(ctx, ClassCommitFiles, commit.ID)
		return own.paths(), err
	})
}
