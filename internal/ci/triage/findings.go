package triage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/providers"
)

// Finding is one way in which a run failed, wherever it did.
type Finding struct {
	extract.Signal
	Source Source
	// Behind is the best that the log offers, where the message only says that a command failed.
	Behind *extract.Signal
	More   *providers.Call
	// Places has those of the latest attempt first.
	Places []Place
	Known  []Known
	// Files are those that its errors name in any place, each with just its own folder, since checkouts move. A test has none.
	Files []string

	// rank is the finding's best position among those of any one job.
	rank int
}

// Place is a unit that has a finding.
type Place struct {
	Name string
	// Job and Step are the provider's own names. Job is empty for the results of no known job.
	Job, Step string
	Attempt   int
	Retry     Retry
	// Tries is how often a report says that the test failed here, and otherwise 1.
	Tries int
	unit  *examined
}

// Known is a known issue that matched in some of a finding's places.
type Known struct {
	knownissues.Match
	// Own says that it matched the finding's own text, and not just a log that holds it.
	Own    bool
	Places int
}

// PassedOnRetry counts the places whose job, or whose test, passed when it ran again.
func (f Finding) PassedOnRetry() (places int) {
	for _, place := range f.Places {
		if place.Retry == RetryPassed {
			places++
		}
	}
	return places
}

// Current reports that the finding is not only of attempts that were followed by another.
func (f Finding) Current() bool {
	return slices.ContainsFunc(f.Places, func(place Place) bool { return place.Retry == "" })
}

// Unexplained reports that the finding is only the provider's word that something failed.
func (f Finding) Unexplained() bool {
	return f.Source == SourceStatus && f.Category == extract.CategoryUnknown
}

// survey is what each unit's clues are judged against.
type survey struct {
	listed listedTests
	// published says that the provider lists every failed test, and tested holds the groups that have results or reports.
	published bool
	tested    map[string]bool
	// caused holds the groups in which a cause is known, and explained those with any clue at all.
	caused, explained map[string]bool
	// troubles holds each group's messages about infrastructure, which its status may repeat.
	troubles map[string][]string
}

func newSurvey(units []*examined) survey {
	s := survey{listedTests{}, false, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string][]string{}}
	for _, u := range units {
		s.caused[u.Parent] = true
		s.caused[u.Group] = s.caused[u.Group] || u.Cause != ""
		for _, c := range u.clues {
			if c.Flaky {
				continue
			}
			s.explained[u.Group], s.caused[u.Group] = true, s.caused[u.Group] || isCause(c.Signal)
			if c.Category == extract.CategoryInfrastructure {
				s.troubles[u.Group] = append(s.troubles[u.Group], c.Message)
			}
			if c.structured() {
				s.tested[u.Group] = true
			}
			if c.structured() && u.Group == "" {
				s.listed.add(c)
				s.published = s.published || c.source == SourceTests
			}
		}
	}
	return s
}

// sift drops from a unit what only repeats or wraps another clue, and adds its status if that is all there is.
func (s survey) sift(u *examined) {
	var kept []clue
	for _, c := range u.clues {
		switch listed, isListed := s.listed.find(c); {
		case c.structured():
		case c.Category == extract.CategoryTest && s.tested[u.Group]:
			continue
		case c.Flaky:
		case isListed:
			// The published result says it better, and this unit says where it happened.
			c = listed
		case c.Category == extract.CategoryTest && c.TestName == "" && !c.Inferred && s.published:
			continue
		case !isCause(c.Signal) && s.outweighed(u, c):
			continue
		}
		kept = append(kept, c)
	}
	u.clues = kept
	for i, c := range kept {
		if isWrapper(c.Signal) {
			kept[i].behind = cmp.Or(c.behind, u.ending)
		}
	}
	// Whatever a log complains of, a time-out is what ended it. A crash's exit code adds only to failed tests.
	proves := u.Cause != "" && !u.has(func(c extract.Signal) bool {
		return c.Category == extract.Category(u.Cause) || u.Cause == providers.CauseCrash && c.Category != extract.CategoryTest
	})
	repeats := slices.ContainsFunc(s.troubles[u.Group], func(message string) bool { return strings.Contains(u.Status, message) })
	if u.Status != "" && (proves && !repeats || !s.caused[u.Group] && !s.explained[u.Group]) {
		status := extract.FromTest("", "", u.Status, "")
		status.Category, status.Generic = cmp.Or(extract.Category(u.Cause), extract.CategoryUnknown), true
		if u.Cause == "" {
			// All that unexplained failures can share is their step, the provider's words and their own last ones.
			_, step, _ := strings.Cut(u.Name, " › ")
			said := u.Status
			if u.ending != nil && len(u.ending.Quote) > 0 {
				said = u.ending.Quote[len(u.ending.Quote)-1].Text
			}
			status.Signature = extract.FromTest(step+" "+u.Status, "", said, "").Signature
		}
		u.clues = append(u.clues, clue{Signal: status, source: SourceStatus, more: u.More, behind: u.ending})
		s.explained[u.Group] = true
	}
}

// outweighed judges a clue that is no cause. What a crashed work item last said is still more than its exit code.
func (s survey) outweighed(u *examined, c clue) bool {
	if u.has(isCause) || s.caused[u.Group] && (u.Cause == "" || isWrapper(c.Signal)) {
		return true
	}
	// A step's log has its issues too, and more.
	return c.source == SourceIssue && slices.ContainsFunc(u.clues, func(other clue) bool {
		return other.source == SourceLog && !isWrapper(other.Signal) && (isWrapper(c.Signal) || quotes(other.Signal, c.Message))
	})
}

