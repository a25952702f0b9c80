package shortfall

import (
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/github"
)

func TestABlankLogOfAFailedJobWhoseStepsAreGone(t *testing.T) {
	repo := github.Repo{Owner: "acme", Name: "web"}
	for text, lacks := range map[string]bool{"": true, "\ufeff": true, "\r\n": true, "oops\n": false} {
		source := testenv.Source{}
		source.Put(repo.JobRef(7), `{"id":7,"status":"completed","conclusion":"failure","steps":[],"started_at":"2026-01-02T03:04:05Z"}`)
		source.Put(repo.JobLogRef(7), text)
		if got := New(all.At(all.Sites{}), false).CheckKey(t.Context(), source, repo.JobLogRef(7).Key()); (got != nil) != lacks {
			t.Errorf("a log of %q: %v", text, got)
		}
	}
}
