package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/ci/search"
	"github.com/hlx/hlx/internal/ci/tools/searchtools"
	"github.com/hlx/hlx/internal/text"
)

func searchCommand() *cli.Command {
	return alias{
		path: "search", tool: "hlx_search", args: "<pattern>", usage: "search the logs and test failures of every build in the snapshot or the cache",
		details: "Nothing is fetched. Exits 0 with or without a match, and 2 if evidence that is held could not be read.",
		run: bound(func(v invocation, in searchtools.Input) error {
			ctx, stop := withHeartbeat(v.ctx(), v.App.ErrWriter)
			out, err := searchtools.Find(ctx, v.env, in)
			if stop(); err != nil {
				return err
			}
			return printer[searchtools.Output]{text: printSearch, verdict: searchVerdict}.print(v.Context, out)
		}),
	}.command("search")
}

func printSearch(s screen, out searchtools.Output) {
	for _, group := range out.Builds {
		s.line("%s: %d matching", bold(searchedBuild(group.Build)), group.MatchCount)
		for i, match := range group.Matches {
			if place := matchPlace(match); i == 0 || place != matchPlace(group.Matches[i-1]) {
				s.line("  %s", faint(place))
			}
			s.line("  %6d: %s", match.Line, match.Text)
		}
		s.line("")
	}
	s.line("%-12s %d (builds: %d)", "Matches:", out.TotalMatches, out.MatchingBuilds)
	if out.FirstSeen != nil {
		s.field("First seen", searchedBuild(*out.FirstSeen))
		s.field("Last seen", searchedBuild(*out.LastSeen))
	}
	read := out.Searched
	s.field("Searched", fmt.Sprintf("%s of the %s (builds: %d, logs: %d, consoles: %d, test failures: %d)",
		text.ByteSize(read.Bytes), out.Scope, read.Builds, read.Logs, read.Consoles, read.TestFailures))
}

func searchVerdict(notes screen, out searchtools.Output) error {
	if notes.note(out.Note); out.NextCursor != "" {
		notes.line("More matches follow: add --cursor %s, raise --limit, or see more builds with --per-build 1", out.NextCursor)
	}
	return notes.gaps(out.Gaps)
}

func searchedBuild(b searchtools.Build) string {
	var name, queued string
	switch {
	case b.BuildID != 0:
		name = fmt.Sprintf("%s/%s build %d", b.Org, b.Project, b.BuildID)
	case b.RunID != 0:
		name = fmt.Sprintf("%s/%s run %d", b.RepoOwner, b.Repo, b.RunID)
	case b.Job != 0:
		name = fmt.Sprintf("%s/%s job %d", b.RepoOwner, b.Repo, b.Job)
	case b.JobID != "":
		name = "Helix job " + b.JobID
	default:
		name = string(b.Record)
	}
	if !b.Time.IsZero() {
		queued = b.Time.UTC().Format(time.DateTime)
	}
	if b.Baseline {
		name += " (baseline, held in part)"
	}
	return joined(name, b.Pipeline, b.Branch, b.Result, queued)
}

func matchPlace(m searchtools.Match) string {
	switch m.Kind {
	case search.KindConsole:
		return fmt.Sprintf("console of %s, Helix job %s", m.WorkItem, m.JobID)
	case search.KindTest:
		return fmt.Sprintf("%s of test %s, run %d, result %d", m.Field, m.Name, m.RunID, m.ResultID)
	}
	if id := cmp.Or(m.LogID, m.Job); id != 0 {
		return joined(fmt.Sprint("log ", id), m.Name)
	}
	return "log " + cmp.Or(m.Name, string(m.Log))
}
