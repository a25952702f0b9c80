package trend

import (
	"slices"

	"github.com/hlx/hlx/providers"
)

// Witness is a run with what it says of one failure.
type Witness struct {
	Run   providers.Run
	Shows Showing
	// tries is how often the failure showed in a row in that run.
	tries int
	// unread says that the run may have got past the failure, in evidence that could not be read.
	unread bool
	in     *Summary
}

func witnessesOf(f Failure, runs []Summary) []Witness {
	witnesses := make([]Witness, len(runs))
	for i, s := range runs {
		own, _ := s.Failure(f.Signature)
		witnesses[i] = Witness{Run: s.Run, Shows: s.Shows(f), tries: max(own.Tries, 1), in: &runs[i]}
		witnesses[i].unread = witnesses[i].Shows == NotExercised && s.mayHide(f)
	}
	return witnesses
}

// line is a branch, or the pull requests that share its name.
type line struct {
	branch        string
	isPullRequest bool
}

func lineOf(run providers.Run) line { return line{run.Branch, run.IsPullRequest()} }

// code is what a run tested. A pull request is merged onto a base that moves, so its commit alone does not say. Another
// branch may run the same commit with other settings and secrets.
type code struct {
	line
	commit, base string
}

func codeOf(run providers.Run) (tested code, known bool) {
	return code{lineOf(run), run.Commit, run.BaseCommit}, run.Commit != "" && (!run.IsPullRequest() || run.BaseCommit != "")
}

// FlakyProof is a run that failed, and another that passed on the same code. Passed is nil if its own retry passed.
type FlakyProof struct {
	Failed providers.Run
	Passed *providers.Run
}

// ProofsAmong finds where a failure came and went without any change. It is the one rule for that. The witnesses and the
// proofs are newest first.
func ProofsAmong(witnesses []Witness) (proofs []FlakyProof) {
	passes, lines := map[code]*providers.Run{}, map[line][]Witness{}
	for i, w := range witnesses {
		tested, known := codeOf(w.Run)
		w.tries = max(w.tries, 1)
		lines[tested.line] = append(lines[tested.line], w)
		if known && w.Shows == Passed && passes[tested] == nil {
			passes[tested] = &witnesses[i].Run
		}
	}
	newer := map[line]int{}
	for _, w := range witnesses {
		tested, _ := codeOf(w.Run)
		switch pass := passes[tested]; {
		case w.Shows == Flaked:
			proofs = append(proofs, FlakyProof{Failed: w.Run})
		case w.Shows == Failed && pass != nil && isUndoneBy(*pass, lines[tested.line], newer[tested.line]):
			proofs = append(proofs, FlakyProof{Failed: w.Run, Passed: pass})
		}
		newer[tested.line]++
	}
	return proofs
}

// isUndoneBy reports whether a pass on the same code shows that one of a branch's failures was a flake. A dependency or a
// service that moves breaks old code too, so the failure must not have lasted, and after an earlier pass it must be gone
// from the next run.
func isUndoneBy(pass providers.Run, branch []Witness, at int) bool {
	failed := branch[at].Run
	switch {
	case QueuedAt(pass).Equal(QueuedAt(failed)) || streakAt(branch, at).tries >= brokenTries:
		return false
	case isBefore(failed, pass):
		return true
	}
	for _, next := range slices.Backward(branch[:at]) {
		if next.Shows.Exercised() {
			return next.Shows == Passed
		}
	}
	return false
}

// flakeRecord is the evidence that a failure comes and goes without any change.
type flakeRecord struct {
	// proof has the runs that passed on retry, and pairs that failed and passed on the same code.
	proof                      []Witness
	struck, exercised, retries int
}

// flakeRecordOf reads witnesses that are in order, newest first.
func flakeRecordOf(witnesses []Witness) flakeRecord {
	seen := recordOf(witnesses)
	record := flakeRecord{struck: seen.Failing, exercised: seen.Of}
	for _, proof := range ProofsAmong(witnesses) {
		if proof.Passed == nil {
			record.proof, record.retries = append(record.proof, Witness{Run: proof.Failed, Shows: Flaked}), record.retries+1
		} else {
			record.proof = append(record.proof, Witness{Run: proof.Failed, Shows: Failed}, Witness{Run: *proof.Passed, Shows: Passed})
		}
	}
	return record
}

// streak is the unbroken failures around one run of a branch.
type streak struct {
	first Witness
	// lastPass is the run before the first, and fix the run after the last. Either is unexercised if none is known.
	lastPass, fix Witness
	tries         int
}

// streakAt follows a failure both ways from one of a branch's witnesses, which are newest first. A run that
// stopped at another test does not end it.
func streakAt(witnesses []Witness, at int) (s streak) {
	for _, w := range witnesses[at:] {
		if w.Shows == Failed {
			s.first, s.tries = w, s.tries+w.tries
		} else if w.Shows >= Passed {
			s.lastPass = w
			break
		}
	}
	for _, w := range slices.Backward(witnesses[:at]) {
		if w.Shows == Failed {
			s.tries += w.tries
		} else if w.Shows >= Passed {
			s.fix = w
			break
		}
	}
	return s
}
