package history

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// How much of a failure's past is listed. All of it is counted.
const (
	maxRecent = 5
	maxNotes  = 10
)

// Query selects failures.
type Query struct {
	// Signatures are each answered, in order, even if history has never seen them or now has them as others.
	Signatures []string
	// Text adds up to Limit other failures whose test or message holds it, in any case, the most frequent first.
	Text  string
	Limit int
	// Since leaves out earlier runs, and Except the run with that key.
	Since  time.Time
	Except string
	// Provider, if set, leaves out the runs of others.
	Provider string
	// PipelineKey and Branch name a branch to compare with.
	PipelineKey, Branch string
}

// Besides returns the query that compares a run with the others of its provider, and with its target branch.
func Besides(run providers.Run) Query {
	return Query{Provider: run.ID.Provider(), Except: string(run.ID), PipelineKey: string(run.PipelineID), Branch: run.TargetBranch}
}

// Answer is what history knows.
type Answer struct {
	Failures []Past
	// Omitted counts the matches of Text past the limit.
	Omitted int
	// BranchRuns counts the runs of the query's branch, and LatestOnBranch is the newest.
	BranchRuns     int
	LatestOnBranch Run
	// Warnings tell of damage, through which the answer may lack something.
	Warnings []string
	// Damage is the evidence of a snapshot that could not be examined.
	Damage []*providers.Error
}

// Past is one failure over many runs. Its text is that of the latest.
type Past struct {
	Failure
	Runs, RetriesPassed int
	FirstSeen, LastSeen providers.Time
	// BranchRuns counts those of the runs that were of the query's branch, and LastOnBranch is the newest.
	BranchRuns   int
	LastOnBranch Run
	// Retried has the newest runs of the query's pipeline in which it passed on retry.
	Retried []Run
	// Recent and Notes have the newest first.
	Recent    []Run
	Notes     []Note
	NoteCount int
}

func newerFirst(a, b Run) int {
	return cmp.Or(b.Time.Compare(a.Time.Time), strings.Compare(b.Key, a.Key))
}

func newest(held, other Run) Run {
	if held.Key == "" || newerFirst(other, held) < 0 {
		return other
	}
	return held
}

// keepBest adds an item to a sorted list of at most limit.
func keepBest[T any](list []T, item T, limit int, compare func(a, b T) int) []T {
	at, _ := slices.BinarySearchFunc(list, item, compare)
	return slices.Insert(list, at, item)[:min(len(list)+1, limit)]
}

// Find answers a query in one transaction.
func (h *History) Find(ctx context.Context, q Query) (Answer, error) {
	return h.read(ctx, q, (*search).run)
}

func (h *History) read(ctx context.Context, q Query, run func(*search)) (Answer, error) {
	var damage []*providers.Error
	if h.prepare != nil {
		var err error
		if damage, err = h.prepare(ctx); err != nil {
			return Answer{}, err
		}
	}
	var s search
	warnings, err := viewAll(ctx, h.backingsOf(q.Provider), new(memory), func(t scanner) {
		s = search{Query: q, tables: t, permit: h.permit}
		run(&s)
	})
	if s.damaged > 0 {
		warnings = append(warnings, fmt.Sprintf("%d damaged rows of history were left out; triage their runs, or record their notes, again", s.damaged))
	}
	if len(damage) > 0 {
		warnings = append(warnings, fmt.Sprintf("Failures may be missing, since %d of the snapshot's files cannot be read. The first is %s",
			len(damage), damage[0].Message))
	}
	s.answer.Warnings, s.answer.Damage = warnings, damage
	return s.answer, cmp.Or(err, s.undecided)
}

type search struct {
	Query
	tables    scanner
	answer    Answer
	damaged   int
	permit    func(providers.Key) error
	undecided error
}

