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
	// unread says that nothing is known of the run.
	unread bool
}

func witnessesOf(f Failure, runs []Summary) []Witness {
	witnesses := make([]Witness, len(runs))
	for i, s := range runs {
		own, _ := s.Failure(f.Signature)
		witnesses[i] = Witness{Run: s.Run, Shows: s.Shows(f), tries: max(own.Tries, 1), unread: s.Unread != ""}
	}
	return witnesses
}

// code is what a run tested. A pull request is merged onto a base that moves, so its commit alone does not say.
type code struct{ commit, base string }

func codeOf(run providers.Run) (tested code, known bool) {
	return code{run.Commit, run.BaseCommit}, run.Commit != "" && (!run.IsPullRequest() || run.BaseCommit != "")
}

// flakeRecord is the evidence that a failure comes and goes without any change.
type flakeRecord struct {
	// proof has the runs that passed on retry, and pairs that failed and passed on the same code.
	proof                      []Witness
	struck, exercised, retries int
}

// flakeRecordOf reads witnesses that are in order, newest first. A pass and then a failure on the same code counts only if
// the failure went away again, since a dependency that moves breaks old code too.
func flakeRecordOf(witnesses []Witness) (record flakeRecord) {
	passes := map[code]Witness{}
	for _, w := range slices.Backward(witnesses) {
		if tested, known := codeOf(w.Run); known && w.Shows == Passed {
			passes[tested] = w
		}
	}
	next := map[string]Showing{}
	for _, w := range witnesses {
		if !w.Shows.Exercised() {
			continue
		}
		tested, _ := codeOf(w.Run)
		pass, passedToo := passes[tested]
		switch {
		case w.Shows == Flaked:
			record.proof, record.retries = append(record.proof, w), record.retries+1
		case w.Shows == Failed && passedToo && (isBefore(w.Run, pass.Run) || next[w.Run.Branch] == Passed):
			record.proof = append(record.proof, w, pass)
		}
		record.exercised++
		if w.Shows >= Flaked {
			record.struck++
		}
		next[w.Run.Branch] = w.Shows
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

// streakAt follows a failure both ways from one of a branch's witnesses, which are newest first.
func streakAt(witnesses []Witness, at int) (s streak) {
	for _, w := range witnesses[at:] {
		if w.Shows == Failed {
			s.first, s.tries = w, s.tries+w.tries
		} else if w.Shows.Exercised() {
			s.lastPass = w
			break
		}
	}
	for _, w := range slices.Backward(witnesses[:at]) {
		if w.Shows == Failed {
			s.tries += w.tries
		} else if w.Shows.Exercised() {
			s.fix = w
			break
		}
	}
	return s
}
