package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

// releaseSecretKeys hold the planted secrets, so today's scrubber may change their bytes.
var releaseSecretKeys = []string{
	"azdo/acme/web/builds/42/logs/5",
	"helix/jobs/0715328f-ab17-8c36-2b69-6fe01b99abdf/workitems/System.Text.Json.Tests/console",
	"github/acme/web/artifacts/70010001/content",
}

// releaseDigests maps the keys of a snapshot to the SHA-256 of their bodies.
func releaseDigests(m hlxtest.Machine, snapshot string) map[string]string {
	m.T.Helper()
	digests := map[string]string{}
	for _, entry := range m.Run("snapshot", "ls", "--json", snapshot).Exits(0).JSON().Each("entries") {
		digests[entry.Text("key")] = entry.Text("sha256")
	}
	return digests
}

func TestFirstReleasesCacheOpensWhole(t *testing.T) {
	t.Parallel()
	sim, m := releaseMachine(t)
	m.Run("cache", "status", "--json").Exits(0).JSON().Has(hlxtest.Want{
		"entries": 54, "checkpoints": 1, "partitions.*.provider": "[azdo github helix]",
	})
	m.Run("search", "--json", "CS0103").Exits(0).JSON().Has(hlxtest.Want{"matchingBuilds": 2})
	m.Run("search", "--json", "TS2304").Exits(0).JSON().Has(hlxtest.Want{"matchingBuilds": 1})

	m.Run("snapshot", "export", "held").Exits(0)
	m.Run("snapshot", "validate", "held").Exits(0)
	digests := releaseDigests(m, "held")
	listed, err := os.ReadFile(m.Path("cache-keys.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listed)) {
		want, key, _ := strings.Cut(strings.TrimSpace(line), " ")
		if got, held := digests[key]; !held || !strings.HasPrefix(got, want) && !slices.Contains(releaseSecretKeys, key) {
			t.Errorf("%s hashes to %q, want %s", key, got, want)
		}
	}
	if requests := sim.Requests(); len(requests) > 0 {
		t.Errorf("reading the cache asked for %v", requests)
	}
}

func TestFirstReleasesCheckpointResumes(t *testing.T) {
	t.Parallel()
	sim, m := releaseMachine(t)
	m.Run("collect", "azdo-build", releaseCut, "--resume", "--export", "resumed").Exits(0)
	for _, request := range sim.Requests() {
		if !strings.HasSuffix(request.Path, "/builds/43") && !strings.HasSuffix(request.Path, "/builds/43/changes") {
			t.Errorf("the checkpoint holds %v, which was fetched again", request)
		}
	}
	hlxtest.Replaying(t, m.Path("resumed")).Run("triage", "43").Exits(0).Says("CS0103", simci.FailedTest)
}

func TestFirstReleasesHistoryOpensWhole(t *testing.T) {
	t.Parallel()
	_, m := releaseMachine(t)
	client := m.With("REPO_PATH=" + m.Path("checkout")).Connect(nil)
	builds, run := fmt.Sprint([]string{releaseLeaky, releaseClean}), fmt.Sprint([]string{releaseRun})
	for signature, want := range map[string]struct{ runs, notes string }{
		"6009d51b933d3040": {builds, "[The rename missed BufferPool.cs.]"},
		"d018873ba2047cb9": {builds, "[]"},
		"db0b9d773064e365": {run, "[The discount module was not merged.]"},
		"6635e4ae145032df": {run, "[]"},
		"d347e81b1b65999f": {run, "[]"},
		"1cb4ddeb5081f791": {run, "[]"},
	} {
		client.JSON("find_similar_past_failures", hlxtest.Args{"signature": signature}).Has(hlxtest.Want{
			"failures.0.signature": signature, "failures.0.recentRuns.*.url": want.runs, "failures.0.notes.*.text": want.notes,
			"warnings": nil,
		})
	}
	// A failure that is triaged today must get the signature under which its note was kept.
	m.Run("triage", releaseCut).Exits(0).Says("The rename missed BufferPool.cs.", "in 2 other runs")
	client.JSON("query_history", hlxtest.Args{"pattern": "crashloop_backoff"}).Has(hlxtest.Want{
		"data.past_issues.*.resource":   "[Deployment/api Deployment/web]",
		"data.past_issues.0.root_cause": hlxtest.Containing("which was rotated."),
		"data.past_issues.1.root_cause": "The database was renamed.",
	})
}

func TestFirstReleasesTokensStillCount(t *testing.T) {
	t.Parallel()
	const (
		dana = "hlx_529a893456ac_8e5d76b202b5f54794d280714a423023a41d8ded58837a548b2205dbb9541c3e"
		sam  = "hlx_8777787ed841_b5f00c6cf02d7b2daaef5f4e73692d8187e311ce695d584a89ad9e88b427189c"
		lee  = "hlx_e0c776ef2f0d_85df7376e5a87e78e36e4498c116af59a2bbb0a3eff8dd5b847ad81646896d5a"
	)
	_, m := releaseMachine(t)
	m.Run("token", "list", "--json").Exits(0).JSON().Has(hlxtest.Want{
		"*.person": "[dana lee sam]", "*.readOnly": "[false false true]", "0.label": "laptop", "1.state": "revoked",
	})
	url := m.Serve("--snapshot", "daemon/builds")
	note := func(token string) serveReply {
		return serveAs(t, url, serveBearer(token)).tool("record_triage_note", hlxtest.Args{"signature": "6009d51b933d3040", "note": "Seen."})
	}
	note(lee).is(http.StatusUnauthorized, "revoked")
	if expiry := time.Date(2028, time.January, 1, 11, 12, 48, 0, time.UTC); time.Now().After(expiry) {
		// Only a token whose hash matches is told that it has expired.
		note(dana).is(http.StatusUnauthorized, "has expired")
		return
	}
	note(dana).is(http.StatusOK)
	note(sam).is(http.StatusForbidden, "read-only")
}

func TestFirstReleasesPublishedPagesAreShown(t *testing.T) {
	t.Parallel()
	_, m := releaseMachine(t)
	token := serveBearer(m.Token("reader"))
	live := serveAs(t, m.Serve(), token)
	live.do("GET /runs/fdf73f02bd3bffd1eda27110", "").is(http.StatusOK, "A rename broke the build.", "CS0103")
	live.do("GET /runs/b8239f0b7b8e7cb9800957fe", "").is(http.StatusOK, "A module is missing.", "TS2304")
	if err := os.Rename(m.Path("daemon", "builds", "20261231T111245Z-02396bae86fb"), m.Path("alone")); err != nil {
		t.Fatal(err)
	}
	frozen := serveAs(t, m.Serve("--snapshot", "alone"), token)
	frozen.do("GET /runs/a60e60c65adbe124a596bb1e", "").is(http.StatusOK, "The first build to break.", "CS0103")
}

func TestFirstReleasesDaemonFolderIsContinued(t *testing.T) {
	t.Parallel()
	sim, m := releaseMachine(t)
	versions := []string{
		"daemon/builds/20261231T111245Z-02396bae86fb", "daemon/builds/20261231T111246Z-697f65f2d8f0",
		"daemon/runs/20261231T111245Z-068790255cea",
	}
	// The exit code is left out, since it depends on how long ago the fixture's last run was.
	m.Run("daemon", "status", "--config", "daemon/hlx.yaml", "--json").JSON().Has(hlxtest.Want{
		"jobs.*.versions": "[2 1]", "jobs.*.lastRun.outcome": "[complete complete]",
	})

	sim.Add(releaseBuild(44, "refs/heads/main"))
	m.Run("daemon", "--config", "daemon/hlx.yaml", "--once", "--cache-dir", m.Path("empty-cache")).Exits(0)
	for _, request := range sim.Requests() {
		for _, held := range []string{"/builds/41/", "/builds/42/", "/7001/", "/7001000", "0715328f-ab17"} {
			if strings.Contains(request.Path, held) {
				t.Errorf("the folder holds %v, which was fetched again", request)
			}
		}
	}
	for _, version := range versions {
		m.Run("snapshot", "validate", version).Exits(0)
		folder := version[:strings.LastIndex(version, "/")]
		latest := releaseDigests(m, folder)
		for key := range releaseDigests(m, version) {
			if _, held := latest[key]; !held && !strings.Contains(key, "sets/") {
				t.Errorf("the latest of %s lacks %s", folder, key)
			}
		}
	}
	for _, build := range []string{"41", "42", "44"} {
		hlxtest.Replaying(t, m.Path("daemon", "builds")).Run("triage", build).Exits(0).Says("CS0103", "in 2 other runs")
	}
	hlxtest.Replaying(t, m.Path("daemon", "runs")).Run("triage", releaseRun).Exits(0).Says("TS2304", "signs in")
}

// Triage has gained advice and verdicts, which a recorded answer cannot have. Nothing else may differ.
func TestFirstReleasesScenarioDiffersOnlyByVerdicts(t *testing.T) {
	t.Parallel()
	_, m := releaseMachine(t)
	report := m.Run("eval", "run", "scenario").Exits(1).Says("call 5 triage_pipeline_failure", "+ advice").Stdout
	for line := range strings.Lines(report) {
		line = strings.TrimSpace(line)
		isNews := strings.Contains(line, ".verdict") || strings.HasPrefix(line, "+ advice") || strings.HasPrefix(line, "+ summary")
		isDropped := strings.HasPrefix(line, "- note") && strings.Contains(line, "History has no run")
		if (strings.HasPrefix(line, "+ ") || strings.HasPrefix(line, "- ")) && !isNews && !isDropped ||
			strings.HasPrefix(line, "call ") && !strings.HasPrefix(line, "call 5 ") {
			t.Errorf("the scenario differs in more:\n%s", report)
		}
	}
	m.Run("eval", "record", "scenario/calls.jsonl", "--snapshot", "daemon/builds/20261231T111245Z-02396bae86fb", "--output", "again/build.yaml").Exits(0)
	m.Run("eval", "run", "again").Exits(0)
	m.Run("eval", "report", "scenario/calls.jsonl").Exits(0).Says("azdo/acme/web/builds/40")
}
