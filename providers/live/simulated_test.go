package live_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/helix/helixlive"
	"github.com/hlx/hlx/providers/live"
)

// uncached is the least that makes an origin a Source. Pages must be opened in order.
type uncached struct {
	origin providers.Origin
	cursor string
}

func (s *uncached) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	got, err := readWhole(ctx, s.origin, providers.Request{Ref: succeed(providers.Resolve(s.origin.Classes(), key)), Cursor: s.cursor})
	if err != nil {
		return nil, err
	}
	s.cursor = got.Cursor
	return testenv.Source{key: {Data: []byte(got.text), More: got.Cursor != ""}}.Open(ctx, key)
}

func simulating(t *testing.T, options simci.Options, spec simci.Spec) (*simci.Server, *simci.Build) {
	t.Helper()
	server, build := succeed(simci.Start(options)), simci.Generate(spec)
	t.Cleanup(server.Close)
	server.Add(build)
	return server, build
}

func simulatedReader(server *simci.Server, build *simci.Build, options live.Options) azdo.Reader {
	options.BaseURL = server.AzdoURL
	return azdo.Reader{
		Source:   &uncached{origin: succeed(azdolive.New(options))},
		BuildRef: azdo.BuildRef{Project: azdo.Project{Org: build.Org, Name: build.Project}, ID: build.ID},
	}
}

func textOfBody(body providers.Body, err error) string {
	return string(succeed(io.ReadAll(providers.NewReader(succeed(body, err)))))
}

func TestASimulatedBuildIsReadInFull(t *testing.T) {
	options := simci.Options{Token: mockToken, Private: true, PageSize: 1, TestPageSize: 700}
	server, build := simulating(t, options, simci.Spec{TestResults: 2500, EarlierAttempt: true, EmptyLog: true})
	reader, ctx := simulatedReader(server, build, withToken), t.Context()
	timeline, _, err := reader.Timeline(ctx, "")
	if earlier, _, _ := reader.Timeline(ctx, succeed(timeline, err).EarlierTimelineIDs()[0]); len(earlier.Records) == 0 {
		t.Error("the earlier attempt has no records")
	}
	for _, log := range succeed(reader.Logs(ctx)) {
		if textOfBody(reader.Log(ctx, log.ID)) != build.Logs[log.ID].String() {
			t.Errorf("log %d differs", log.ID)
		}
	}
	_, err = reader.Log(ctx, 9999)
	wantFailure(t, err, providers.NotFound)
	var changes, runs, results int
	for change, err := range reader.Changes(ctx) {
		succeed(change, err)
		changes++
	}
	for run, err := range reader.TestRuns(ctx) {
		succeed(run, err)
		runs++
	}
	for result, err := range reader.TestResults(ctx, build.TestRuns[0].ID, azdo.AllOutcomes()) {
		succeed(result, err)
		results++
	}
	if changes != len(build.Changes) || runs != len(build.TestRuns) || results != 2500 {
		t.Errorf("got %d changes, %d runs and %d results", changes, runs, results)
	}
}

func TestSimulatedTestsAreRefusedWithoutAToken(t *testing.T) {
	for _, redirects := range []bool{false, true} {
		server, build := simulating(t, simci.Options{Token: mockToken, IgnoreSuppress: redirects}, simci.Spec{})
		reader := simulatedReader(server, build, live.Options{})
		succeed(reader.Build(t.Context()))
		_, err := reader.TestResult(t.Context(), build.TestRuns[0].ID, simci.FirstResultID)
		wantFailure(t, err, providers.AccessDenied, "not readable")
		_, err = simulatedReader(server, build, live.Options{Credentials: live.Credential{Token: "expired"}}).Log(t.Context(), 1)
		wantFailure(t, err, providers.AccessDenied, "did not accept")
	}
}

func TestASimulatedPrivateHelixJobIsReadWithTheKey(t *testing.T) {
	server, build := simulating(t, simci.Options{HelixToken: mockToken, Private: true}, simci.Spec{})
	job, item := build.WorkItem(simci.FailedItem)
	source := &uncached{origin: succeed(helixlive.New(live.Options{BaseURL: server.HelixURL, Credentials: withToken.Credentials}))}
	reader, ctx := helix.Reader{Source: source, JobID: job.ID}, t.Context()
	ids := providers.Resource{Org: build.Org, Project: build.Project, BuildID: build.ID, Query: build.HelixSource()}
	if jobs := succeed(helix.BuildJobs(ctx, source, ids)); len(jobs) != len(build.HelixJobs) {
		t.Errorf("got %d jobs", len(jobs))
	}
	if !strings.EqualFold(succeed(reader.Job(ctx)).Name, job.ID) || !succeed(reader.WorkItem(ctx, item.Name)).Failed() {
		t.Error("the job or its item differs")
	}
	if textOfBody(reader.Console(ctx, item.Name)) != item.Console.String() {
		t.Error("the console differs")
	}
	for _, file := range item.Files {
		if textOfBody(reader.File(ctx, item.Name, file.Name)) != file.Content.String() {
			t.Errorf("%s differs", file.Name)
		}
	}
	for _, request := range server.Requests() {
		if request.HasAuthorization != (request.Host == simci.Helix) {
			t.Errorf("got %+v", request)
		}
	}
}
