package simci

import (
	"net/url"
	"strings"
	"testing"
)

func TestHelixJobsOfABuild(t *testing.T) {
	b := Generate(Spec{})
	c := start(t, Options{}, b, Generate(Spec{ID: 2, Branch: b.Branch}))
	list := c.HelixURL + "/api/jobs?Source=" + url.QueryEscape("pr/public/dotnet/runtime/"+b.Branch)
	c.expect(400, list)
	list += "&api-version=2019-06-17"
	equal(t, "jobs of the branch", len(read[[]jobJSON](c, list)), 4)
	equal(t, "jobs up to count", len(read[[]jobJSON](c, list+"&count=1")), 1)
	jobs := read[[]jobJSON](c, list+"&Properties%5BBuildId%5D=1600000")
	equal(t, "jobs of the build", len(jobs), 2)
	equal(t, "sender", jobs[0].Properties["System.JobId"], b.Job(TestJob).ID)
	contains(t, c.get(jobs[0].DetailsURL).body, `"QueueId":"ubuntu`, `"Unscheduled":8`, `"Finished":9`, `"InitialWorkItemCount":8`)
	contains(t, c.expect(404, c.jobs("unknown", "details")).body, `"Message"`, `"ActivityId"`)

	internal := Build{Project: "internal", Repository: "dotnet/sdk", Branch: "refs/heads/main"}
	equal(t, "source", internal.HelixSource(), "official/internal/dotnet-sdk/refs/heads/main")
}

func oddJob(private bool) *Build {
	return &Build{ID: 1, HelixJobs: []HelixJob{{ID: "job", Private: private, WorkItems: []WorkItem{
		{Name: "a [b]/c", ExitCode: -3, Console: Text("log"), Files: []File{{"dir/x.txt", Text("x")}, {"é.txt", Text("e")}}},
		{Name: "busy", State: "Running"},
	}}}}
}

func TestWorkItems(t *testing.T) {
	c := start(t, Options{}, oddJob(false))
	items := read[[]itemJSON](c, c.jobs("job", "workitems"))
	equal(t, "first item", items[0].Name, ControllerItem)
	equal(t, "state", items[1].State, "Finished")
	equal(t, "exit codes", []*int64{items[1].ExitCode, items[2].ExitCode}, []*int64{new(int64(-3)), nil})
	equal(t, "console", c.get(c.location(items[1].ConsoleOutputURI)).body, "log")
	c.expect(404, c.jobs("job", "workitems", "busy", "console"))

	item := c.jobs("job", "workitems", "a [b]/c")
	files := read[[]fileJSON](c, item+"/files")
	equal(t, "linked files", c.get(files[0].Link).body+c.get(files[1].Link).body, "xe")
	equal(t, "named file", c.get(c.location(item+"/files/dir/x.txt")).body, "x")
	c.expect(400, item+"/files/%C3%A9.txt")
	c.expect(404, read[itemDetailsJSON](c, item).Files[0].URI)

	c = start(t, Options{OmitExitCodes: true}, oddJob(false))
	items = read[[]itemJSON](c, c.jobs("job", "workitems"))
	equal(t, "listed exit code", items[1].ExitCode, nil)
	contains(t, c.get(items[1].DetailsURL).body, `"ExitCode":-3`)
}

func TestStorageWantsASignatureAndNoCredential(t *testing.T) {
	c := start(t, Options{}, oddJob(false))
	console := c.jobs("job", "workitems", "a [b]/c", "console")
	first, second := c.location(console), c.location(console)
	if first == second {
		t.Errorf("two links have one signature: %s", first)
	}
	c.get(first)
	c.expect(403, first, "Authorization", "token key")
	c.expect(403, strings.Split(first, "?")[0])
	c.Update(1, func(b *Build) { b.HelixJobs[0].Expired = true })
	c.expect(404, c.location(console))
}

func TestPrivateJobs(t *testing.T) {
	c := start(t, Options{HelixToken: "key", PlainLinks: true}, oddJob(true))
	key := []string{"Authorization", "token key"}
	c.expect(404, c.jobs("job", "details"))
	c.expect(401, c.jobs("job"), "Authorization", "Bearer key")
	equal(t, "anonymous list", c.get(c.jobs()).body, "[]")

	address := read[[]fileJSON](c, c.jobs("job", "workitems", "a [b]/c", "files"), key...)[0].Link
	c.expect(403, address)
	signature := read[map[string]string](c, c.jobs("job", "results"), key...)["ResultsUriRSAS"]
	c.get(strings.TrimSuffix(address, plainQuery) + signature)
	c.Update(1, func(b *Build) { b.HelixJobs[0].Private = false })
	c.get(address)
}
