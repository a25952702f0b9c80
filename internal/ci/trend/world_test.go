package trend

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
)

// observedFlakeRates returns how often each of FlakeFlagger's flaky tests failed.
func observedFlakeRates(t *testing.T) (rates []float64) {
	t.Helper()
	file, err := os.Open(testenv.Shared(t, "corpus/history/flakeflagger-reruns.csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	in, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(in).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	failing, passing := slices.Index(rows[0], "NumFailingRuns"), slices.Index(rows[0], "NumPassingRuns")
	for _, row := range rows[1:] {
		failed, _ := strconv.ParseFloat(row[failing], 64)
		passed, _ := strconv.ParseFloat(row[passing], 64)
		if failed > 0 && passed > 0 {
			rates = append(rates, failed/(failed+passed))
		}
	}
	return rates
}

// madeFault is something that makes a job fail. A flake has a rate, and any other holds from one commit up to another.
type madeFault struct {
	Failure
	job      string
	rate     float64
	from, to int
}

// madeWorld is a pipeline's history whose truth is known. Its job "build" must pass for the two jobs of tests to run.
type madeWorld struct {
	random *rand.Rand
	// tries is how often a failed job is run.
	tries  int
	faults []madeFault
	runs   []madeRun
}

type madeRun struct {
	Summary
	// commit is the number of main's commit that it is of, or was merged onto.
	commit int
	// truth has the kind of each failure. A breakage is new in the run of the change that made it.
	truth map[string]Kind
	// ran has the jobs that were run.
	ran map[string]bool
}

var testJobs = []string{"test linux", "test windows"}

func makeWorld(seed uint64, flakeRates []float64) *madeWorld {
	w := &madeWorld{random: rand.New(rand.NewPCG(seed, 16))}
	w.tries = 1 + w.random.IntN(3)
	commits := 20 + w.random.IntN(30)
	for i := range w.random.IntN(4) {
		w.addFlake(fmt.Sprint("flake", i), flakeRates[w.random.IntN(len(flakeRates))], commits)
	}
	for i := range 1 + w.random.IntN(4) {
		w.faults = append(w.faults, w.during(w.breakage(fmt.Sprint("regression", i)), commits))
	}
	if w.random.IntN(2) == 0 {
		outage := madeFault{Failure: Failure{Signature: "outage", Category: extract.CategoryInfrastructure}, job: "build"}
		w.faults = append(w.faults, w.during(outage, commits))
	}
	for commit := range commits {
		w.addRun(providers.Run{Branch: "main", Commit: fmt.Sprint("c", commit)}, commit, nil)
		if w.random.IntN(12) == 0 { // A nightly run, or someone's second go.
			w.addRun(providers.Run{Branch: "main", Commit: fmt.Sprint("c", commit)}, commit, nil)
		}
		if w.random.IntN(2) == 0 {
			w.addPullRequest(commit)
		}
	}
	return w
}

// addFlake sometimes has the test really break later. It does so in the flake's own words only where the evidence can show
// that: a rare flake in a pipeline that tries three times.
func (w *madeWorld) addFlake(name string, rate float64, commits int) {
	flake := madeFault{Failure: Failure{Signature: name, Test: name, Category: extract.CategoryTest}, job: testJobs[w.random.IntN(2)], rate: rate}
	if w.random.IntN(3) == 0 {
		broken := flake
		broken.rate = 0
		if w.tries < brokenTries || rate > 0.05 {
			broken.Signature += " broken"
		}
		w.faults = append(w.faults, w.during(broken, commits))
	}
	w.faults = append(w.faults, flake)
}

func (w *madeWorld) breakage(name string) madeFault {
	switch w.random.IntN(5) {
	case 0:
		return madeFault{Failure: Failure{Signature: name, Category: extract.CategoryBuild}, job: "build"}
	case 1:
		return madeFault{Failure: Failure{Signature: "exit code 1", Generic: true}, job: testJobs[w.random.IntN(2)]}
	}
	return madeFault{Failure: Failure{Signature: name, Test: name, Category: extract.CategoryTest}, job: testJobs[w.random.IntN(2)]}
}

func (w *madeWorld) during(f madeFault, commits int) madeFault {
	f.from = 1 + w.random.IntN(commits-1)
	f.to = f.from + 1 + w.random.IntN(10)
	return f
}

// addPullRequest may be on an old base, and may break something of its own, or again what main has had fixed.
func (w *madeWorld) addPullRequest(latest int) {
	base := latest
	if w.random.IntN(3) == 0 {
		base = max(0, latest-w.random.IntN(8))
	}
	var own *madeFault
	name := fmt.Sprint("pull", len(w.runs))
	switch old := w.faults[w.random.IntN(len(w.faults))]; {
	case w.random.IntN(3) == 0:
		own = new(w.breakage(name))
	case w.random.IntN(6) == 0 && old.rate == 0 && old.Signature == old.Test && old.Test[0] == 'r' && w.showedFix(old, base):
		own = &old
	}
	w.addRun(providers.Run{Branch: name, TargetBranch: "main", Commit: name, BaseCommit: fmt.Sprint("c", base)}, base, own)
}

// showedFix reports that a job has passed on main between the end of a fault and a commit.
func (w *madeWorld) showedFix(f madeFault, upTo int) bool {
	return slices.ContainsFunc(w.runs, func(r madeRun) bool {
		passed := slices.ContainsFunc(r.Jobs, func(job Job) bool { return job.Name == f.job && job.Outcome == providers.Passed })
		return r.Run.TargetBranch == "" && r.commit >= f.to && r.commit <= upTo && passed
	})
}

func (w *madeWorld) addRun(run providers.Run, commit int, own *madeFault) {
	number := len(w.runs)
	run.Key = providers.Key(fmt.Sprintf("ci/%04d", number))
	run.ID, run.Number, run.Outcome = run.Key, fmt.Sprint(number), providers.Passed
	run.Queued = providers.Time{Time: time.Date(2026, 1, 1, number, 0, 0, 0, time.UTC)}
	r := madeRun{Summary: Summary{Run: run}, commit: commit, truth: map[string]Kind{}, ran: map[string]bool{}}
	built := w.runJob(&r, "build", own)
	for _, job := range testJobs {
		if built && w.random.IntN(10) > 0 {
			w.runJob(&r, job, own)
		} else {
			r.Jobs = append(r.Jobs, Job{Name: job, Outcome: providers.Skipped})
		}
	}
	if w.random.IntN(15) == 0 {
		r.Summary, r.ran = Summary{Run: r.Run, Unread: "not_in_snapshot"}, nil
	}
	w.runs = append(w.runs, r)
}

func (w *madeWorld) runJob(r *madeRun, job string, own *madeFault) (passed bool) {
	r.ran[job] = true
	var tries [][]madeFault
	for len(tries) < w.tries && !passed {
		tries = append(tries, w.strike(r, job, own))
		passed = len(tries[len(tries)-1]) == 0
	}
	outcome, retry := providers.Passed, triage.RetryPassed
	if !passed {
		outcome, retry, r.Run.Outcome = providers.Failed, triage.RetryFailed, providers.Failed
	}
	r.Jobs = append(r.Jobs, Job{Name: job, Outcome: outcome})
	for try, struck := range tries {
		spot := Spot{Job: job, Retry: retry}
		if try == len(tries)-1 {
			spot.Retry = ""
		}
		for _, f := range struck {
			at := slices.IndexFunc(r.Failures, func(held Failure) bool { return held.Signature == f.Signature })
			if at < 0 {
				at, r.Failures = len(r.Failures), append(r.Failures, f.Failure)
			}
			r.Failures[at].Spots = append(r.Failures[at].Spots, spot)
			r.Failures[at].Tries = min(r.Failures[at].Tries+1, len(tries))
		}
	}
	return passed
}

// strike returns what fails in one try of a job, and notes the truth of it. A test fails in one way at a time.
func (w *madeWorld) strike(r *madeRun, job string, own *madeFault) (struck []madeFault) {
	add := func(f madeFault, truth Kind) {
		if f.job != job || slices.ContainsFunc(struck, func(other madeFault) bool {
			return other.Signature == f.Signature || f.Test != "" && other.Test == f.Test
		}) {
			return
		}
		struck = append(struck, f)
		if r.truth[f.Signature] != KindNew {
			r.truth[f.Signature] = truth
		}
	}
	if own != nil {
		add(*own, KindNew)
	}
	isFirstOfCommit := r.Run.TargetBranch == "" && !slices.ContainsFunc(w.runs, func(other madeRun) bool { return other.Run.Commit == r.Run.Commit })
	for _, f := range w.faults {
		switch {
		case f.rate > 0 && w.random.Float64() < f.rate:
			add(f, KindFlaky)
		case f.rate > 0 || r.commit < f.from || r.commit >= f.to:
		case f.Category == extract.CategoryInfrastructure:
			add(f, KindInfrastructure)
		case r.commit == f.from && isFirstOfCommit:
			add(f, KindNew)
		default:
			add(f, KindInherited)
		}
	}
	return struck
}

// caseOf is what triage would know of a run in a snapshot of the whole history.
func (w *madeWorld) caseOf(r madeRun) Case {
	c := Case{Own: r.Summary, Others: Others{Branch: "main", IsOwn: r.Run.TargetBranch == ""}}
	for _, other := range slices.Backward(w.runs) {
		switch {
		case other.Run.ID == r.Run.ID:
		case other.Run.TargetBranch == "":
			c.Base = append(c.Base, other.Summary)
		default:
			c.Rest = append(c.Rest, other.Summary)
		}
	}
	return c
}
