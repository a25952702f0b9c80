package trend

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Kind says whose a failure is.
type Kind string

// The kinds.
const (
	KindNew            Kind = "new"
	KindUnknown        Kind = "unknown"
	KindInherited      Kind = "inherited"
	KindInfrastructure Kind = "infrastructure"
	KindFlaky          Kind = "flaky"
)

// Rank puts first what most needs the reader. An outage may be the cause of what is unknown, so those keep their order.
func (k Kind) Rank() int {
	return map[Kind]int{KindNew: 0, KindUnknown: 1, KindInfrastructure: 1, KindInherited: 2, KindFlaky: 3}[k]
}

// brokenTries is how many failures in a row are no longer put down to a known flake.
const brokenTries = 3

// Verdict is the answer for one failure.
type Verdict struct {
	Kind   Kind
	Reason string
	// Runs are those that it rests on.
	Runs []Witness
	// Since is the first known run of the base that has an inherited failure.
	Since providers.Run
	// OrEarlier says that no pass before Since is known.
	OrEarlier bool
	// Fixed says that the base had the failure, and that the latest run of it which exercised that has passed.
	Fixed bool
	// OnBase is the failure's record in the base's other runs, whatever the kind.
	OnBase Record
	// Elsewhere has the other runs that were read and have the failure, newest first.
	Elsewhere []Witness
}

// Record counts the runs that have a failure, of those that exercised it, and says whether the latest of those has.
type Record struct {
	Failing, Of int
	InLatest    bool
}

func recordOf(witnesses []Witness) (r Record) {
	for _, w := range witnesses {
		if !w.Shows.Exercised() {
			continue
		}
		r.Of++
		if w.Shows >= Flaked {
			r.Failing++
			r.InLatest = r.InLatest || r.Of == 1
		}
	}
	return r
}

// Case is a run with all that is known around it.
type Case struct {
	Own Summary
	Others
}

// AddRetried adds a run that history knows, and in which a failure passed on retry, unless the run was read.
func (c *Case) AddRetried(run providers.Run, signature string) {
	isIt := func(s Summary) bool { return s.Run.ID == run.ID }
	at := slices.IndexFunc(c.Rest, isIt)
	if at < 0 && !slices.ContainsFunc(c.Base, isIt) {
		at, c.Rest = len(c.Rest), append(c.Rest, Summary{Run: run})
	}
	if at < 0 {
		return
	}
	if _, isKnown := c.Rest[at].Failure(signature); !isKnown {
		c.Rest[at].Failures = append(c.Rest[at].Failures, Failure{Signature: signature, Spots: []Spot{{Retry: triage.RetryPassed}}})
	}
}

// Judge gives the verdict on one of the run's failures. Its worst error would be to call someone's breakage flaky or
// inherited, so each of those needs evidence, and doubt ends in new or unknown.
func (c Case) Judge(f Failure) Verdict {
	if f.PassedOnRetry() {
		return Verdict{Kind: KindFlaky, Reason: "It passed on retry.", Runs: []Witness{{Run: c.Own.Run, Shows: Flaked}}}
	}
	t := c.trialOf(f)
	v := t.verdict()
	v.OnBase, v.Elsewhere = recordOf(witnessesOf(f, c.Base)), t.elsewhere()
	return v
}

func (t trial) elsewhere() []Witness {
	return slices.DeleteFunc(slices.Clone(t.all), func(w Witness) bool { return w.Shows < Flaked || t.isOwn(w) })
}

func (t trial) verdict() Verdict {
	switch {
	case t.failure.Category == extract.CategoryInfrastructure && !t.isOnlyHere():
		return t.infrastructure()
	case t.Own.Run.Outcome == providers.Cancelled && t.failure.Generic && t.failure.Category == extract.CategoryUnknown:
		return Verdict{Kind: KindUnknown, Reason: "The run was cancelled, which says nothing of the code."}
	case t.isInherited():
		return t.inherited()
	case t.isKnownFlake() && t.here.tries < brokenTries:
		return t.flaky()
	case t.excess.place != "":
		return t.spread()
	case t.nearest >= 0 && t.base[t.nearest].Shows != Failed:
		return t.new()
	}
	return t.unknown()
}

// trial is the evidence on one failure. Its lists are newest first.
type trial struct {
	Case
	failure Failure
	// base has the runs of the base, with the run itself if it is one of them, and all has every run.
	base, all []Witness
	// from is the first of base that the run can have been built on. nearest is the first from there that exercised the
	// failure, or -1.
	from, nearest int
	flakes        flakeRecord
	// here is the streak on the run's own branch.
	here streak
	// excess is where the failure is and the nearest run of the base, if it has it too, does not.
	excess excess
}

