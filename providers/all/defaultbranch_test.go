package all_test

import (
	"slices"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
)

func TestARunsRecordNamesTheDefaultBranch(t *testing.T) {
	t.Parallel()
	records := testenv.Source{
		"github/acme/web/runs/1": {Data: []byte(`{"id":1,"head_branch":"topic","repository":{"default_branch":"trunk"}}`)},
		"azdo/acme/web/builds/1": {Data: []byte(`{"id":1,"sourceBranch":"refs/heads/topic","repository":{"defaultBranch":"refs/heads/trunk"}}`)},
	}
	for key := range records {
		reader, err := all.At(all.Sites{}).Open(t.Context(), providers.Evidence{Source: records, Catalog: records, Held: records}, key)
		if err != nil {
			t.Fatal(err)
		}
		if got := reader.Run().BaseBranches(); !slices.Equal(got, []string{"topic", "trunk"}) {
			t.Errorf("the base of %s is among %v", key, got)
		}
	}
}
