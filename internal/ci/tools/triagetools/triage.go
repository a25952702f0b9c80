package triagetools

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// leastFindingBytes is less than any finding takes in any format.
const leastFindingBytes = 80

// TriageInput is the input of triage_pipeline_failure.
type TriageInput struct {
	Run       string `json:"run" alias:"buildIdOrUrl,buildId,build_id,buildUrl,runId,run_id,url" doc:"Id, or URL of a run or pull request; optional if a snapshot holds one"`
	Repo      string `json:"repo" alias:"repository" doc:"GitHub owner/name; alone, its latest failed run"`
	Format    string `json:"format" default:"json" enum:"json,text,markdown" also:"md=markdown,txt=text" doc:"markdown is safe in a pull request comment"`
	MaxBytes  int    `json:"maxBytes" default:"6000" min:"3000" max:"1000000" doc:"Size of the answer"`
	Offset    int    `json:"offset" default:"0" min:"0" doc:"Findings to skip"`
	Baseline  int    `json:"baseline" default:"10" min:"0" max:"100" doc:"Most runs of the base to fetch for verdicts"`
	Signature string `json:"signature" doc:"Show only this finding, with all its places and evidence"`
}

// Triage handles triage_pipeline_failure. Its result is a Report, or tools.Text.
func Triage(ctx context.Context, env *tools.Env, in TriageInput) (any, error) {
	if err := env.AllowFileSearch(); err != nil {
		return nil, err
	}
	run, err := env.Locate(ctx, in.Run, in.Repo)
	if err != nil {
		return nil, err
	}
	rules, err := env.KnownIssues.Load()
	if err != nil {
		return nil, err
	}
	a := answer{in: in, caveat: run.Caveat, nameOf: func(run providers.Run) string { return env.RunName(run, "") }}
	others, err := a.diagnose(ctx, env, run.Key, rules)
	if err != nil {
		return nil, err
	}
	keepToOffered(&a.Diagnosis, env, in.Run)
	a.name = env.RunName(a.Run, in.Run)
	a.consult(ctx, env.History)
	a.judge(others)
	if a.page, err = pageOf(a.judged, in); err != nil {
		return nil, err
	}
	for _, problem := range rules.Problems {
		a.warnings = append(a.warnings, problem.String())
	}
	return a.fit(), ctx.Err()
}

func pageOf(findings []judged, in TriageInput) ([]judged, error) {
	if signature := strings.ToLower(strings.TrimSpace(in.Signature)); signature != "" {
		at := slices.IndexFunc(findings, func(f judged) bool { return f.Signature == signature })
		if at < 0 {
			return nil, fmt.Errorf("the run has no finding with the signature %.40q; leave signature out to list them", signature)
		}
		return findings[at : at+1], nil
	}
	if in.Offset > 0 && in.Offset >= len(findings) {
		return nil, fmt.Errorf("offset %d is past the end: the run has %d findings", in.Offset, len(findings))
	}
	return text.First(findings[in.Offset:], in.MaxBytes/leastFindingBytes), nil
}

// answer is all that a report can be made from.
type answer struct {
	triage.Diagnosis
	in TriageInput
	// name is what a further call takes for the run, and caveat says why it may not be the one that was meant.
	name, caveat string
	nameOf       func(providers.Run) string
	// green is the run whose errors were discounted, if any were.
	green  providers.Run
	past   history.Answer
	ruling trend.Ruling
	// judged holds the findings in the order in which they are shown, and page those that may be.
	judged, page []judged
	warnings     []string
}

// consult records the run and looks up the others. Findings are worth having even if neither works.
func (a *answer) consult(ctx context.Context, store tools.History) {
	if err := trend.SummaryOf(a.Diagnosis).Remember(ctx, store); err != nil {
		a.warnings = append(a.warnings, "This run was not recorded: "+err.Error())
	}
	query := history.Besides(a.Run)
	query.Branch = "" // The verdicts know the target branch better, and counting its runs takes time.
	for _, f := range a.Findings {
		query.Signatures = append(query.Signatures, f.Signature)
	}
	past, err := store.Find(ctx, query)
	if err != nil {
		a.warnings = append(a.warnings, "No history is shown: "+err.Error())
		return
	}
	a.past, a.warnings = past, append(a.warnings, past.Warnings...)
}

// fit returns the fullest answer that is within the size asked for.
func (a *answer) fit() any {
	fits := func(d detail, n int) bool { return sizeOf(a.render(d, n)) <= a.in.MaxBytes }
	levels := []detail{usualDetail, leanDetail}
	if a.in.Signature != "" {
		for d := wholeDetail; d.evidence > usualDetail.evidence; d.evidence, d.places, d.remarks = d.evidence*2/3, d.places/2+1, d.remarks/2+1 {
			levels = slices.Insert(levels, len(levels)-2, d)
		}
	} else if a.in.MaxBytes > 20_000 {
		roomy := usualDetail
		roomy.remarks = wholeDetail.remarks
		levels = slices.Insert(levels, 0, roomy)
	}
	for _, d := range levels {
		if fits(d, len(a.page)) {
			return a.render(d, len(a.page))
		}
	}
	if n := sort.Search(len(a.page), func(n int) bool { return !fits(leanDetail, n+1) }); n > 0 {
		return a.render(leanDetail, n)
	}
	return a.render(bareDetail, min(len(a.page), 1))
}

