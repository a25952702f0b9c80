package trend

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Advice is what to do about a run.
type Advice string

// The advice, by the verdicts on the failures of the latest attempt.
const (
	AdviceFix         Advice = "fix"
	AdviceInvestigate Advice = "investigate"
	AdviceWait        Advice = "wait"
	AdviceRebase      Advice = "rebase"
	AdviceRetry       Advice = "retry"
	AdviceNone        Advice = "none"
)

// Ruling is the verdicts on a run's failures, in their order, and what follows from them.
type Ruling struct {
	Verdicts []Verdict
	Advice   Advice
	// current has the verdicts on the failures of the latest attempt.
	current []Verdict
	trial   Case
}

// Rule judges every failure of the run.
func (c Case) Rule() Ruling {
	r := Ruling{trial: c}
	for _, f := range c.Own.Failures {
		v := c.Judge(f)
		r.Verdicts = append(r.Verdicts, v)
		if f.Current() {
			r.current = append(r.current, v)
		}
	}
	r.Advice = r.advise()
	return r
}

func (r Ruling) of(kind Kind) []Verdict {
	return slices.DeleteFunc(slices.Clone(r.current), func(v Verdict) bool { return v.Kind != kind })
}

func isUnfixed(v Verdict) bool { return !v.Fixed }

func (r Ruling) hasPassed() bool {
	return r.trial.Own.Run.Outcome == providers.Passed || r.trial.Own.Run.Outcome == providers.Warned
}

func (r Ruling) isFixedSince() bool {
	return r.trial.IsOwn && len(r.current) > 0 && !slices.ContainsFunc(r.current, isUnfixed) && !r.trial.Own.Partial
}

// advise never sends anyone away while evidence is missing, since what is missing may be theirs.
func (r Ruling) advise() Advice {
	own := r.trial.Own
	switch inherited := r.of(KindInherited); {
	case r.hasPassed() || r.isFixedSince():
		return AdviceNone
	case len(r.current) == 0 && (!own.Run.Outcome.Ended() || own.Run.Outcome == providers.Skipped):
		return AdviceNone
	case len(r.of(KindNew)) > 0:
		return AdviceFix
	case len(r.of(KindUnknown)) > 0 || len(r.current) == 0 || own.Partial:
		return AdviceInvestigate
	case slices.ContainsFunc(inherited, isUnfixed):
		return AdviceWait
	case len(inherited) > 0 && !r.trial.IsOwn:
		return AdviceRebase
	}
	return AdviceRetry
}

// Headline gives the advice in a sentence or a few. Names of branches and runs go through quote.
func (r Ruling) Headline(quote func(string) string) string {
	switch own := r.trial.Own; {
	case r.hasPassed():
		return "Nothing to do: the run passed."
	case r.isFixedSince():
		return fmt.Sprintf("Nothing to do: %s has been fixed since.", r.branch(quote))
	case r.Advice == AdviceNone:
		return "Nothing to do so far."
	case len(r.current) == 0 && own.Run.Outcome == providers.Unknown:
		return "Investigate: no failure was found, and the run's result is not known."
	case len(r.current) == 0:
		return "Investigate: the run did not pass, and no failure was found in its latest attempt."
	}
	var said []string
	for _, kind := range []Kind{KindNew, KindUnknown, KindInherited, KindInfrastructure, KindFlaky} {
		verdicts := r.of(kind)
		if len(verdicts) == 0 {
			continue
		}
		subject := text.Count(len(verdicts), "failure")
		if len(said) > 0 {
			subject = fmt.Sprint(len(verdicts), " more")
		}
		said = append(said, subject+" "+r.predicate(verdicts, quote)+".")
	}
	if r.trial.Own.Partial && r.Advice == AdviceInvestigate {
		said = append(said, "Some evidence is missing, so there may be others.")
	}
	if r.Advice == AdviceWait && r.trial.IsOwn && len(r.trial.Own.Run.BaseBranches()) > 1 {
		said = append(said, "If the branch is yours, so is the fix.")
	}
	return strings.ToUpper(string(r.Advice[:1])) + string(r.Advice[1:]) + ": " + strings.Join(said, " ")
}

func (r Ruling) branch(quote func(string) string) string {
	if r.trial.Branch == "" {
		return "the pipeline"
	}
	return quote(r.trial.Branch)
}

func (r Ruling) predicate(verdicts []Verdict, quote func(string) string) string {
	is, has := "is", "has"
	if len(verdicts) > 1 {
		is, has = "are", "have"
	}
	switch verdicts[0].Kind {
	case KindNew:
		return is + " new here"
	case KindUnknown:
		return "may or may not be new here"
	case KindInfrastructure:
		return "came from the infrastructure"
	case KindFlaky:
		return is + " flaky"
	}
	if !slices.ContainsFunc(verdicts, isUnfixed) {
		return fmt.Sprintf("came from %s, which has been fixed since", r.branch(quote))
	}
	earliest := slices.MaxFunc(verdicts, func(a, b Verdict) int { return providers.NewestFirst(a.Since, b.Since) })
	since := quote(Label(earliest.Since))
	if earliest.OrEarlier {
		since += " or earlier"
	}
	if slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Since.ID != earliest.Since.ID }) {
		return fmt.Sprintf("have failed on %s, the first since %s", r.branch(quote), since)
	}
	return fmt.Sprintf("%s failed on %s since %s", has, r.branch(quote), since)
}
