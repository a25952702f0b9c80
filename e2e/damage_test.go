package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/app/offline"
	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/server/dashboard"
	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// damageQuestion is a call of a tool, or else the address of a page.
type damageQuestion struct {
	tool string
	args hlxtest.Args
	page string
}

func (q damageQuestion) ask(t *testing.T, env *tools.Env) string {
	t.Helper()
	if q.tool == "" {
		page := httptest.NewRecorder()
		pages := dashboard.New(dashboard.Options{Env: func(*http.Request) (*tools.Env, error) { return env, nil }})
		pages.ServeHTTP(page, httptest.NewRequest(http.MethodGet, q.page, nil))
		return page.Body.String()
	}
	args := tools.Args{}
	for name, value := range q.args {
		args.Set(name, value)
	}
	for _, tool := range toolsets.CI() {
		if tool.Name != q.tool {
			continue
		}
		result, err := tool.Call(t.Context(), env, args)
		if err != nil {
			return err.Error()
		}
		answer, err := json.Marshal(result)
		if err != nil {
			t.Fatal(err)
		}
		return damageVarying.ReplaceAllString(parityVarying.ReplaceAllString(string(answer), ""), "")
	}
	t.Fatalf("there is no tool %s", q.tool)
	return ""
}

var damageVarying = regexp.MustCompile(`"(resourceUri|evidenceId|sha256|bytes)":[^,}]*|"[^"]*helix-[^"]*"`)

