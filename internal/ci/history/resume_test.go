package history_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hlx/hlx/internal/ci/history"
)

func TestResumeTakesASourceAgainUnlessEveryHistoryHasAllOfIt(t *testing.T) {
	t.Parallel()
	dir, credential := t.TempDir(), "me"
	server := func(context.Context, string) (string, error) { return "server", nil }
	resume := func(want int, during func() error, sources ...string) {
		t.Helper()
		h := history.OfMachine(dir, []string{"azdo"}, server, func(context.Context, string) (string, error) { return credential, nil })
		got := -1
		var failure error
		err := h.Resume(t.Context(), "azdo", sources, func(first int) error {
			got, failure = first, during()
			return failure
		})
		if got != want || !errors.Is(err, failure) {
			t.Errorf("%v resumed at %d, want %d: %v", sources, got, want, err)
		}
	}
	succeed := func() error { return nil }
	lose := func() error {
		indexes, _ := filepath.Glob(filepath.Join(dir, "history", "*", "index.db"))
		return os.Remove(indexes[0])
	}
	resume(0, succeed, "a")
	resume(-1, succeed, "a")
	resume(1, func() error { return errors.New("the disk is full") }, "a", "b")
	resume(1, succeed, "a", "b", "c")
	resume(1, succeed, "a", "d")
	must(t, lose())
	resume(0, lose, "a", "d")
	resume(0, succeed, "a", "d")
	credential = "another"
	resume(0, succeed, "a", "d")
	resume(-1, succeed, "a", "d")
}
