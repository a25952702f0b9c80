package simci

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAccess(t *testing.T) {
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(":secret"))
	suppress := []string{"X-TFS-FedAuthRedirect", "Suppress"}
	c := start(t, Options{Token: "secret"}, Generate(Spec{}))
	c.get(c.build(""))
	c.get(c.api("test/runs"), "Authorization", basic)
	c.get(c.api("test/runs"), "Authorization", "Bearer secret")
	c.expect(401, c.api("TEST/runs"), suppress...)
	c.expect(302, c.build(""), "Authorization", "Bearer wrong")
	contains(t, c.expect(203, c.location(c.api("test/runs"))).body, "<html")
	equal(t, "Env", c.Env(), []string{"HLX_AZDO_URL=" + c.AzdoURL, "HLX_HELIX_URL=" + c.HelixURL, "GITHUB_API_URL=" + c.GitHubURL, "AZDO_TOKEN=secret"})

	c = start(t, Options{Token: "secret", Private: true, IgnoreSuppress: true}, Generate(Spec{}))
	c.expect(302, c.build(""), suppress...)
	c.get(c.build(""), "Authorization", basic)

	c = start(t, Options{Private: true})
	c.get(c.api("test/runs"), "Authorization", "Bearer anything")
}

func TestProjectsByNameOrIDInAnyCase(t *testing.T) {
	b := Generate(Spec{ID: 9, Org: "Acme", Project: "Web Shop"})
	c := start(t, Options{}, b)
	c.get(c.AzdoURL + "/ACME/web%20shop/_apis/Build/Builds/9")
	c.get(c.AzdoURL + "/acme/" + strings.ToUpper(b.ProjectID) + "/_apis/build/builds/9")
	contains(t, c.expect(404, c.api("build/builds/9")).body, "BuildNotFoundException")
	contains(t, c.expect(404, c.AzdoURL+"/acme/other/_apis/build/builds").body, "TF200016")
	for _, path := range []string{"/", "/acme", "/acme/web%20shop/_apis", "/acme/web%20shop/_apis/build/builds/x"} {
		for _, base := range []string{c.AzdoURL, c.HelixURL} {
			c.expect(404, base+path)
		}
		c.expect(403, c.BlobURL+path)
	}
}

