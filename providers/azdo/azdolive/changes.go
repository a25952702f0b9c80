package azdolive

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/live"
)

// fetchChangesSince asks for a route that has never left preview.
func (a *Origin) fetchChangesSince(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	query := url.Values{
		"fromBuildId": {ref.Query}, "toBuildId": {strconv.FormatInt(ref.BuildID, 10)},
		"$top": {strconv.Itoa(azdo.MaxCommitsBetween)}, "api-version": {apiVersion + "-preview"},
	}
	return a.FetchJSON(ctx, a.api(ref, query, "build", "changes"), new(valueList[struct{}]))
}

// fetchFiles gets the files that changed between two commits, or in one.
func (a *Origin) fetchFiles(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	top := strconv.Itoa(azdo.MaxChangedFiles)
	commits, query, route := []string{ref.Query}, url.Values{"top": {top}}, []any{"commits", ref.Query, "changes"}
	if ref.Class == azdo.ClassDiff {
		base, target, _ := strings.Cut(ref.Query, "...")
		commits, route = []string{base, target}, []any{"diffs", "commits"}
		query = url.Values{
			"baseVersion": {base}, "baseVersionType": {"commit"}, "targetVersion": {target}, "targetVersionType": {"commit"},
			"diffCommonCommit": {"true"}, "$top": {top},
		}
	}
	if err := live.CheckSegments(ref, ref.Name); err != nil {
		return nil, err
	}
	if err := providers.CheckCommits(ref, commits...); err != nil {
		return nil, err
	}
	return a.FetchJSON(ctx, a.api(ref, query, append([]any{"git", "repositories", ref.Name}, route...)...), live.ObjectWith("changes"))
}
