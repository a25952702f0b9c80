package trend

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/providers"
)

// branchOf makes runs of main from letters, numbered from 0. Each is on a new commit, unless = comes before it.
//
//	.  passed              F  the test failed       f  it did so, and passed on retry   M  it failed with another message
//	o  another test failed B  the build failed      G  a generic failure                g  one that passed on retry
//	I  the network failed  c  cancelled             u  not collected                    s  passed, and skipped the job
//	P  a pull request in which the test failed      p  one that passed                  T  it failed three tries
func branchOf(letters string) (runs []Summary) {
	failures := map[rune]Failure{
		'F': {Signature: "F", Test: "T"}, 'M': {Signature: "M", Test: "T"}, 'o': {Signature: "o", Test: "other"},
		'B': {Signature: "B"}, 'G': {Signature: "G", Generic: true}, 'I': {Signature: "I", Category: extract.CategoryInfrastructure},
		'T': {Signature: "F", Test: "T", Tries: 3},
	}
	failures['f'], failures['m'], failures['P'], failures['g'] = failures['F'], failures['M'], failures['F'], failures['G']
	commit := 0
	for _, letter := range letters {
		if letter == '=' {
			commit--
			continue
		}
		commit++
		s := Summary{Run: providers.Run{Number: fmt.Sprint(len(runs)), Branch: "main", Commit: fmt.Sprint(commit)}}
		s.Run.ID = providers.Key(s.Run.Number)
		s.Run.Queued.Time = time.Unix(int64(len(runs)), 0)
		job := Job{Name: "test", Attempt: 1, Outcome: providers.Passed, Took: time.Minute}
		s.Run.Outcome, s.Run.ForPullRequest = providers.Passed, letter == 'P' || letter == 'p'
		f, fails := failures[letter]
		f.Spots = []Spot{{Job: "test", Attempt: 1}}
		switch {
		case strings.ContainsRune("fmg", letter):
			s.Jobs = []Job{{Name: "test", Attempt: 1, Superseded: true, Outcome: providers.Failed, Took: time.Minute}}
			f.Spots[0].Retry, job.Attempt = "passed", 2
		case fails:
			s.Run.Outcome, job.Outcome = providers.Failed, providers.Failed
		case letter == 'c':
			s.Run.Outcome, job.Outcome = providers.Cancelled, providers.Cancelled
		case letter == 's':
			job.Outcome = providers.Skipped
		case letter == 'u':
			s.Unread = "not_in_snapshot"
		}
		s.Jobs = append(s.Jobs, job)
		if fails {
			s.Failures = []Failure{f}
		}
		runs = append(runs, s)
	}
	return runs
}

func numberOf(run *providers.Run) string {
	if run == nil {
		return "-"
	}
	return run.Number
}

func TestHealthFindsWhereEachFailureBeganAndEnded(t *testing.T) {
	for letters, want := range map[string]string{
		"..FFF":    "green 1, red 2; F x3 pass 1 first 2 fix - ongoing",
		"FF":       "green -, red 0; F x2 pass - first 0 fix - ongoing",
		".FF..":    "green 4, red -; F x2 pass 0 first 1 fix 3",
		".F.FFc":   "green 2, red 3; F x2 pass 2 first 3 fix - ongoing; F x1 pass 0 first 1 fix 2",
		".FcusF":   "green 4, red 5; F x2 pass 0 first 1 fix - ongoing",
		".uscF":    "green 2, red 4; F x1 pass 0 first 4 fix - ongoing silent 3",
		".Fs":      "green 2, red -; F x1 pass 0 first 1 fix -",
		".FB":      "green 0, red 1; B x1 pass 0 first 2 fix - ongoing silent 1; F x1 pass 0 first 1 fix -",
		".FoF":     "green 0, red 1; F x2 pass 0 first 1 fix - ongoing; o x1 pass 0 first 2 fix - silent 1",
		".GG":      "green 0, red 1; G x2 pass 0 first 1 fix - ongoing",
		".GcG.G":   "green 4, red 5; G x1 pass 4 first 5 fix - ongoing; G x2 pass 0 first 1 fix 4",
		".f.":      "green 2, red -",
		".II.IcI.": "green 7, red -; I x2 pass 3 first 4 fix 7; I x2 pass 0 first 1 fix 3; outage 4 to 7; outage 1 to 3",
		".I.IIs":   "green 5, red -; I x2 pass 2 first 3 fix -; I x1 pass 0 first 1 fix 2; outage 3 to -",
	} {
		h := HealthOf(branchOf(letters))
		got := fmt.Sprintf("green %s, red %s", numberOf(h.LastGreen), numberOf(h.RedSince))
		for _, s := range h.Streaks {
			got += fmt.Sprintf("; %s x%d pass %s first %s fix %s",
				s.Failure.Signature, s.Runs, numberOf(s.LastPass), s.First.Number, numberOf(s.FixedBy))
			if s.Ongoing {
				got += " ongoing"
			}
			if s.Silent > 0 {
				got += fmt.Sprint(" silent ", s.Silent)
			}
		}
		for _, o := range h.Outages {
			got += fmt.Sprintf("; outage %s to %s", o.First.Number, numberOf(o.Recovered))
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", letters, got, want)
		}
	}
}

func TestAGenericFailureIsFollowedOnlyInItsJob(t *testing.T) {
	runs := branchOf("....")
	for i, failed := range []string{"", "ab", "abc", "abc"} {
		runs[i].Jobs = nil
		f := Failure{Signature: "G", Generic: true}
		for _, name := range []string{"a", "b", "c"} {
			job := Job{Name: name, Outcome: providers.Passed}
			if strings.Contains(failed, name) {
				job.Outcome, f.Spots = providers.Failed, append(f.Spots, Spot{Job: name})
				runs[i].Failures, runs[i].Run.Outcome = []Failure{f}, providers.Failed
			}
			runs[i].Jobs = append(runs[i].Jobs, job)
		}
	}
	got := ""
	for _, s := range HealthOf(runs).Streaks {
		got += fmt.Sprintf("%s in %d from %s, x%d pass %s; ", s.Failure.Signature, len(s.Failure.Spots), s.Failure.Spots[0].Job, s.Runs, s.LastPass.Number)
	}
	if want := "G in 2 from a, x3 pass 0; G in 1 from c, x2 pass 1; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
