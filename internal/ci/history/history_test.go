package history_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

func durable(dir, identity string) *history.History {
	return history.Durable(dir, []string{"azdo"}, func(context.Context, string) (string, error) { return identity, nil })
}

func day(n int) providers.Time {
	return providers.Time{Time: time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC)}
}

func run(n int, branch string) history.Run {
	return history.Run{Key: fmt.Sprint("azdo/", n), PipelineKey: "ci", Branch: branch, Time: day(n)}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func fill(t *testing.T, h *history.History) {
	t.Helper()
	a := history.Failure{Signature: "a", Test: "Suite.One", Message: "boom"}
	flaky, other := a, history.Failure{Signature: "ab", Test: "Suite.One", Message: "bang"}
	flaky.PassedOnRetry = true
	ctx := t.Context()
	must(t, h.Record(ctx, failing(run(10, "pull"), []history.Failure{flaky, other})), h.Record(ctx, failing(run(2, "main"), []history.Failure{a})),
		h.Record(ctx, failing(run(2, "main"), []history.Failure{a})), h.Record(ctx, failing(run(3, "main"), nil)), h.Record(ctx, failing(run(4, "main-2"), nil)))
	for i, text := range []string{"a note", " a  note"} {
		if added, err := h.AddNote(ctx, "a", history.Note{Text: text, RecordedAt: day(11)}); err != nil || added != (i == 0) {
			t.Fatalf("note %d: %t, %v", i, added, err)
		}
	}
}

func find(t *testing.T, h *history.History, q history.Query) history.Answer {
	t.Helper()
	answer, err := h.Find(t.Context(), q)
	must(t, err)
	return answer
}

var ofA = history.Query{Signatures: []string{"a"}, PipelineKey: "ci", Branch: "main"}

func checkFilled(t *testing.T, h *history.History) {
	t.Helper()
	answer := find(t, h, ofA)
	if a := answer.Failures[0]; a.Runs != 2 || a.RetriesPassed != 1 || !a.FirstSeen.Equal(day(2).Time) || !a.LastSeen.Equal(day(10).Time) ||
		a.BranchRuns != 1 || a.NoteCount != 1 || a.Notes[0].Text != "a note" || answer.BranchRuns != 2 || path.Base(answer.LatestOnBranch.Key) != "3" || answer.Warnings != nil {
		t.Errorf("got %+v", answer)
	}
	if got := find(t, h, history.Query{Text: "suite.one", Limit: 1}); len(got.Failures) != 1 || got.Failures[0].Message != "boom" || got.Omitted != 1 {
		t.Errorf("by text: %+v", got)
	}
	for _, q := range []history.Query{{Except: answer.Failures[0].LastOnBranch.Key}, {Since: day(5).Time}} {
		if q.Signatures = ofA.Signatures; find(t, h, q).Failures[0].Runs != 1 {
			t.Errorf("%+v does not leave one run", q)
		}
	}
}

func TestBothKindsAnswerAlike(t *testing.T) {
	for _, h := range []*history.History{durable(t.TempDir(), "me"), history.Transient(func(context.Context, *history.History) error { return nil })} {
		fill(t, h)
		checkFilled(t, h)
	}
}

// The fixture is what fill wrote in version 1, for the identity "me". It must never be rewritten.
func TestVersion1StillOpens(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	checkFilled(t, durable(dir, "me"))
	if got := find(t, durable(dir, "you"), ofA).Failures[0]; got.Runs+got.NoteCount != 0 {
		t.Errorf("another identity sees %+v", got)
	}
}

func filledFolder(t *testing.T) (dir, partition string) {
	t.Helper()
	dir = t.TempDir()
	fill(t, durable(dir, "me"))
	partitions, _ := filepath.Glob(filepath.Join(dir, "history", "*"))
	return dir, partitions[0]
}

func TestANewerVersionIsRefused(t *testing.T) {
	dir, partition := filledFolder(t)
	must(t, (&store.Store{Dir: partition, Patience: time.Minute}).Update(func(tx *store.Tx) error { return tx.Put("meta", "version", []byte("3")) }))
	_, err := durable(dir, "me").Find(t.Context(), ofA)
	for _, err := range []error{err, durable(dir, "me").Record(t.Context(), failing(run(1, ""), nil))} {
		if err == nil || !strings.Contains(err.Error(), "upgrade hlx") {
			t.Errorf("got %v", err)
		}
	}
}

func TestDamageIsToldEveryTime(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"the file": func(data string) string { return strings.Repeat("x", len(data)) },
		"emptied":  func(string) string { return "" },
		"a row":    func(data string) string { return strings.ReplaceAll(data, "a note", "a nose") },
	} {
		dir, partition := filledFolder(t)
		index := filepath.Join(partition, "index.db")
		data, err := os.ReadFile(index)
		must(t, err, os.WriteFile(index, []byte(damage(string(data))), 0o600))
		for range 2 {
			h := durable(dir, "me")
			must(t, h.Record(t.Context(), failing(run(20, ""), nil)))
			if got := find(t, h, ofA); len(got.Warnings) != 1 || got.Failures[0].NoteCount != 0 {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	}
}

func TestWritersShareAFolder(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if err := durable(dir, "me").Record(t.Context(), failing(run(i/2, "main"), []history.Failure{{Signature: "a"}})); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := find(t, durable(dir, "me"), ofA); got.Failures[0].Runs != 4 || got.Warnings != nil {
		t.Errorf("got %+v", got)
	}
}

func TestTransientFillsOnceItHasWorked(t *testing.T) {
	calls := 0
	h := history.Transient(func(context.Context, *history.History) error {
		if calls++; calls == 1 {
			return context.Canceled
		}
		return nil
	})
	if _, err := h.Find(t.Context(), ofA); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	find(t, h, ofA)
	if find(t, h, ofA); calls != 2 {
		t.Errorf("filled %d times", calls)
	}
}

func failing(run history.Run, failures []history.Failure) history.Surveyed {
	return history.Surveyed{Run: run, Failures: failures}
}

func TestRecordingAgainWritesOnlyWhatAHistoryLacks(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	var runs []history.Surveyed
	for i := range 20 {
		runs = append(runs, failing(run(i, "main"), []history.Failure{{Signature: "a"}}))
	}
	recordAll := func() (path string, index []byte) {
		h := durable(dir, "me")
		must(t, h.Record(ctx, runs...))
		survey, err := h.Survey(ctx, 100)
		if must(t, err); len(survey.Runs) != len(runs) || len(survey.Runs[0].Failures) != 1 {
			t.Fatalf("got %+v", survey)
		}
		paths, _ := filepath.Glob(filepath.Join(dir, "history", "*", "index.db"))
		index, err = os.ReadFile(paths[0])
		must(t, err)
		return paths[0], index
	}
	path, first := recordAll()
	if _, second := recordAll(); string(first) != string(second) {
		t.Error("the index was written again")
	}
	must(t, os.Remove(path))
	recordAll()
}
