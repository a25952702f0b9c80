package providers

import (
	"context"
)

// Comparer is a Provider that knows what was committed between two of its runs.
type Comparer interface {
	// ChangesBetween is given runs of one project, with different commits. What the provider does not give goes to gaps.
	// With Outline it reads only the commits, and with Causes the files too.
	ChangesBetween(ctx context.Context, in Evidence, from, to Run, detail Detail, gaps *Gaps) (Changes, error)
}

// Committed is a RunReader that knows some of the commits which its run brought, without comparing it with another.
type Committed interface {
	// Commits are newest first.
	Commits(ctx context.Context) ([]Commit, error)
}

// Changes is what a run's commit has that an earlier run's does not.
type Changes struct {
	// Known is false if not even the commits could be read, so that none does not mean that nothing changed.
	Known bool
	// Commits are newest first.
	Commits []Commit
	// Files are paths from the repository's root, or nil if they are not known.
	Files []string
	// Behind counts the commits that only the earlier run has, where the provider tells it.
	Behind int
}

// Commit is one commit. Its text is the provider's own.
type Commit struct {
	ID, Message, Author string
	// Files is nil if they are not known.
	Files []string
}

// MaxCommitsRead is how many of the newest commits have their own files read, at a request each.
const MaxCommitsRead = 10

var commitHash = lazyRegexp(`^[0-9a-fA-F]{7,64}$`)

// CheckCommits refuses what is no commit's hash, and could be read as a branch or as another route.
func CheckCommits(ref Ref, commits ...string) error {
	for _, commit := range commits {
		if !commitHash().MatchString(commit) {
			return ref.Errorf(NotFound, "%.80q is not the hash of a commit", commit)
		}
	}
	return nil
}

// ChangesBetween asks the runs' provider, if it is a Comparer. An error is local.
func (s Set) ChangesBetween(ctx context.Context, in Evidence, from, to Run, detail Detail, gaps *Gaps) (Changes, error) {
	provider, _ := s.Of(to.Key)
	comparer, isComparer := provider.(Comparer)
	_, isOneProject := OnlyProject(to.Key.Provider(), []Key{from.ID, to.ID})
	switch {
	case from.Commit != "" && from.Commit == to.Commit:
		return Changes{Known: true, Files: []string{}}, nil
	case !commitHash().MatchString(from.Commit) || !commitHash().MatchString(to.Commit):
		gaps.Addf(GapNotCollected, "the commits between are not known, since a run does not name its commit by a hash")
	case !isComparer || !isOneProject:
		gaps.Addf(GapNotCollected, "no provider lists the commits between these runs; in a clone, run git log --stat %.12s..%.12s",
			from.Commit, to.Commit)
	default:
		return comparer.ChangesBetween(ctx, in, from, to, detail, gaps)
	}
	return Changes{}, nil
}

// ReadFilesOfEach gives the newest commits their own files. An only commit has those of the whole.
func (c *Changes) ReadFilesOfEach(ctx context.Context, gaps *Gaps, read func(context.Context, Commit) ([]string, error)) error {
	if len(c.Commits) == 1 {
		c.Commits[0].Files = c.Files
		return nil
	}
	if len(c.Commits) > MaxCommitsRead {
		gaps.Addf(GapNotCollected, "only the newest %d commits were asked for their own files", MaxCommitsRead)
	}
	readings, err := ReadEach(ctx, c.Commits[:min(len(c.Commits), MaxCommitsRead)], Parallel, read)
	for i, files := range Values(readings, gaps) {
		c.Commits[i].Files = files
	}
	return err
}
