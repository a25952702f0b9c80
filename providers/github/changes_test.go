package github

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

func TestAComparisonIsNewestFirstOnGitHubAndGitea(t *testing.T) {
	for body, isGitea := range map[string]bool{
		`{"commits":[{"sha":"1"},{"sha":"2"}],"files":[{"filename":"b.go","previous_filename":"a.go"}]}`:                        false,
		`{"commits":[{"sha":"2","files":[{"filename":"b.go"}]},{"sha":"1","files":[{"filename":"a.go"},{"filename":"b.go"}]}]}`: true,
	} {
		var c comparison
		if err := json.Unmarshal([]byte(body), &c); err != nil {
			t.Fatal(err)
		}
		changes := c.neutral(isGitea)
		if got := fmt.Sprint(changes.Commits[0].ID, changes.Files); got != "2[a.go b.go]" || (changes.Commits[0].Files != nil) != isGitea {
			t.Errorf("%s gives %+v", body, changes)
		}
	}
}

func TestARecordedComparisonOfGitea(t *testing.T) {
	recording, err := os.ReadFile(testenv.Shared(t, "wire/gitea/compare.http"))
	if err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(string(recording), "\n\n")
	var c comparison
	if err := json.Unmarshal([]byte(body), &c); err != nil {
		t.Fatal(err)
	}
	changes := c.neutral(true)
	if got := changes.Commits[0]; len(changes.Commits) != 2 || got.Message != "change 3\n" || got.Author != "dev" || len(changes.Files) != 1 {
		t.Errorf("got %+v", changes)
	}
}