func (a *answer) render(d detail, n int) any {
	report := a.report(d, n)
	switch a.in.Format {
	case formatJSON:
		return report
	case formatMarkdown:
		report.Summary = a.ruling.Headline(func(name string) string { return markdown.quote(d.short(name)) })
		return report.write(markdown, a.in.Offset)
	}
	return report.write(plain, a.in.Offset)
}

func (a *answer) report(d detail, n int) Report {
	run := a.Run
	r := Report{
		Advice: a.ruling.Advice, Summary: a.ruling.Headline(d.short), Run: d.runRow(run),
		Complete: a.Gaps.Complete(), TotalFindings: len(a.Findings), Findings: make([]FindingRow, n),
		Gaps: append(providers.Gaps{}, text.First(a.Gaps, d.remarks)...),
	}
	for i, f := range a.page[:n] {
		r.Findings[i] = d.finding(f.Finding)
		r.Findings[i].Verdict = a.verdictRow(d, f.verdict)
		// History does not record what is unexplained, and must not seem to say that it is new.
		if f.past != nil && (!f.Unexplained() || f.past.NoteCount > 0) {
			r.Findings[i].History = d.history(*f.past, f.verdict)
		}
	}
	for _, s := range text.First(a.Discounted, d.places) {
		r.Discounted = append(r.Discounted, triage.Shorten(text.Join(": ", s.Test(), s.Message), d.runes/2))
	}
	for _, warning := range text.First(a.warnings, d.remarks) {
		r.Warnings = append(r.Warnings, triage.Shorten(warning, 2*d.runes))
	}
	if !d.calls {
		for i := range r.Gaps {
			r.Gaps[i].Message = d.short(r.Gaps[i].Message)
		}
	}
	r.Note, r.Next = a.ending(d, r)
	return r
}

// ending says what a report leaves out, and how to get it.
func (a *answer) ending(d detail, r Report) (note string, next *tools.Action) {
	var notes []string
	if a.caveat != "" {
		notes = append(notes, a.caveat)
	}
	if left := len(a.Findings) - a.in.Offset - len(r.Findings); left > 0 && a.in.Signature == "" {
		notes = append(notes, fmt.Sprintf("%d more findings are left out.", left))
		in := a.in
		in.Run, in.Repo, in.Offset = a.name, "", in.Offset+len(r.Findings)
		next = tools.ActionFor(triageTool, in)
	}
	if left := len(a.Gaps) + len(a.warnings) - len(r.Gaps) - len(r.Warnings); left > 0 {
		notes = append(notes, fmt.Sprintf("%d more gaps and warnings are left out; a maxBytes of 100000 shows them.", left))
	}
	if slices.ContainsFunc(a.page[:len(r.Findings)], func(f judged) bool {
		return len(f.Places) > d.places || len(evidenceOf(f.Finding)) > d.evidence || len(f.Known) > d.remarks
	}) {
		notes = append(notes, "Places or evidence are shortened; ask with a finding's signature, and a larger maxBytes, for all of it.")
	}
	if len(a.Discounted) > 0 {
		notes = append(notes, fmt.Sprintf("Left out: %s that the green run %s logs too; baseline 0 keeps such errors.",
			text.Count(len(a.Discounted), "error"), d.short(trend.Label(a.green))))
	}
	if a.Run.Outcome == providers.Passed && slices.ContainsFunc(a.Findings, triage.Finding.Current) {
		notes = append(notes, "The run passed, so what is shown was retried or allowed to fail.")
	}
	switch outcome := a.Run.Outcome; {
	case outcome == providers.Unknown && len(a.Findings) == 0:
		notes = append(notes, "The run's result is not known, and the evidence that was read shows no failure.")
	case len(a.Findings) == 0 && outcome != providers.Passed && outcome.Ended():
		notes, next = append(notes, "The run did not pass, but the evidence that was read shows no failure."), tools.ActionOf(a.Run.More)
	}
	return strings.Join(notes, " "), next
}

func (d detail) runRow(run providers.Run) RunRow {
	row := RunRow{
		URL: run.URL, Pipeline: d.short(run.Pipeline), Branch: d.short(run.Branch), TargetBranch: d.short(run.TargetBranch),
		State: d.short(run.Word), Time: run.Queued,
	}
	if run.URL == "" {
		row.Name = run.Number
	}
	return row
}
