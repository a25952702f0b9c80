package citools

import (
	"context"
	"errors"
	"slices"

	"github.com/hlx/hlx/internal/ci/compare"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	maxCompareBytes = 4000
	// maxComparedRows is the most rows of each list, if all fit.
	maxComparedRows = 20
	shortRunes      = 120
)

// CompareInput is the input of ci_compare.
type CompareInput struct {
	RunParam
	Other string `json:"other" alias:"base,baseline" doc:"Default: the last green run of its base"`
}

// CompareOutput is the result of ci_compare. A list is left out if it is empty or could not be read, which a gap then says.
type CompareOutput struct {
	Run RunRow `json:"run"`
	// Other is nil if there is no run to compare with.
	Other *RunRow `json:"other,omitempty"`
	// Commits and Files have the suspects first. Other commits are newest first.
	Commits Some[CommitRow] `json:"commits,omitzero"`
	Files   Some[string]    `json:"files,omitzero"`
	// Broke passed in the other run, and Failing is the failed tests that it does not show passing.
	Broke   Some[string] `json:"broke,omitzero"`
	Failing Some[string] `json:"failing,omitzero"`
	Fixed   Some[string] `json:"fixed,omitzero"`
	// BrokeOrNew and FixedOrGone are known only by their job's pass, which does not say that they ran.
	BrokeOrNew  Some[string] `json:"brokeOrNew,omitzero"`
	FixedOrGone Some[string] `json:"fixedOrGone,omitzero"`
	// Vanished ran there, and were skipped or have no result here.
	Vanished Some[string]  `json:"vanished,omitzero"`
	Versions Some[string]  `json:"versions,omitzero"`
	Slowed   Some[SlowRow] `json:"slowed,omitzero"`
	Logs     []NewLines    `json:"logs,omitempty"`
	Ending
}

// Some is the first rows of a list.
type Some[Row any] struct {
	Count int   `json:"count"`
	First []Row `json:"first,omitempty"`
}

func someOf[Row any](rows []Row) Some[Row] {
	if len(rows) == 0 {
		return Some[Row]{}
	}
	return Some[Row]{len(rows), text.First(rows, maxComparedRows)}
}

func namesOf(names []string) Some[string] {
	some := someOf(names)
	if some.Count > 0 {
		some.First = text.Map(some.First, func(name string) string { return oneLine(name, shortRunes) })
	}
	return some
}

func (s *Some[Row]) keep(rows int) { s.First = text.First(s.First, rows) }

// comparison answers one call of ci_compare. Its gaps and notes are those of the whole answer.
type comparison struct {
	env        *tools.Env
	own, other side
	gaps       providers.Gaps
	notes      []string
	out        CompareOutput
}

// side is one of the two runs.
type side struct {
	*reading
	diagnosis triage.Diagnosis
}

// Compare handles ci_compare.
func Compare(ctx context.Context, env *tools.Env, in CompareInput) (CompareOutput, error) {
	if err := env.AllowFileSearch(); err != nil {
		return CompareOutput{}, err
	}
	ctx, watch := store.WatchDamage(ctx)
	c := comparison{env: env}
	if err := c.openRuns(ctx, in); err != nil {
		return CompareOutput{}, err
	}
	if c.other.reading != nil {
		// Suspects depend on the versions, which are in the logs.
		for _, part := range []func(context.Context) error{c.diagnose, c.compareLogs, c.compareCommits, c.compareTests} {
			if err := part(ctx); err != nil {
				return CompareOutput{}, err
			}
		}
	}
	c.orderGaps()
	c.gaps.LeadWith(watch.Found())
	return c.fitted(), nil
}