// listed has builds 1 to 6, queued an hour apart. Build 1 finishes last, and 6 is running.
func listed(t *testing.T, options Options) client {
	c := start(t, options)
	for id := range int64(6) {
		queued := time.Date(2026, 1, 1, int(id), 0, 0, 0, time.UTC)
		c.Add(&Build{
			ID: id + 1, Number: fmt.Sprintf("2026.%d", id+1), Definition: Definition{id%2 + 1, []string{"web", "api"}[id%2], `\`},
			Branch: "refs/heads/main", Repository: "acme/web", QueueTime: queued, StartTime: queued, FinishTime: queued.Add(time.Minute),
		})
	}
	c.Update(1, func(b *Build) { b.FinishTime, b.Tags = b.FinishTime.Add(24*time.Hour), []string{"a", "b"} })
	c.Update(2, func(b *Build) {
		b.Result, b.Reason, b.Branch, b.Tags = Failed, "pullRequest", "refs/pull/1/merge", []string{"a"}
	})
	c.Update(3, func(b *Build) { b.Repository = "acme/api" })
	c.Update(6, func(b *Build) { b.Status, b.Result = InProgress, "" })
	c.Add(&Build{ID: 7, Definition: Definition{1, "web", `\`}, Deleted: true})
	return c
}

// allIDs follows continuation tokens to the end.
func allIDs(c client, address string) []int64 {
	ids := []int64{}
	for next := address; ; {
		for _, row := range readList[struct{ ID int64 }](c, next) {
			ids = append(ids, row.ID)
		}
		token := c.get(next).header.Get("x-ms-continuationtoken")
		if token == "" {
			return ids
		}
		next = address + "&continuationToken=" + url.QueryEscape(token)
	}
}

func TestListsFilterOrderAndPage(t *testing.T) {
	c := listed(t, Options{PageSize: 2})
	const since = "&minTime=2026-01-01T03:00:00Z"
	for query, want := range map[string][]int64{
		"builds?":                                             {1, 5, 4, 3, 2, 6},
		"builds?queryOrder=queueTimeDescending":               {6, 5, 4, 3, 2, 1},
		"builds?queryOrder=startTimeAscending" + since:        {4, 5, 6},
		"builds?queryOrder=finishTimeAscending" + since:       {4, 5, 1},
		"builds?maxTime=2026-01-01T02:30:00Z":                 {3, 2},
		"builds?definitions=2":                                {4, 2, 6},
		"builds?tagFilters=a,b":                               {1},
		"builds?branchName=refs/pull/1/merge":                 {2},
		"builds?branchName=main":                              {},
		"builds?buildNumber=2026.5*":                          {5},
		"builds?statusFilter=inProgress":                      {6},
		"builds?resultFilter=failed&reasonFilter=pullRequest": {2},
		"builds?repositoryId=acme/api&repositoryType=GitHub":  {3},
		"definitions?$top=1":                                  {2, 1},
		"definitions?queryOrder=definitionNameAscending":      {2, 1},
		"definitions?name=W*b":                                {1},
		"definitions?name=we":                                 {},
	} {
		equal(t, query, allIDs(c, c.api("build/%s", query)), want)
	}
	for _, query := range []string{"$top=-1", "queryOrder=newest", "minTime=today", "resultFilter=red", "repositoryId=acme/api"} {
		c.expect(400, c.api("build/builds?%s", query))
	}
	for _, list := range []string{c.api("build/builds?$top=1"), c.api("build/definitions?$top=1")} {
		c.expect(400, list+"&continuationToken="+c.get(list).header.Get(continuationHeader))
	}
}

func TestChangesEndAtTwoHundred(t *testing.T) {
	c := start(t, Options{}, &Build{ID: DefaultBuildID, Changes: slices.Repeat([]Change{{Message: strings.Repeat("é", 300)}}, 250)})
	changes := readList[changeJSON](c, c.build("/changes?$top=1000"))
	equal(t, "changes", len(changes), 200)
	equal(t, "messageTruncated", changes[0].MessageTruncated, true)
	equal(t, "token after the end", c.get(c.build("/changes?$top=1000")).header.Get(continuationHeader), "")
	equal(t, "default page", len(readList[changeJSON](c, c.build("/changes"))), 50)
}

func TestTimelineQuirks(t *testing.T) {
	b := Generate(Spec{FailedWorkItems: 15})
	c := start(t, Options{}, b, &Build{ID: 1, Result: Canceled})
	c.expect(204, c.api("build/builds/1/timeline"))
	contains(t, c.get(c.build("/timeline")).body, `"lastModified":"0001-01-01T00:00:00"`, `"parentId":null`)
	records := read[timelineJSON](c, c.build("/timeline")).Records
	task := find(records, func(r *recordJSON) bool { return r.ID == b.Task(TestJob, HelixStep).ID })
	equal(t, "errors counted and shown", []int{task.ErrorCount, len(task.Issues)}, []int{17, 10})
	if records[0].Type == "Stage" {
		t.Error("the records are in tree order")
	}
}

func TestLogs(t *testing.T) {
	c := start(t, Options{}, &Build{ID: DefaultBuildID, Logs: map[int64]Content{1: Concat(Text("a\r\nb"), Text("b\r\nc")), 2: {}}})
	for query, want := range map[string]string{
		"1": "a\r\nbb\r\nc", "1?startLine=2": "bb\r\nc",
		"1?startLine=3": "c", "1?startLine=4": "", "2": "", "99": "",
	} {
		equal(t, query, c.get(c.build("/logs/%s", query)).body, want)
	}
	c.expect(400, c.build("/logs/1?endLine=2"))
	c.expect(400, c.build("/logs/1"), "Accept", "application/json")
	c.expect(400, c.build("/logs"), "Accept", typeZip)
	counts := mapped(readList[logJSON](c, c.build("/logs")), func(l logJSON) int64 { return *l.LineCount })
	equal(t, "line counts", counts, []int64{3, 0})
}

func TestArtifacts(t *testing.T) {
	members := []Member{{Path: "dir/a b.txt", Content: Text("hello")}}
	c := start(t, Options{}, &Build{ID: DefaultBuildID, Artifacts: []Artifact{
		{Name: "logs", Members: members}, {Name: "drop", Type: Container, Members: members}, {Name: "old", Expired: true},
	}})
	all := readList[artifactJSON](c, c.build("/artifacts"))
	pipeline, container := all[0].Resource, all[1].Resource
	equal(t, "pipeline zip", unzip(t, c.get(c.location(pipeline.DownloadURL)).body), map[string]string{"logs/dir/a b.txt": "hello"})
	equal(t, "container zip", unzip(t, c.get(container.DownloadURL).body), map[string]string{"drop/dir/a b.txt": "hello"})
	c.expect(404, all[2].Resource.DownloadURL)
	c.expect(404, c.build("/artifacts?artifactName=none&$format=zip"))

	file := strings.TrimSuffix(pipeline.DownloadURL, "zip") + "file&subPath="
	equal(t, "pipeline file", c.get(c.location(file+"%2Fdir%2Fa%20b.txt")).body, "hello")
	c.expect(404, file+"dir%2Fa%20b.txt")
	c.expect(404, file+"%2Flogs%2Fdir%2Fa%20b.txt")

	item := c.AzdoURL + "/dnceng-public/_apis/resources/Containers/" + strings.Split(container.Data, "/")[1] + "?itemPath=drop%2Fdir%2Fa%20b.txt"
	equal(t, "container file", c.get(item+"&api-version=4.1-preview.4").body, "hello")
	equal(t, "encoding", c.get(item, "Accept-Encoding", "gzip").header.Get("Content-Encoding"), "gzip")
	c.expect(400, item+"&api-version=7.1")
}

func TestResultsPageBySkip(t *testing.T) {
	b := Generate(Spec{TestResults: 1_400_000, FailedTests: 1500})
	c := start(t, Options{}, b, Generate(Spec{Seed: 1}))
	runs := readList[runJSON](c, c.api("test/runs?includeRunDetails=true&buildUri=vstfs:///Build/Build/%d", b.ID))
	equal(t, "runs", len(runs), len(b.TestRuns))
	equal(t, "total and unanalyzed", []int{runs[0].TotalTests, runs[0].UnanalyzedTests}, []int{1_400_000, 0})
	equal(t, "failures", runs[0].RunStatistics[0], statisticJSON{"Completed", "Failed", 1502, ""})
	results := c.api("test/runs/%d/results?", runs[0].ID)
	for query, want := range map[string]int{
		"": 1000, "$top=10000": 1000, "$top=500&detailsToInclude=WorkItems": 200, "$skip=1399990": 10, "$skip=1400000": 0,
		"outcomes=Failed,Aborted&$skip=1000": 502, "outcomes=NotExecuted": 1,
	} {
		equal(t, query, len(readList[resultJSON](c, results+query)), want)
	}
	ids := mapped(readList[resultJSON](c, results+"outcomes=failed&$skip=1&$top=2"), func(r resultJSON) int { return r.ID })
	equal(t, "ids", ids, []int{FirstResultID + 1, FirstResultID + 1_400_000 - 1500})
	c.expect(400, results+"outcomes=NotRunnable")
	c.expect(404, c.api("test/runs/1/results"))
}

func TestSubResultsAndAttachments(t *testing.T) {
	b := Generate(Spec{DataDriven: true})
	c := start(t, Options{}, b)
	run := c.api("test/runs/%d", b.TestRuns[0].ID)
	row := find(readList[resultJSON](c, run+"/results?detailsToInclude=SubResults"), func(r *resultJSON) bool {
		return r.AutomatedTestName == DataDrivenTest
	})
	equal(t, "sub-results in the list", len(row.SubResults), 0)
	result := fmt.Sprintf("%s/results/%d", run, row.ID)
	nested := read[resultJSON](c, result+"?detailsToInclude=SubResults").SubResults[1].SubResults[0]
	contains(t, nested.ErrorMessage, "FormatException")
	equal(t, "the parent's attachments", len(readList[attachmentJSON](c, result+"/attachments")), 0)
	attachment := readList[attachmentJSON](c, fmt.Sprintf("%s/attachments?testSubResultId=%d", result, nested.ID))[0]
	equal(t, "attachment", c.get(attachment.URL).body, "tr-TR\n")
	c.expect(404, strings.Split(attachment.URL, "?")[0])
	contains(t, c.get(readList[attachmentJSON](c, run+"/attachments")[0].URL).body, TestJob)
}
