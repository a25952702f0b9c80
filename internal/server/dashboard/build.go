package dashboard

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/published"
	"github.com/hlx/hlx/internal/ci/tools/publishtools"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// openFindings are shown, and the rest are folded.
const openFindings = 10

type build struct {
	history.Run
	// described is zero if the run's record could not be read.
	described providers.Run
	published.Evidence
	// Anchor prefixes the ids of its sections, since a report has many builds.
	Anchor, Title string
	Explanations  []published.Explanation
	// Outdated says that the findings are no longer those that were explained, which are then in Explained.
	Outdated  bool
	Explained []finding
	// Unexamined is why the evidence could not be diagnosed. Any findings are then the published ones.
	Unexamined  *problem
	Open, Later []finding
	Timeline    *timeline
	Warnings    []string
	// Uncollected are the first of the gaps that a snapshot declares for it, whether or not triage needs them.
	Uncollected      []providers.Gap
	UncollectedTotal int
}

type finding struct {
	published.Finding
	// Past is nil if history could not be read.
	Past *history.Past
	// TargetRuns counts the known runs of Target, the branch that a pull request would merge into.
	Target     string
	TargetRuns int
}

func buildPage(r *http.Request, env *tools.Env) (page, error) {
	address := strings.TrimSpace(r.URL.Query().Get("run"))
	if address == "" {
		return page{}, badRequest(errors.New("no build was named; give its URL"))
	}
	b, err := readBuild(r.Context(), env, address)
	if err != nil {
		return page{}, err
	}
	return page{Template: "build", Title: b.Title, Body: b}, nil
}

func readBuild(ctx context.Context, env *tools.Env, address string) (*build, error) {
	located, err := env.Locate(ctx, address, "")
	if providers.AsError(err) != nil {
		return nil, err
	} else if err != nil {
		return nil, badRequest(err)
	}
	b := &build{}
	reader, unreadable := env.OpenRun(ctx, located.Key)
	if b.URL = address; unreadable == nil {
		b.described = triage.Shortened(reader.Run())
		b.Run = history.RunOf(b.described)
	}
	kept := b.readPublished(ctx, env)
	switch {
	case unreadable == nil:
		b.examine(ctx, env, located)
		b.Timeline = readTimeline(ctx, reader, env.Clock())
	case kept == nil:
		return nil, unreadable
	default:
		b.Run, b.Unexamined = kept.Run, problemOf(unreadable)
	}
	if kept != nil {
		if b.Explanations = kept.Explanations; b.Unexamined != nil {
			b.Evidence = kept.Evidence
		}
		b.Outdated = !slices.EqualFunc(b.Findings, kept.Findings, func(a, b published.Finding) bool { return a.Signature == b.Signature })
		for _, f := range kept.Findings {
			b.Explained = append(b.Explained, finding{Finding: f})
		}
	}
	if env.Snapshot != nil {
		own := declaredGaps(env, located.Key)
		b.Uncollected, b.UncollectedTotal = gapRows(own), len(own)
	}
	if unreadable == nil && env.Snapshot.HoldsInPart(located.Key) {
		b.Warnings = append(b.Warnings, "This build is of the baseline. It is held only in part, so it may have failures that are not shown.")
	}
	b.Title = runTitle(b.Run)
	b.addHistory(ctx, env)
	return b, ctx.Err()
}

// Result is the build's state, or the published one if its record is gone.
func (b *build) Result() string {
	return cmp.Or(b.described.Word, b.State)
}

// Ending says how the build came out, for a page that has no finding.
func (b *build) Ending() string {
	switch outcome := b.described.Outcome; {
	case outcome == providers.Passed:
		return "The build passed"
	case outcome == providers.Unknown:
		return "The result is not known"
	case outcome != "" && outcome.Ended():
		return "The build did not pass"
	}
	return "The build has not finished"
}

// TargetBranch is where a pull request would merge.
func (b *build) TargetBranch() string {
	return b.described.TargetBranch
}

func (b *build) readPublished(ctx context.Context, env *tools.Env) *published.Triage {
	kept, err := b.findPublished(ctx, env)
	if err != nil {
		b.Warnings = append(b.Warnings, "Its published explanation could not be read: "+err.Error())
	}
	return kept
}

func (b *build) findPublished(ctx context.Context, env *tools.Env) (*published.Triage, error) {
	former := indexOf(env).Heading(ctx, providers.Key(b.Key)).FormerURL
	if former == "" {
		return env.Publications().Get(ctx, published.ID(b.URL))
	}
	return env.Publications().Find(ctx, b.Key, b.URL, former)
}

// declaredGaps returns the snapshot's gaps whose identifiers name the run.
func declaredGaps(env *tools.Env, run providers.Key) []manifest.Gap {
	record, unknown := indexOf(env).Resolve(run)
	return slices.DeleteFunc(slices.Clone(env.Snapshot.Gaps), func(gap manifest.Gap) bool {
		return unknown != nil || gap.Resource == nil || record.Class.Of(gap.Resource.Resource).Key() != run
	})
}

func (b *build) examine(ctx context.Context, env *tools.Env, located providers.Located) {
	d, warnings, err := publishtools.Examine(ctx, env, located)
	if err != nil {
		b.Unexamined = problemOf(err)
		return
	}
	b.Evidence, b.Warnings = publishtools.EvidenceOf(d), append(b.Warnings, text.First(warnings, maxGapRows)...)
}

func (b *build) addHistory(ctx context.Context, env *tools.Env) {
	if len(b.Findings) == 0 {
		return
	}
	query := history.Query{Provider: b.Provider(), Except: b.Key, PipelineKey: b.PipelineKey, Branch: b.TargetBranch()}
	for _, f := range b.Findings {
		query.Signatures = append(query.Signatures, f.Signature)
	}
	past, err := env.History.Find(ctx, query)
	if b.Warnings = append(b.Warnings, past.Warnings...); err != nil {
		b.Warnings = append(b.Warnings, "No history is shown: "+err.Error())
	}
	all := make([]finding, len(b.Findings))
	for i, f := range b.Findings {
		if all[i] = (finding{Finding: f}); err == nil {
			all[i].Past, all[i].Target, all[i].TargetRuns = &past.Failures[i], b.TargetBranch(), past.BranchRuns
		}
	}
	b.Open = text.First(all, openFindings)
	b.Later = all[len(b.Open):]
}
