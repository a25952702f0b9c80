package trend

import (
	"fmt"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text"
)

// maxWitnesses is how many runs a verdict names where many would do.
const maxWitnesses = 3

func (t trial) infrastructure() Verdict {
	v := Verdict{Kind: KindInfrastructure, Reason: "It is in no other run that was read."}
	hit := t.elsewhere()
	if len(hit) > 0 {
		v.Runs = slices.Clone(text.First(hit, maxWitnesses-1))
		v.Reason = fmt.Sprintf("It is in %s, from %s to %s.", text.Count(len(hit), "other run"), clock(hit[len(hit)-1]), clock(hit[0]))
	}
	later := t.all[:slices.IndexFunc(t.all, t.isOwn)]
	switch latest := slices.IndexFunc(later, func(w Witness) bool { return w.Shows >= Passed }); {
	case latest < 0:
	case later[latest].Shows == Failed:
		v.Reason += " The latest run still has it."
	default:
		v.Reason += fmt.Sprintf(" The later run %s got past it.", Label(later[latest].Run))
		v.Runs = append(v.Runs, later[latest])
	}
	return v
}

func clock(w Witness) string { return QueuedAt(w.Run).UTC().Format(time.RFC3339) }

func (t trial) inherited() Verdict {
	s := streakAt(t.base, t.nearest)
	v := Verdict{Kind: KindInherited, Since: s.first.Run, OrEarlier: !s.lastPass.Shows.Exercised(), Runs: []Witness{s.first}}
	v.Reason = fmt.Sprintf("It has failed on %s since %s or earlier.", t.branch(), Label(s.first.Run))
	if !v.OrEarlier {
		v.Runs = append(v.Runs, s.lastPass)
		v.Reason = fmt.Sprintf("It has failed on %s since %s, and last passed in %s.", t.branch(), Label(s.first.Run), Label(s.lastPass.Run))
	}
	if nearest := t.base[t.nearest]; nearest.Run.ID != s.first.Run.ID {
		v.Runs = slices.Insert(v.Runs, 0, nearest)
	}
	t.noteFix(&v, t.nearest)
	return v
}

func (t trial) noteFix(v *Verdict, after int) {
	if fix, fixed := t.fixedIn(after); fixed {
		v.Fixed, v.Runs = true, append(v.Runs, fix)
		v.Reason += fmt.Sprintf(" It has been fixed since: %s passes.", Label(fix.Run))
	}
}

func (t trial) flaky() Verdict {
	v := Verdict{Kind: KindFlaky, Runs: text.First(t.flakes.proof, maxWitnesses)}
	v.Reason = fmt.Sprintf("It failed in %d of the %s read that exercised it, and passed ", t.flakes.struck, text.Count(t.flakes.exercised, "run"))
	if t.flakes.retries > 0 {
		v.Reason += fmt.Sprintf("on retry in %s.", text.Count(t.flakes.retries, "other run"))
	} else {
		v.Reason += "on the same code."
	}
	return v
}

func (t trial) spread() Verdict {
	base := t.base[t.nearest]
	v := Verdict{Kind: KindUnknown, Runs: []Witness{base}}
	v.Reason = fmt.Sprintf("%s on %s has it too, but not in %s.", Label(base.Run), t.branch(), t.excess.place)
	if t.excess.isWider {
		v.Kind, v.Reason = KindNew, sentences(v.Reason, t.change(base))
	}
	return v
}

func (t trial) new() Verdict {
	base := t.base[t.nearest]
	v := Verdict{Kind: KindNew, Runs: []Witness{base}}
	what := map[Showing]string{Absent: "The test is not in", Presumed: "It is not in", Passed: "It passed in", Flaked: "It passed on retry in"}
	v.Reason = sentences(fmt.Sprintf("%s %s on %s.", what[base.Shows], Label(base.Run), t.branch()), t.change(base), t.skipped(), t.suspicion())
	if t.IsOwn {
		t.noteFix(&v, slices.IndexFunc(t.base, t.isOwn))
	}
	return v
}

func (t trial) change(base Witness) string {
	switch between := commitRange(base.Run, t.Own.Run); {
	case between == "":
		return ""
	case base.Run.Commit == t.Own.Run.Commit:
		return "That is the same commit, so it may be a flake or a change outside the code."
	default:
		return "The change is in " + between + "."
	}
}

func (t trial) skipped() string {
	if t.nearest == t.from {
		return ""
	}
	return fmt.Sprintf("Nothing is known of it in %s between.", text.Count(t.nearest-t.from, "run"))
}

// suspicion says what speaks for a flake, where that is not enough.
func (t trial) suspicion() string {
	struck := t.flakes.struck - 1
	switch {
	case t.failure.Generic:
		return ""
	case t.failure.Category == extract.CategoryInfrastructure:
		return fmt.Sprintf("It reads like an outage, but has failed %d tries in a row here while %s passed.", t.here.tries, t.branch())
	case t.isKnownFlake():
		return fmt.Sprintf("It has been flaky, but has now failed %d tries in a row.", t.here.tries)
	case struck > 0 && t.here.tries == max(t.failure.Tries, 1) && (t.nearest < 0 || t.base[t.nearest].Shows != Failed):
		return fmt.Sprintf("It is in %s too and may be flaky, but has not both failed and passed on the same code.", text.Count(struck, "other run"))
	}
	return ""
}

func (t trial) unknown() Verdict {
	v := Verdict{Kind: KindUnknown, Reason: sentences(t.lacking(), t.suspicion())}
	if t.nearest >= 0 {
		v.Runs = []Witness{t.base[t.nearest]}
	}
	return v
}

func (t trial) lacking() string {
	collect := fmt.Sprintf("For a snapshot, use %s.", t.Collect)
	switch branch := t.branch(); {
	case t.Lack == LackTurnedOff:
		return "No other run was read, since baseline is 0."
	case t.Lack == LackNoWholeList:
		return fmt.Sprintf("Only some runs of %s are held, as when only failures are collected. Collect them all, or use %s.", branch, t.Collect)
	case t.Lack == LackUnreadable:
		return fmt.Sprintf("The runs of %s could not be listed.", branch)
	case t.unreadNearer() > 0:
		return fmt.Sprintf("The nearest runs of %s could not be read (%d). %s", branch, t.unreadNearer(), collect)
	case t.nearest >= 0 && t.failure.Generic:
		return fmt.Sprintf("%s on %s failed in the same words, but those say too little to be sure.", Label(t.base[t.nearest].Run), branch)
	case t.nearest >= 0:
		return fmt.Sprintf("%s on %s has it too.", Label(t.base[t.nearest].Run), branch)
	case t.from == len(t.base) && len(t.base) > 0 && t.Own.Run.BaseCommit != "":
		return fmt.Sprintf("No known run of %s is of its base, %.7s.", branch, t.Own.Run.BaseCommit)
	case t.from == len(t.base) && slices.ContainsFunc(t.base, func(w Witness) bool { return !t.isOwn(w) }):
		return fmt.Sprintf("No earlier run of %s is known, only later ones.", branch)
	case t.from == len(t.base):
		return fmt.Sprintf("No earlier run of %s is known. %s", branch, collect)
	default:
		return fmt.Sprintf("It was not reached in the %s of %s read before this one; try a larger baseline.", text.Count(len(t.base)-t.from, "run"), branch)
	}
}