func quotes(s extract.Signal, message string) bool {
	return slices.ContainsFunc(s.Quote, func(line extract.QuotedLine) bool { return strings.Contains(line.Text, message) })
}

// findingsOf groups the units' clues by signature, and puts the most telling first.
func findingsOf(units []*examined) []Finding {
	survey := newSurvey(units)
	for _, u := range units {
		survey.sift(u)
	}
	loose := looseMatches(units)
	var findings []Finding
	index, ranks := map[string]int{}, map[string]int{}
	for _, u := range units {
		job := cmp.Or(u.Parent, u.Group, u.Name)
		for _, c := range u.clues {
			at, seen := index[c.Signature]
			if !seen {
				at, index[c.Signature] = len(findings), len(findings)
				findings = append(findings, Finding{Signal: c.Signal, Source: c.source, Behind: c.behind, More: c.more, rank: ranks[job]})
			}
			findings[at].addFiles(c.Signal)
			if f := &findings[at]; f.addPlace(u, c) {
				f.addKnown(c.known, slices.Concat(loose[u.Group], loose[u.Parent]))
				f.rank = min(f.rank, ranks[job])
				ranks[job]++
			}
		}
	}
	for i := range findings {
		findings[i].settlePlaces()
	}
	slices.SortStableFunc(findings, compareFindings)
	return findings
}

// looseMatches returns, by group, the known issues that match its text but no one clue. They mark all its findings.
func looseMatches(units []*examined) map[string][]knownissues.Match {
	type claim struct {
		group string
		rule  *knownissues.Rule
	}
	claimed, loose := map[claim]bool{}, map[string][]knownissues.Match{}
	for _, u := range units {
		for _, c := range u.clues {
			for _, match := range c.known {
				claimed[claim{u.Group, match.Rule}], claimed[claim{u.Parent, match.Rule}] = true, true
			}
		}
		for _, match := range u.known {
			// A step's log repeats what it says of each work item, and that is true of the one item alone.
			claimed[claim{u.Parent, match.Rule}] = true
		}
	}
	for _, u := range units {
		for _, match := range u.known {
			if u.Group != "" && !claimed[claim{u.Group, match.Rule}] {
				loose[u.Group] = append(loose[u.Group], match)
			}
		}
	}
	return loose
}

func (f *Finding) addPlace(u *examined, c clue) bool {
	if n := len(f.Places); n > 0 && f.Places[n-1].unit == u {
		return false
	}
	place := Place{Name: u.Name, Job: u.Job, Step: u.Step, Attempt: u.Attempt, Retry: u.Retry, Tries: 1, unit: u}
	if c.source == SourceReport {
		place.Tries = c.Count
	}
	if c.Flaky {
		place.Retry = RetryPassed
	}
	if place.Retry == "" && !f.Current() {
		// What still fails is the better example.
		f.Signal, f.Source, f.Behind, f.More = c.Signal, c.source, c.behind, c.more
	}
	f.Places = append(f.Places, place)
	return true
}

func (f *Finding) addFiles(s extract.Signal) {
	for _, place := range append([]extract.Place{{File: s.File}}, s.Places...) {
		parts := strings.FieldsFunc(place.File, func(r rune) bool { return r == '/' || r == '\\' })
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "." || part == ".." })
		file := strings.Join(parts[max(len(parts)-2, 0):], "/")
		if file != "" && s.TestName == "" && len(f.Files) < extract.MaxPlaces && !slices.Contains(f.Files, file) {
			f.Files = append(f.Files, file)
		}
	}
}

func (f *Finding) addKnown(own, loose []knownissues.Match) {
	counted := map[*knownissues.Rule]bool{}
	for i, match := range slices.Concat(own, loose) {
		at := slices.IndexFunc(f.Known, func(known Known) bool { return known.Rule == match.Rule })
		if at < 0 {
			at, f.Known = len(f.Known), append(f.Known, Known{Match: match, Own: i < len(own)})
		}
		if !counted[match.Rule] {
			counted[match.Rule] = true
			f.Known[at].Places++
		}
	}
}

// settlePlaces drops the batches of results that name no job, once as many jobs are known to have the failure: they
// are the same places twice.
func (f *Finding) settlePlaces() {
	placed := slices.DeleteFunc(slices.Clone(f.Places), func(place Place) bool { return place.unit.Group == "" })
	if 2*len(placed) >= len(f.Places) {
		f.Places = placed
	}
	slices.SortStableFunc(f.Places, func(a, b Place) int { return providers.TrueFirst(a.Retry == "", b.Retry == "") })
	for i := range f.Known {
		f.Known[i].Places = min(f.Known[i].Places, len(f.Places))
	}
}

// compareFindings gives every job's first finding ahead of any job's second, so that one noisy job hides no other.
func compareFindings(a, b Finding) int {
	return cmp.Or(
		providers.TrueFirst(a.Current(), b.Current()),
		a.rank-b.rank,
		providers.TrueFirst(!a.Unexplained(), !b.Unexplained()),
		providers.TrueFirst(a.Category != extract.CategoryInfrastructure, b.Category != extract.CategoryInfrastructure),
		len(b.Places)-len(a.Places),
	)
}
