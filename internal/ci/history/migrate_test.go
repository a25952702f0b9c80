package history_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/history"
)

// The fixture is what the first release recorded of some of extract's cases: a run for each, and a note on its first
// failure, whose signature is in signatures.txt. It must never be rewritten.
func TestVersion1FailuresAreFoundUnderTodaysSignatures(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1-signatures")))
	listing, err := os.ReadFile("testdata/v1-signatures/signatures.txt")
	must(t, err)
	h, changed := durable(dir, "me"), 0
	pastOf := func(signature string) history.Past {
		return find(t, h, history.Query{Signatures: []string{signature}}).Failures[0]
	}
	for line := range strings.Lines(string(listing)) {
		name, former, _ := strings.Cut(strings.TrimSpace(line), " ")
		today := firstFailure(t, "../extract/testdata/cases/"+name)
		must(t, h.Record(ctx, failing(history.Run{Key: "azdo/today/" + name, Time: day(30)}, []history.Failure{today})))
		if added, err := h.AddNote(ctx, former, history.Note{Text: "more about " + name, RecordedAt: day(30)}); err != nil || !added {
			t.Errorf("%s takes no note under its former signature: %v", name, err)
		}
		for _, signature := range []string{today.Signature, former} {
			past := pastOf(signature)
			hasRun := func(key string) bool {
				return slices.ContainsFunc(past.Recent, func(run history.Run) bool { return run.Key == key })
			}
			hasNote := func(text string) bool {
				return slices.ContainsFunc(past.Notes, func(note history.Note) bool { return note.Text == text })
			}
			if past.Signature != signature || !hasRun("azdo/"+name) || !hasRun("azdo/today/"+name) || !hasNote("about "+name) || !hasNote("more about "+name) {
				t.Errorf("%s, asked for as %s: %+v", name, signature, past)
			}
		}
		if today.Signature != former {
			changed++
		}
	}
	if changed < 8 {
		t.Errorf("only %d signatures have changed, so the fixture shows little", changed)
	}
	// The release had two signatures for Jest's failure, and three for the outage.
	for _, text := range []string{"cart lists", "connection reset"} {
		if found := find(t, h, history.Query{Text: text, Limit: 9}); len(found.Failures) != 1 || found.Warnings != nil {
			t.Errorf("%q: %+v", text, found)
		}
	}
}

func firstFailure(t *testing.T, path string) history.Failure {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	result, err := extract.Extract(t.Context(), file)
	must(t, err)
	s := result.Signals[0]
	return history.Failure{Signature: s.Signature, Category: s.Category, Test: s.Test(), Message: s.Message}
}
