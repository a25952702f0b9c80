package citools

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	// maxAskedRanges bounds the requests for commits that one page of failures makes.
	maxAskedRanges  = 3
	maxShownCommits = 3
)

// Where the commits between two runs come from.
const (
	// FromProvider is its own list.
	FromProvider = "provider"
	// FromRuns is what the runs between name, where that list is not at hand.
	FromRuns = "runs"
)

// Between is the commits that a failure's first run has, and its last pass does not. The newest is first.
type Between struct {
	Some[CommitRow]
	// Whole is false if there may be more than Count.
	Whole  bool   `json:"whole"`
	Source string `json:"source"`
	// Behind counts the commits that only the last pass has, as after a forced push.
	Behind int `json:"behind,omitempty"`
	// AsAbove says that an earlier row of the page has the same two runs, and with them First and Compare.
	AsAbove bool          `json:"asAbove,omitempty"`
	Compare *tools.Action `json:"compare,omitempty"`
}

// addCommits gives each streak's row its commits. The provider is asked for the first few ranges, so for those that go on.
func (p *pipelineRuns) addCommits(ctx context.Context, streaks []trend.Streak, rows []StreakRow) error {
	known, asked := map[[2]providers.Key]Between{}, 0
	for i, streak := range streaks {
		if streak.LastPass == nil || streak.First.Commit == "" {
			continue
		}
		from, to := *streak.LastPass, streak.First
		ends := [2]providers.Key{from.Key, to.Key}
		if above, found := known[ends]; found {
			above.First, above.Compare, above.AsAbove = nil, nil, true
			rows[i].Commits = &above
			continue
		}
		between := Between{Whole: true, Source: FromRuns}
		var err error
		switch {
		case from.Commit == to.Commit:
		case asked < maxAskedRanges:
			asked++
			between, err = p.askBetween(ctx, from, to)
		default:
			between, err = p.namedBetween(ctx, from, to, false)
		}
		if err != nil {
			return err
		}
		between.Compare = tools.ActionFor(compareTool, CompareInput{RunParam{rows[i].First.Run}, rows[i].LastPass.Run})
		known[ends], rows[i].Commits = between, &between
	}
	return nil
}

// askBetween falls back on what the runs name. The row says so, and a list that is only not held needs no gap.
func (p *pipelineRuns) askBetween(ctx context.Context, from, to providers.Run) (Between, error) {
	var gaps providers.Gaps
	changes, err := p.env.Providers.ChangesBetween(ctx, p.env.Evidence(), from, to, providers.Outline, &gaps)
	if err != nil {
		return Between{}, err
	}
	for _, gap := range gaps {
		switch gap.Kind {
		case providers.GapLimit, providers.GapNotCollected, string(providers.NotInSnapshot):
		case string(providers.AccessDenied), string(providers.NotFound):
			// A token need not read the code, and a forced push can take a commit away.
			p.gaps.Addf(providers.GapNotCollected, "the provider did not list the commits between two runs (%s): %s", gap.Kind, gap.Message)
		default:
			p.gaps.Merge(gap)
		}
	}
	if !changes.Known {
		return p.namedBetween(ctx, from, to, true)
	}
	return Between{Some: newestOf(changes.Commits), Whole: len(gaps) == 0, Source: FromProvider, Behind: changes.Behind}, nil
}

// namedBetween gathers the commits of the runs after one, up to another. With inFull it reads what each says of them.
func (p *pipelineRuns) namedBetween(ctx context.Context, from, to providers.Run, inFull bool) (Between, error) {
	after := func(end providers.Run) int {
		return slices.IndexFunc(p.runs, func(run providers.Run) bool { return run.Key == end.Key }) + 1
	}
	// A run's list may reach back past the last pass, and an old commit may be run again.
	seen := map[string]bool{"": true}
	for _, run := range p.runs[:after(from)] {
		seen[run.Commit] = true
	}
	var commits []providers.Commit
	for _, run := range p.runs[after(from):after(to)] {
		own := []providers.Commit{{ID: run.Commit}}
		if inFull {
			var err error
			if own, err = p.commitsOf(ctx, run); err != nil {
				return Between{}, err
			}
		}
		if old := slices.IndexFunc(own, func(commit providers.Commit) bool { return seen[commit.ID] }); old >= 0 {
			own = own[:old]
		}
		for _, commit := range own {
			seen[commit.ID] = true
		}
		commits = slices.Concat(own, commits)
	}
	return Between{Some: newestOf(commits), Source: FromRuns}, nil
}

// commitsOf makes no request. It has at least the run's own commit.
func (p *pipelineRuns) commitsOf(ctx context.Context, run providers.Run) (commits []providers.Commit, _ error) {
	held := p.env.Evidence()
	held.Source = held.Held
	reader, err := p.env.Providers.Open(ctx, held, run.Key)
	if committed, ok := reader.(providers.Committed); ok && err == nil {
		commits, err = committed.Commits(ctx)
	}
	if err != nil && providers.AsError(err) == nil {
		return nil, err
	}
	if !slices.ContainsFunc(commits, func(commit providers.Commit) bool { return commit.ID == run.Commit }) {
		commits = slices.Insert(commits, 0, providers.Commit{ID: run.Commit})
	}
	return commits, nil
}

func newestOf(commits []providers.Commit) Some[CommitRow] {
	return Some[CommitRow]{len(commits), text.Map(text.First(commits, maxShownCommits), commitRow)}
}