func (c *comparison) openRuns(ctx context.Context, in CompareInput) (err error) {
	if c.own.reading, err = in.openFailed(ctx, c.env); err != nil {
		return err
	}
	c.out.Run, c.notes = c.own.row, c.own.notes
	if in.Other != "" {
		c.other.reading, err = RunParam{in.Other}.open(ctx, c.env)
	} else {
		c.other.reading, err = c.openLastGreen(ctx)
	}
	if err != nil || c.other.reading == nil {
		return err
	}
	own, other := c.own.Run(), c.other.Run()
	if own.Key == other.Key && own.ID == other.ID {
		return errors.New("both name the same run; give another to compare it with")
	}
	if providers.NewestFirst(own, other) > 0 && !own.Queued.IsZero() {
		c.notes = append(c.notes, "The other run is the later one.")
	}
	c.out.Other, c.notes = &c.other.row, append(c.notes, c.other.notes...)
	return nil
}

func (c *comparison) diagnose(ctx context.Context) (err error) {
	for _, s := range []*side{&c.own, &c.other} {
		if s.diagnosis, err = c.env.Diagnose(ctx, s.Run().Key, nil); err != nil {
			return err
		}
		c.addGaps(s.diagnosis.Gaps)
	}
	return nil
}

// addGaps counts once what several readings have missed.
func (c *comparison) addGaps(gaps providers.Gaps) {
	for _, gap := range gaps {
		if !slices.ContainsFunc(c.gaps, func(known providers.Gap) bool { return known.Message == gap.Message }) {
			c.gaps.Merge(gap)
		}
	}
}

// orderGaps puts first those that make the answer incomplete. The command in a snapshot's miss collects one run, so the
// way to have both in one snapshot is added.
func (c *comparison) orderGaps() {
	slices.SortStableFunc(c.gaps, func(a, b providers.Gap) int {
		return providers.TrueFirst(!providers.Gaps{a}.Complete(), !providers.Gaps{b}.Complete())
	})
	isMiss := func(gap providers.Gap) bool { return gap.Kind == string(providers.NotInSnapshot) }
	if slices.ContainsFunc(c.gaps, isMiss) && c.env.Providers.Lists(c.own.Run().Key) {
		c.notes = append(c.notes, "To add all that is missing to this snapshot, ask again with HLX_TRANSCRIPT=calls.jsonl, "+
			"then run hlx collect fill --transcript calls.jsonl --export NEW.")
	}
}

// fitted shortens all lists alike, so that no kind of change crowds out another. Gaps give way before the last rows do.
func (c *comparison) fitted() (out CompareOutput) {
	const fewRows = 3
	for rows := maxComparedRows; rows >= 0; rows-- {
		out = c.out.within(rows)
		out.Ending = endingOf(c.gaps, c.notes...)
		shown := max(rows, 1)
		if rows < fewRows && len(out.Gaps) > shown {
			out.Gaps, out.MoreGaps = out.Gaps[:shown], len(c.gaps)-shown
		}
		data, _ := tools.Marshal(out) // Our own types always encode.
		if len(data) <= maxCompareBytes {
			break
		}
	}
	return out
}

func (out CompareOutput) within(rows int) CompareOutput {
	if rows == 0 && out.Other != nil {
		out.Run, out.Other = RunRow{Run: out.Run.Run, Result: out.Run.Result}, &RunRow{Run: out.Other.Run, Result: out.Other.Result}
	}
	half := (rows + 1) / 2
	out.Commits.keep(half)
	out.Slowed.keep(half)
	for _, names := range []*Some[string]{
		&out.Files, &out.Broke, &out.BrokeOrNew, &out.Failing, &out.Fixed, &out.FixedOrGone, &out.Vanished, &out.Versions,
	} {
		names.keep(rows)
	}
	out.Logs = text.Map(out.Logs, func(log NewLines) NewLines {
		lines := compare.InOrder(text.First(log.best, (2*rows+len(out.Logs)-1)/len(out.Logs)))
		log.Lines = text.Map(lines, func(line compare.Line) Line { return Line{int64(line.Number), oneLine(line.Text, briefRunes)} })
		return log
	})
	return out
}