func (c Case) trialOf(f Failure) trial {
	newestFirst := func(a, b Witness) int { return providers.NewestFirst(a.Run, b.Run) }
	t := trial{Case: c, failure: f, base: witnessesOf(f, c.Base)}
	t.all = slices.Concat(t.base, witnessesOf(f, c.Rest))
	own := Witness{Run: c.Own.Run, Shows: Failed, tries: f.triesAmong(t.all), in: &c.Own}
	t.all = append(t.all, own)
	text.Sort(t.all, newestFirst)
	if c.IsOwn {
		t.base = append(t.base, own)
		text.Sort(t.base, newestFirst)
	}
	t.from = t.builtOn()
	t.nearest = t.findNearest()
	if t.nearest >= 0 && t.base[t.nearest].Shows == Failed && !f.Generic {
		t.excess = f.excessOver(*t.base[t.nearest].in)
	}
	t.flakes = flakeRecordOf(t.all)
	branch := slices.DeleteFunc(slices.Clone(t.all), func(w Witness) bool { return w.Run.Branch != own.Run.Branch })
	t.here = streakAt(branch, slices.IndexFunc(branch, t.isOwn))
	return t
}

func (t trial) isOwn(w Witness) bool { return w.Run.ID == t.Own.Run.ID }

// builtOn finds the newest run of the commit that a pull request was merged onto, or else the last before the run. If
// the commit is known and no run is of it, nothing says which runs came before it.
func (t trial) builtOn() int {
	fits := func(w Witness) bool { return isBefore(w.Run, t.Own.Run) }
	if commit := t.Own.Run.BaseCommit; commit != "" {
		fits = func(w Witness) bool { return w.Run.Commit == commit }
	}
	if at := slices.IndexFunc(t.base, fits); at >= 0 {
		return at
	}
	return len(t.base)
}

// findNearest takes a run that passed without the test only if none before it has the test, which is then a new one.
func (t trial) findNearest() int {
	absent := -1
	for at := t.from; at < len(t.base); at++ {
		if t.base[at].Shows.Exercised() {
			return at
		}
		if t.base[at].Shows == Absent && absent < 0 {
			absent = at
		}
	}
	return absent
}

func (t trial) isKnownFlake() bool {
	return !t.failure.Generic && len(t.flakes.proof) > 0
}

// isOnlyHere tells a mistyped host from an outage: no other branch has it, and the base passed while it went on here.
func (t trial) isOnlyHere() bool {
	isElsewhere := func(w Witness) bool { return w.Run.Branch != t.Own.Run.Branch && !isBefore(w.Run, t.here.first.Run) }
	passedMeanwhile := func(w Witness) bool {
		return w.Shows == Passed && isBefore(t.here.first.Run, w.Run) && isBefore(w.Run, t.Own.Run)
	}
	return t.here.tries >= brokenTries && slices.ContainsFunc(t.base, passedMeanwhile) && !slices.ContainsFunc(t.elsewhere(), isElsewhere)
}

// isInherited does not look past a run that is not held, since that may be the one that fixed the base.
func (t trial) isInherited() bool {
	if t.nearest < 0 || t.base[t.nearest].Shows != Failed || t.failure.Generic || t.unreadNearer() > 0 || t.excess.place != "" {
		return false
	}
	return !t.isKnownFlake() || streakAt(t.base, t.nearest).tries >= brokenTries
}

func (t trial) unreadNearer() (count int) {
	end := t.nearest
	if end < 0 {
		end = len(t.base)
	}
	for _, w := range t.base[t.from:end] {
		if w.unread {
			count++
		}
	}
	return count
}

// fixedIn returns the latest run of the base that is known to have got as far as the failure, if that is after one and passed.
func (t trial) fixedIn(after int) (Witness, bool) {
	latest := slices.IndexFunc(t.base[:after], func(w Witness) bool { return w.Shows >= Passed })
	if latest < 0 {
		return Witness{}, false
	}
	return t.base[latest], t.base[latest].Shows != Failed
}

func (t trial) branch() string {
	if t.Branch == "" {
		return "this pipeline"
	}
	return t.Branch
}

// Label names a run in a sentence.
func Label(run providers.Run) string {
	number := cmp.Or(run.Number, path.Base(string(run.Key)))
	if number[0] < '0' || number[0] > '9' {
		return number
	}
	return "#" + number
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func commitRange(from, to providers.Run) string {
	if from.Commit == "" || to.Commit == "" {
		return ""
	}
	return fmt.Sprintf("%.7s..%.7s", from.Commit, to.Commit)
}