func damageAnswers(t *testing.T, path string, questions []damageQuestion) (answers []string) {
	t.Helper()
	env, opened, err := offline.Open(settings.Settings{Snapshot: path, CacheDir: t.TempDir(), DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	for _, q := range questions {
		answers = append(answers, q.ask(t, env))
	}
	return answers
}

// damageEachBody damages one body of a snapshot after another, and calls visit while it is so.
func damageEachBody(t *testing.T, path string, visit func(providers.Key)) {
	t.Helper()
	// Few bodies are stored in less.
	stride := 151
	if testing.Short() {
		stride *= 10
	}
	pack := filepath.Join(path, "evidence.pack")
	whole, seen := []byte(toolsRead(t, pack)), map[providers.Key]bool{}
	opened, err := snapshot.Open(path, snapshot.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	var key providers.Key
	for at := 0; at < len(whole); at += stride {
		spoilt := bytes.Clone(whole)
		spoilt[at] ^= 0x55
		if err := os.WriteFile(pack, spoilt, 0o600); err != nil {
			t.Fatal(err)
		}
		// While the damage is in the same body, reading that is much quicker than a validation.
		if body, err := opened.Open(t.Context(), key); err == nil {
			if _, err := io.Copy(io.Discard, providers.NewReader(body)); err != nil {
				continue
			}
		}
		report, err := snapshot.Validate(t.Context(), path, snapshot.Options{})
		if err != nil || report.Valid {
			t.Fatalf("damage at byte %d is not noticed: %v", at, err)
		}
		if key = report.Errors[len(report.Errors)-1].Key; !seen[key] {
			seen[key] = true
			visit(key)
		}
	}
}

// damageNeverHides checks that each answer from a damaged snapshot is the right one, or tells of the damage.
func damageNeverHides(t *testing.T, path, run, signature string, questions []damageQuestion) {
	t.Helper()
	questions = append(questions,
		damageQuestion{tool: "triage_pipeline_failure", args: hlxtest.Args{"run": run}},
		damageQuestion{tool: "find_similar_past_failures", args: hlxtest.Args{"signature": signature}},
		damageQuestion{tool: "find_similar_past_failures", args: hlxtest.Args{"text": "e", "limit": 100}},
		damageQuestion{tool: "hlx_search", args: hlxtest.Args{"pattern": "error"}},
		damageQuestion{tool: "hlx_search", args: hlxtest.Args{"pattern": "fail", "count": true, "result": "failed"}},
		damageQuestion{page: "/"}, damageQuestion{page: "/?signature=" + signature}, damageQuestion{page: "/search?q=error"},
		damageQuestion{page: "/build?run=" + url.QueryEscape(run)})
	right := damageAnswers(t, path, questions)
	damageEachBody(t, path, func(key providers.Key) {
		for i, answer := range damageAnswers(t, path, questions) {
			if !strings.Contains(answer, "damaged") || strings.Contains(answer, "No cause found") {
				toolsSame(t, fmt.Sprintf("with %s damaged, %v", key, questions[i]), answer, right[i])
			}
		}
	})
}

func TestDamageToABuildIsNeverHidden(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{})
	path := w.machine.Snapshot(w.build, toolsWidest...)
	questions := []damageQuestion{
		{tool: "azdo_search_log", args: w.ofBuild(hlxtest.Args{"pattern": "error"})},
		{page: fmt.Sprintf("/log?key=azdo/%s/%s/builds/%d/logs/%d", w.build.Org, w.build.Project, w.build.ID, w.compileLog)},
	}
	for tool, args := range parityCalls(t, w, hlxtest.Replaying(t, path).Connect(nil), testenv.Size(3, 1)) {
		// That tool saves its files in the temp folder.
		if tool != "helix_download" {
			questions = append(questions, damageQuestion{tool: tool, args: args})
		}
	}
	damageNeverHides(t, path, w.build.URL(), "6009d51b933d3040", questions)
}

func TestDamageToASetIsNeverHidden(t *testing.T) {
	t.Parallel()
	first, second := daemonBuild(1, false), daemonBuild(2, false)
	_, m := hlxtest.Simulate(t, simci.Options{}, first, second)
	m.Run("collect", "azdo-builds", "--query-json", "{}", "--export", "set").Exits(0)
	damageNeverHides(t, m.Path("set"), first.URL(), "6009d51b933d3040", []damageQuestion{
		{tool: "azdo_builds"}, {tool: "azdo_builds", args: hlxtest.Args{"status": "completed"}},
	})
}

func TestDamageToARunIsNeverHidden(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{})
	run := simci.GenerateRun(simci.RunSpec{Jobs: 4, LogLines: 5, Rerun: true})
	sim.AddRun(run)
	sim.AddRun(simci.GenerateRun(simci.RunSpec{Seed: 1, Jobs: 3, LogLines: 5, Succeeded: true, SHA: run.SHA}))
	m.Run("collect", "github-runs", "--query-json", `{"repo":"acme/web"}`, "--log-scope", "all", "--export", "set").Exits(0)
	ofRun := hlxtest.Args{"repo": run.Repo, "run_id": run.ID}
	ofJob := hlxtest.Args{"repo": run.Repo, "job_id": run.Attempts[1].Job(simci.RunCompileJob).ID}
	damageNeverHides(t, m.Path("set"), run.URL(), "db0b9d773064e365", []damageQuestion{
		{tool: "failing_jobs", args: ofRun}, {tool: "fetch_pipeline_run", args: ofRun}, {tool: "search_run_logs", args: ofRun},
		{tool: "get_job_log", args: ofJob}, {tool: "job_log_tail", args: ofJob},
		{tool: "recent_runs", args: hlxtest.Args{"repo": run.Repo}}, {tool: "mixed_outcome_workflows", args: hlxtest.Args{"repo": run.Repo}},
		{tool: "triage_pipeline_failure", args: hlxtest.Args{"run": run.Repo}},
		{tool: "extract_failure_signal", args: hlxtest.Args{"run": run.URL(), "artifactName": simci.RunTestArtifact}},
	})
}

func TestCommandsTellOfDamage(t *testing.T) {
	t.Parallel()
	_, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false), daemonBuild(2, false))
	m.Run("collect", "azdo-builds", "--query-json", "{}", "--export", "set").Exits(0)
	if err := os.CopyFS(m.Path("copy"), os.DirFS(m.Path("set"))); err != nil {
		t.Fatal(err)
	}
	tried := false
	damageEachBody(t, m.Path("copy"), func(key providers.Key) {
		if !strings.HasSuffix(string(key), "/timeline") {
			return
		}
		tried = true
		m.Run("report", "--html", "report.html", "copy").Exits(2).Says("is damaged")
		if page := toolsRead(t, m.Path("report.html")); strings.Contains(page, "No cause found") || !strings.Contains(page, "is damaged") {
			t.Errorf("with %s damaged, the report hides it", key)
		}
		m.Run("snapshot", "diff", "set", "copy").Exits(1).Says("copy: ", "is damaged")
		m.With("HLX_EVAL_SNAPSHOT=copy").Run("search", "CS0103").Exits(2).Says("is damaged")
	})
	if !tried && !testing.Short() {
		t.Error("no timeline was damaged")
	}
}
