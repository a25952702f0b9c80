package shortfall

import (
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/github"
)

func TestAnEmptyLogOfAJobThatListsNoSteps(t *testing.T) {
	repo := github.Repo{Owner: "dev", Name: "web"}
	for started, lacks := range map[string]bool{"2026-01-02T03:04:05Z": true, "1970-01-01T00:00:00Z": false} {
		source := testenv.Source{}
		source.Put(repo.JobRef(7), `{"id":7,"status":"completed","conclusion":"failure","steps":null,"started_at":"`+started+`"}`)
		source.Put(repo.JobLogRef(7), "")
		log, err := github.JobLog(t.Context(), source, repo, 7)
		if err != nil {
			t.Fatal(err)
		}
		if got := New(all.At(all.Sites{}), false).Check(t.Context(), source, log); (got != nil) != lacks {
			t.Errorf("a job that started at %s: %v", started, got)
		}
	}
}
