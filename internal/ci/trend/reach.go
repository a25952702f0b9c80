package trend

import (
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/ci/extract"
)

// A signature leaves out where a failure showed, so that it is one finding in every job and file. That alone would let
// someone's breakage pass for the base's, whenever it fails in the same words somewhere else.

// excess is where a failure shows that it did not in another run which has it.
type excess struct {
	// place is empty if there is none. It completes "but not in".
	place string
	// isWider says that it is in more places, and has not just moved, as a test does between shards.
	isWider bool
}

// excessOver takes a run that has the failure.
func (f Failure) excessOver(base Summary) excess {
	there, _ := base.Failure(f.Signature)
	for _, spot := range f.Spots {
		if spot.Retry == "" && spot.Job != "" && !slices.Contains(there.jobs(), spot.Job) && base.showsAt(spot, f) == Passed {
			return excess{fmt.Sprintf("the job %s, which passed", spot.Job), len(f.jobs()) > len(there.jobs())}
		}
	}
	// A list that is full may lack some.
	if len(there.Files) == 0 || len(there.Files) >= extract.MaxPlaces {
		return excess{}
	}
	for _, file := range f.Files {
		if !slices.Contains(there.Files, file) {
			return excess{file, len(f.Files) > len(there.Files)}
		}
	}
	return excess{}
}

// jobs names those that had the failure, each once.
func (f Failure) jobs() (names []string) {
	for _, spot := range f.Spots {
		if spot.Job != "" && !slices.Contains(names, spot.Job) {
			names = append(names, spot.Job)
		}
	}
	return names
}

// triesAmong counts each job as a try, if the failure is in more of them at once than it has been in any other run.
func (f Failure) triesAmong(others []Witness) int {
	jobs := len(f.jobs())
	isUsual := slices.ContainsFunc(others, func(w Witness) bool {
		there, _ := w.in.Failure(f.Signature)
		return len(there.jobs()) >= jobs
	})
	if isUsual {
		return max(f.Tries, 1)
	}
	return max(f.Tries, jobs, 1)
}
