package providers_test

import (
	"slices"
	"testing"

	"github.com/hlx/hlx/providers"
)

func TestAPullRequestIsNeverItsOwnBase(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		run  providers.Run
		base []string
		isOn bool
	}{
		{providers.Run{Branch: "refs/heads/main"}, []string{"main"}, true},
		{providers.Run{Branch: "topic"}, []string{"topic", "main", "master"}, true},
		{providers.Run{Branch: "main", TargetBranch: "refs/heads/release"}, []string{"release"}, false},
		{providers.Run{Branch: "main", ForPullRequest: true}, []string{"main", "master"}, false},
		{providers.Run{Branch: "topic", ForPullRequest: true}, []string{"main", "master"}, false},
		{providers.Run{Branch: "topic", DefaultBranch: "refs/heads/trunk"}, []string{"topic", "trunk"}, true},
		{providers.Run{Branch: "refs/heads/trunk", DefaultBranch: "trunk"}, []string{"trunk"}, true},
		{providers.Run{Branch: "master", DefaultBranch: "trunk"}, []string{"master", "trunk"}, true},
		{providers.Run{Branch: "topic", DefaultBranch: "trunk", ForPullRequest: true}, []string{"trunk"}, false},
		{providers.Run{Branch: "topic", DefaultBranch: "trunk", TargetBranch: "release"}, []string{"release"}, false},
	} {
		base := c.run.BaseBranches()
		if !slices.Equal(base, c.base) || c.run.IsOn(base[0]) != c.isOn {
			t.Errorf("%+v: base %v, and on it %v; want %v and %v", c.run, base, c.run.IsOn(base[0]), c.base, c.isOn)
		}
	}
}