func rows[T any](s *search, table store.Table, prefix string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, data := range s.tables.Scan(table, prefix) {
			var row T
			if json.Unmarshal(data, &row) != nil {
				s.damaged++
				continue
			}
			if text, ok := any(&row).(rescrubbable); ok {
				text.rescrub()
			}
			if !yield(row) {
				return
			}
		}
	}
}

func (s *search) counts(run Run) bool {
	return run.Key != s.Except && (s.Provider == "" || run.Provider() == s.Provider) && !run.Time.Before(s.Since) && s.permits(run)
}

func (s *search) run() {
	asked := s.Signatures
	s.Signatures = nil
	for _, signature := range asked {
		signature = current(s.tables, signature)
		s.Signatures = append(s.Signatures, signature)
		past := Past{Failure: Failure{Signature: signature}}
		for seen := range rows[sighting](s, tableSightings, rowKey(signature)) {
			s.add(&past, seen)
		}
		s.answer.Failures = append(s.answer.Failures, past)
	}
	if s.Text != "" {
		s.answer.Failures = append(s.answer.Failures, s.byText()...)
	}
	for i := range s.answer.Failures {
		s.addNotes(&s.answer.Failures[i])
	}
	for i, signature := range asked {
		s.answer.Failures[i].Signature = signature
	}
	if s.Branch == "" {
		return
	}
	for run := range rows[Run](s, tableRuns, rowKey(s.PipelineKey, s.Branch)) {
		if s.counts(run) {
			s.answer.BranchRuns++
			s.answer.LatestOnBranch = newest(s.answer.LatestOnBranch, run)
		}
	}
}

func (s *search) add(past *Past, seen sighting) {
	run := seen.Run
	if !s.counts(run) {
		return
	}
	if past.Runs++; past.Runs == 1 || run.Time.Before(past.FirstSeen.Time) {
		past.FirstSeen = run.Time
	}
	if past.Recent = keepBest(past.Recent, run, maxRecent, newerFirst); past.Recent[0].Key == run.Key {
		past.Failure, past.LastSeen = seen.Failure, run.Time
	}
	if seen.Failure.PassedOnRetry {
		past.RetriesPassed++
	}
	if seen.Failure.PassedOnRetry && run.PipelineKey == s.PipelineKey {
		past.Retried = keepBest(past.Retried, run, maxRecent, newerFirst)
	}
	if s.Branch != "" && run.Branch == s.Branch && run.PipelineKey == s.PipelineKey {
		past.BranchRuns++
		past.LastOnBranch = newest(past.LastOnBranch, run)
	}
}

// byText relies on the rows of one signature being adjacent.
func (s *search) byText() (best []Past) {
	var past Past
	text, matched := strings.ToLower(s.Text), false
	finish := func() {
		if matched && past.Runs > 0 && !slices.Contains(s.Signatures, past.Signature) {
			s.answer.Omitted++
			best = keepBest(best, past, s.Limit, func(a, b Past) int {
				return cmp.Or(b.Runs-a.Runs, b.LastSeen.Compare(a.LastSeen.Time), strings.Compare(a.Signature, b.Signature))
			})
		}
	}
	for seen := range rows[sighting](s, tableSightings, "") {
		if seen.Failure.Signature != past.Signature {
			finish()
			past, matched = Past{Failure: seen.Failure}, false
		}
		matched = matched || strings.Contains(strings.ToLower(seen.Failure.Test+" "+seen.Failure.Message), text) && s.permits(seen.Run)
		s.add(&past, seen)
	}
	finish()
	s.answer.Omitted -= len(best)
	return best
}

func (s *search) addNotes(past *Past) {
	for note := range rows[storedNote](s, tableNotes, rowKey(past.Signature)) {
		past.NoteCount++
		past.Notes = keepBest(past.Notes, note.Note, maxNotes, func(a, b Note) int {
			return cmp.Or(b.RecordedAt.Compare(a.RecordedAt.Time), strings.Compare(a.Text, b.Text))
		})
	}
}
