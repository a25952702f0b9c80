package simci

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// The commits of a repository are those that its builds and runs bring. They form one line, in the order of queueing.

// brought is the commits of one build or run, newest first.
type brought struct {
	head    string
	changes []Change
}

// changesBetween returns, newest first, what lies after base and up to head in a line that has the newest first.
func changesBetween(line []brought, base, head string) (changes []Change, behind int, found bool) {
	indexOf := func(commit string) int {
		return slices.IndexFunc(line, func(b brought) bool { return b.head == commit })
	}
	from, to := indexOf(base), indexOf(head)
	if from < 0 || to < 0 {
		return nil, 0, false
	}
	for _, b := range line[min(from, to):max(from, to)] {
		changes = append(changes, b.changes...)
	}
	if from < to {
		return nil, len(changes), true
	}
	return changes, 0, true
}

func changeIn(line []brought, id string) (Change, bool) {
	for _, b := range line {
		if at := slices.IndexFunc(b.changes, func(change Change) bool { return change.ID == id }); at >= 0 {
			return b.changes[at], true
		}
	}
	return Change{}, false
}

func filesOf(changes ...Change) []string {
	files := []string{}
	for _, change := range changes {
		files = append(files, change.Files...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (c *call) runLine() []brought {
	return mapped(c.repoRuns(), func(r *Run) brought {
		if r.Changes == nil {
			return brought{r.SHA, []Change{{ID: r.SHA, Message: r.Title, Author: r.Actor, Files: []string{"README.md"}}}}
		}
		return brought{r.SHA, r.Changes}
	})
}

type changedFileJSON struct {
	Filename string `json:"filename"`
	Status   string `json:"status"`
	Patch    string `json:"patch"`
}

// PatchedCode is in the patch of every file that a commit on GitHub changed.
const PatchedCode = "priceFormula"

type commitRecordJSON struct {
	SHA    string `json:"sha"`
	Commit struct {
		Message string `json:"message"`
		Author  struct {
			Name string `json:"name"`
		} `json:"author"`
	} `json:"commit"`
	Files []changedFileJSON `json:"files,omitzero"`
}

func commitOf(change Change) (commit commitRecordJSON) {
	commit.SHA, commit.Commit.Message, commit.Commit.Author.Name = change.ID, change.Message, change.Author
	return commit
}

func changedFiles(changes ...Change) []changedFileJSON {
	const maxFiles = 300
	return mapped(window(filesOf(changes...), 0, maxFiles), func(path string) changedFileJSON {
		return changedFileJSON{path, "modified", "@@ -1 +1 @@\n+say(\"a\\\\\", " + PatchedCode + ")"}
	})
}

func (c *call) comparison() reply {
	const maxCommits = 250
	base, head, _ := strings.Cut(c.args[0], "...")
	changes, behind, found := changesBetween(c.runLine(), base, head)
	if !found {
		return c.githubNotFound()
	}
	commits := mapped(window(changes, 0, maxCommits), commitOf)
	slices.Reverse(commits)
	return okJSON(struct {
		Behind  int                `json:"behind_by"`
		Total   int                `json:"total_commits"`
		Commits []commitRecordJSON `json:"commits"`
		Files   []changedFileJSON  `json:"files"`
	}{behind, len(changes), commits, changedFiles(changes...)})
}

func (c *call) commit() reply {
	change, found := changeIn(c.runLine(), c.args[0])
	if !found {
		return c.failure(http.StatusUnprocessableEntity, "", "No commit found for SHA: "+c.args[0])
	}
	commit := commitOf(change)
	commit.Files = changedFiles(change)
	return okJSON(commit)
}

func (c *call) buildLine(isWanted func(*Build) bool) []brought {
	var builds []*Build
	for _, b := range c.builds {
		if c.inProject(b) && isWanted(b) {
			builds = append(builds, b)
		}
	}
	slices.SortFunc(builds, func(a, b *Build) int { return cmp.Or(b.QueueTime.Compare(a.QueueTime), cmp.Compare(b.ID, a.ID)) })
	return mapped(builds, func(b *Build) brought { return brought{b.SourceVersion, b.Changes} })
}

func (c *call) changesBetweenBuilds() reply {
	from, to := c.projectBuild(c.param("fromBuildId")), c.projectBuild(c.param("toBuildId"))
	if from == nil || to == nil {
		return c.notFound("BuildNotFoundException", fmt.Sprintf("build %s or %s", c.param("fromBuildId"), c.param("toBuildId")))
	}
	line := c.buildLine(func(b *Build) bool { return b.Repository == to.Repository })
	changes, _, _ := changesBetween(line, from.SourceVersion, to.SourceVersion)
	return okJSON(listOf(mapped(window(changes, 0, cmp.Or(c.number("$top"), defaultChanges)), to.changeJSON)))
}

func (c *call) azureReposLine() []brought {
	return c.buildLine(func(b *Build) bool { return b.RepositoryType == "TfsGit" && b.Repository == c.args[0] })
}

func (c *call) gitDiff() reply {
	changes, behind, found := changesBetween(c.azureReposLine(), c.param("baseVersion"), c.param("targetVersion"))
	return c.gitChanges(found, behind, changes...)
}

func (c *call) gitCommitChanges() reply {
	change, found := changeIn(c.azureReposLine(), c.args[1])
	return c.gitChanges(found, 0, change)
}

// gitChanges lists a changed folder too, as the service does.
func (c *call) gitChanges(found bool, behind int, changes ...Change) reply {
	if !found {
		return c.notFound("GitUnresolvableToCommitException", "commit")
	}
	type item struct {
		Path     string `json:"path"`
		IsFolder bool   `json:"isFolder,omitempty"`
	}
	type row struct {
		Item item `json:"item"`
	}
	rows := mapped(filesOf(changes...), func(path string) row { return row{item{Path: "/" + path}} })
	return okJSON(struct {
		Behind  int   `json:"behindCount,omitempty"`
		Changes []row `json:"changes"`
	}{behind, window(append([]row{{item{"/", true}}}, rows...), 0, cmp.Or(c.number("$top"), c.number("top"), 100))})
}
