package azdo_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

func queryHour(hour int) providers.Time {
	return providers.Time{Time: time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC)}
}

func normalQuery(t *testing.T, q azdo.Query) azdo.Query {
	t.Helper()
	q, err := q.Normalize()
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func TestQuerySpellingsShareOneHash(t *testing.T) {
	clean := normalQuery(t, azdo.Query{Branch: "refs/heads/main", Status: "inProgress", Tags: []string{"a", "b"}, RepositoryType: "GitHub"})
	loose := normalQuery(t, azdo.Query{
		Org: " DNCENG-public", Branch: " main ", Status: "INPROGRESS", Tags: []string{"b ", "a", "b"}, RepositoryType: "github",
		QueryOrder: "queuetimedescending",
	})
	if clean.Hash() != loose.Hash() || !reflect.DeepEqual(loose, normalQuery(t, loose)) {
		t.Errorf("%s differs from %s", loose.Encode(), clean.Encode())
	}
	if other := normalQuery(t, azdo.Query{Branch: "Main"}); other.Hash() == normalQuery(t, azdo.Query{Branch: "main"}).Hash() {
		t.Error("branches differ by case")
	}
}

func TestQueryRules(t *testing.T) {
	for want, q := range map[string]azdo.Query{
		"schemaVersion":               {SchemaVersion: 2},
		"organisation":                {Org: " "},
		"definitionId is":             {DefinitionID: -1},
		"and definitionName exclude":  {DefinitionID: 1, DefinitionName: "a"},
		"and branch exclude":          {PRNumber: "1", Branch: "a"},
		"prNumber is":                 {PRNumber: "0"},
		"blank":                       {Tags: []string{"a", " "}},
		"one of all, cancelling":      {Status: "done"},
		"one of none, succeeded":      {Result: "all"},
		"only completed":              {QueryOrder: "finishTimeAscending", Status: "inProgress"},
		"is after":                    {MinTime: queryHour(2), MaxTime: queryHour(1)},
		"last and minTime":            {MinTime: queryHour(2), Last: "1h"},
		`last is "24"`:                {Last: "24"},
		`last is "1d-1h"`:             {Last: "1d-1h"},
		`last is "9999w"`:             {Last: "9999w"},
		"control character":           {Branch: "a\x1bb"},
		"buildNumber is 2000 bytes":   {BuildNumber: strings.Repeat("1", 2000)},
		"101 entries, past the limit": {Tags: slices.Repeat([]string{"a"}, 101)},
	} {
		if _, err := q.Normalize(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestEffectiveQuery(t *testing.T) {
	definitions := []azdo.Definition{{ID: 9, Name: "ci"}, {ID: 5, Name: "CI"}, {ID: 3, Name: "ci"}}
	q := normalQuery(t, azdo.Query{DefinitionName: "ci", Last: "1d 2h"}).Effective(queryHour(30).Time, definitions)
	if q.MinTime != queryHour(4) || q.MaxTime != queryHour(30) || q.Last != "" || !slices.Equal(q.DefinitionIDs, []int64{3, 9}) {
		t.Errorf("got %s", q.Encode())
	}
	for hour, want := range map[int]bool{3: false, 4: true, 30: true, 31: false} {
		if q.Matches(azdo.Build{Definition: definitions[0], QueueTime: queryHour(hour)}) != want {
			t.Errorf("hour %d: want %t", hour, want)
		}
	}
	if q = normalQuery(t, azdo.Query{Last: "2h", MaxTime: queryHour(5)}).Effective(queryHour(30).Time, nil); q.MinTime != queryHour(3) {
		t.Errorf("the window must count back from maxTime: %s", q.Encode())
	}
}

func TestQueryChecksThePullRequestNumber(t *testing.T) {
	q := normalQuery(t, azdo.Query{PRNumber: "#07"})
	for number, want := range map[string]bool{"": true, "7": true, "8": false} {
		build := azdo.Build{SourceBranch: "refs/pull/7/merge", QueueTime: queryHour(1), TriggerInfo: map[string]string{"pr.number": number}}
		if q.Matches(build) != want {
			t.Errorf("pr.number %q: want %t", number, want)
		}
	}
}

func TestProviderIsSentOnlyFiltersThatCannotLoseBuilds(t *testing.T) {
	q := normalQuery(t, azdo.Query{
		BuildNumber: "2026?1.*", Tags: []string{"a,b", "c"}, RepositoryID: "dotnet/runtime", Result: "none", Reason: "triggered",
		Status: "completed", PRNumber: "7", MinTime: queryHour(1), MaxTime: queryHour(2),
	})
	want := url.Values{
		"buildNumber": {"2026*"}, "tagFilters": {"c"}, "statusFilter": {"completed"}, "branchName": {"refs/pull/7/merge"},
		"minTime": {"2026-01-01T00:59:59.999Z"}, "maxTime": {"2026-01-01T02:00:00.001Z"}, "queryOrder": {"queueTimeDescending"},
	}
	if got := q.BuildList().Query; got != want.Encode() {
		t.Errorf("got %s", got)
	}
	for size := 1; size < 500; size++ {
		long := strings.Repeat("é", size)
		q = normalQuery(t, azdo.Query{Branch: long, BuildNumber: long, Tags: []string{long}, RepositoryID: long, RepositoryType: "Git"})
		q.DefinitionIDs = slices.Repeat([]int64{1}, size)
		if _, err := providers.Resolve(azdo.Classes(), q.BuildList().Key()); err != nil {
			t.Fatal(err)
		}
	}
}

// queryPages holds a list whose builds were queued at the hour of their id. Odd ones are completed.
func queryPages(q azdo.Query, pages ...[]int) testenv.Source {
	source := testenv.Source{}
	for n, ids := range pages {
		builds := []azdo.Build{}
		for _, id := range ids {
			builds = append(builds, azdo.Build{ID: int64(id), QueueTime: queryHour(id), Status: []string{"inProgress", "completed"}[id%2]})
		}
		data, _ := json.Marshal(map[string]any{"value": builds})
		source[q.BuildList().AtPage(int64(n)).Key()] = testenv.Held{Data: data, More: n < len(pages)-1}
	}
	return source
}

func scanIDs(t *testing.T, source providers.Source, q azdo.Query, stats *azdo.ScanStats) (string, error) {
	var ids []int64
	for build, err := range azdo.ScanBuilds(t.Context(), source, q, stats) {
		if err != nil {
			return fmt.Sprint(ids), err
		}
		ids = append(ids, build.ID)
	}
	return fmt.Sprint(ids), nil
}

func TestScanRechecksAndSkipsRepeats(t *testing.T) {
	q := normalQuery(t, azdo.Query{Status: "completed"})
	source := queryPages(q, []int{9, 8}, []int{}, []int{7, 6}, []int{9, 5})
	for limit, want := range map[int]string{0: "[9 7 5]", 5: "[9 7 5]", 4: "[9 7]", 3: "[9 7]", 2: "[9]"} {
		stats := azdo.ScanStats{MaxScanned: limit}
		whole := limit == 0 || limit == 5
		if got, err := scanIDs(t, source, q, &stats); got != want || errors.Is(err, providers.ErrScanLimit) == whole || stats.Exhausted != whole {
			t.Errorf("limit %d: got %s, %v, %+v", limit, got, err, stats)
		}
	}
}

func TestScanAppliesARefusedStatusItself(t *testing.T) {
	q := normalQuery(t, azdo.Query{Status: "completed"})
	for status, want := range map[int]string{400: "[3 1]", 403: "[]"} {
		source := queryPages(normalQuery(t, azdo.Query{}), []int{3, 2}, []int{1})
		source[q.BuildList().Key()] = testenv.Held{Failure: &providers.Error{HTTPStatus: status}}
		var stats azdo.ScanStats
		if got, err := scanIDs(t, source, q, &stats); got != want || (err == nil) != (stats.StatusApplied == azdo.StatusByClient) {
			t.Errorf("HTTP %d: got %s, %v, %+v", status, got, err, stats)
		}
	}
}

func TestScanOfAnUnknownNameIsEmptyAndAsksNothing(t *testing.T) {
	var stats azdo.ScanStats
	q := normalQuery(t, azdo.Query{DefinitionName: "ci"}).Effective(queryHour(1).Time, nil)
	if got, err := scanIDs(t, testenv.Source{}, q, &stats); got != "[]" || err != nil || !stats.Exhausted {
		t.Errorf("got %s, %v, %+v", got, err, stats)
	}
}

func TestScanReadsARecordedList(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "wire/azdo/builds-list-roslyn-6.json"))
	if err != nil {
		t.Fatal(err)
	}
	q := normalQuery(t, azdo.Query{RepositoryID: "dotnet/roslyn", RepositoryType: "github"})
	var stats azdo.ScanStats
	got, err := scanIDs(t, testenv.Source{q.BuildList().Key(): {Data: data}}, q, &stats)
	if err != nil || len(strings.Fields(got)) != 6 {
		t.Errorf("got %s, %v", got, err)
	}
}
