package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/testkit/hlxtest"
)

// restBodies is a good request for each tool's route.
func restBodies() map[string]string {
	return map[string]string{
		"search-repo": `{"query":"basket"}`, "read-file-slice": `{"path":"notes.md"}`, "find-related-files": `{"path":"notes.md"}`,
		"find-k8s-objects": `{"kind":"Service"}`, "summarize-files": `{"paths":["notes.md"]}`, "review-yaml": `{"yaml_content":"a: b"}`,
		"compress-logs": `{"log_text":"error: x"}`, "analyze-log": `{"log_text":"error: x"}`, "inspect-argocd": `{}`, "inspect-gateway": `{}`,
		"prepare-copilot-brief": `{"question":"Why?"}`, "classify-problem": `{"text":"out of sync"}`, "get-playbook": `{"pattern":"port_mismatch"}`,
		"record-issue": `{"pattern":"port_mismatch"}`, "query-history": `{"pattern":"port_mismatch"}`, "check-manifests": `{}`,
	}
}

// restIndexed returns /healthz once the first index is made.
func restIndexed(caller serveCaller) serveReply {
	for {
		if reply := caller.do("GET /healthz", ""); !strings.Contains(reply.Body, "building") {
			return reply
		}
	}
}

func TestRESTAnswersForEachToolBehindTheGate(t *testing.T) {
	t.Parallel()
	machine, dir := retrievalRepo(t)
	token, readOnly := machine.Token("first"), machine.Token("second", "--read-only")
	server := machine.With("PATH="+os.Getenv("PATH")).StartServer("--toolsets", "infra,infra-runtime")
	caller := serveAs(t, server.URL, serveBearer(token))
	for route, body := range restBodies() {
		caller.do("POST /"+route, body).is(200, `{"result":"`, `"files":[`, `"data":{`).lacks(filepath.Dir(dir))
		serveAs(t, server.URL).do("POST /"+route, body).is(401)
		serveAs(t, server.URL, serveBearer(token), "Origin: https://other.example").do("POST /"+route, body).is(403)
		serveAs(t, server.URL, serveBearer(token), "Host: other.example").do("POST /"+route, body).is(403)
	}
	caller.do("POST /render-helm", `{"chart_path":"absent"}`).is(404, "not_found")
	serveAs(t, server.URL, serveBearer(readOnly)).do("POST /record-issue", restBodies()["record-issue"]).is(403)
	caller.do("GET /search-repo", "").is(405)
	for _, route := range []string{"runtime-environment-info", "kubectl-get-pods", "opentofu-plan", "graphify-status"} {
		caller.do("POST /"+route, "{}").is(405)
	}
	server.Stop()
	for _, line := range []string{`"action":"rest.search_repo","outcome":"ok"`, `"action":"rest.search_repo","outcome":"refused","reason":"no_token"`} {
		if !strings.Contains(server.Stderr(), line) {
			t.Errorf("no audit line has %s", line)
		}
	}
}

func TestRESTHasItsOwnDefaultsRangesAndStatuses(t *testing.T) {
	t.Parallel()
	machine, _ := retrievalRepo(t)
	caller := serveAs(t, machine.With("MAX_CONTEXT=9000").Serve())
	post := func(route, body string) serveReply { return caller.do("POST /"+route, body) }
	post("search-repo", `{"query":"basket port"}`).is(200, "showing the best 5", `"repo_path":"fleet"`)
	post("search-repo", `{"query":"basket","limit":1}`).is(200, "showing the best 1")
	post("read-file-slice", `{"path":"notes.md"}`).is(200, `"end_line":25`)
	caller.tool("read_file_slice", hlxtest.Args{"path": "notes.md"}).is(200, `"end_line":30`)
	caller.tool("search_repo", hlxtest.Args{"query": "basket", "max_results": 21}).is(200)

	var log strings.Builder
	for i := range 200 {
		fmt.Fprintf(&log, "error: step %c%c has no input at all\n", 'a'+i/26, 'a'+i%26)
	}
	if got, want := post("analyze-log", fmt.Sprintf(`{"log_text":%q}`, &log)), caller.tool("compress_logs", hlxtest.Args{"log_text": log.String(), "max_chars": 3000}); got.Body != want.Body {
		t.Errorf("got  %s\nwant %s", got.Body, want.Body)
	}

	for status, requests := range map[int][]string{
		400: {
			`search-repo {"query":" "}`, `review-yaml {"yaml_content":""}`, `compress-logs {"log_text":"\n"}`, `prepare-copilot-brief {"question":""}`,
			`ask {"question":""}`, `read-file-slice {"path":"../beside.yaml"}`, `read-file-slice {"path":"dump.json"}`,
		},
		404: {`read-file-slice {"path":"absent.yaml"}`, `find-related-files {"path":"absent.yaml"}`},
		413: {
			`review-yaml {"yaml_content":"` + strings.Repeat("é", 9001) + `"}`, `analyze-log {"LOG_TEXT":"` + strings.Repeat("x", 9001) + `"}`,
			`fullcontext {"question":"Why?","content":"` + strings.Repeat("x", 9001) + `"}`,
		},
		422: {
			`search-repo {}`, `search-repo [`, `search-repo {"query":"a","limit":0}`, `search-repo {"query":"a","max_results":"21"}`,
			`search-repo {"query":"a","limit":"many"}`, `search-repo {"query":"a","other":1}`, `read-file-slice {"path":"notes.md","max_chars":99}`,
			`read-file-slice {"path":"notes.md","max_chars":50001}`, `find-related-files {"path":"notes.md","max_results":21}`,
			`find-k8s-objects {"max_results":51}`, `classify-problem {"text":"a","top_n":11}`, `ask-repo {"question":"a","limit":21}`,
		},
		503: {`ask {"question":"Why?"}`, `ask-repo {"question":"Why?"}`, `fullcontext {"question":"Why?","content":"a"}`},
	} {
		for _, request := range requests {
			route, body, _ := strings.Cut(request, " ")
			post(route, body).is(status, `"ok":false`, `"detail":"`)
		}
	}
	post("review-yaml", `{"yaml_content":"`+strings.Repeat("é", 9000)+`"}`).is(200)
	post("summarize-files", `{"paths":["absent.yaml"]}`).is(422, "No file could be read", `"error_kind":"not_found"`)
	caller.do("GET /models", "").is(503, "OLLAMA_BASE_URL")
}

func TestRESTHidesTheServersPathsInAFailedAnswer(t *testing.T) {
	t.Parallel()
	machine, dir := retrievalRepo(t)
	caller, args := serveAs(t, machine.Serve()), hlxtest.Args{"paths": []string{filepath.Join(dir, "absent.yaml")}}
	caller.tool("summarize_files", args).is(422, "[server path]").lacks(dir)
	caller.do("POST /summarize-files", fmt.Sprintf(`{"paths":%q}`, args["paths"])).is(422, "[server path]").lacks(dir)
	caller.do("POST /mcp", serveCall("summarize_files", args)).is(200, `"isError":true`, "[server path]").lacks(dir)
}

func TestRESTHealthTellsStrangersOnlyTheStatus(t *testing.T) {
	t.Parallel()
	const bare = "{\"status\":\"ok\"}\n"
	machine, dir := retrievalRepo(t)
	open := machine.Serve()
	restIndexed(serveAs(t, open)).is(200, `"status":"ok","repo_path":"fleet"`, `"indexed_files":7,"chunks":`, `"cache":{"size":`, `"hits":0,"misses":7`)
	retrievalWrite(t, dir, "new.yaml", "a: b")
	serveAs(t, open).do("GET /healthz", "").is(200, `"indexed_files":7`)
	serveAs(t, open).do("POST /search-repo", `{"query":"b"}`).is(200)
	serveAs(t, open).do("GET /healthz", "").is(200, `"indexed_files":8`, `"hits":7,"misses":8`)
	serveAs(t, open, "Host: other.example").do("GET /healthz", "").is(200, bare)

	closed := machine.With("HLX_API_KEY="+serveKey).StartServer("--rate-limit", "1")
	serveAs(t, closed.URL, serveBearer(serveKey)).do("GET /healthz", "").is(200, "indexed_files")
	for _, header := range []string{"Accept: */*", "X-Api-Key: wrong", "Accept: */*"} {
		serveAs(t, closed.URL, header).do("GET /healthz", "").is(200, bare)
	}
	if closed.Stop(); strings.Count(closed.Stderr(), `"action":"health"`) != 1 || !strings.Contains(closed.Stderr(), "bad_token") {
		t.Errorf("the wrong key alone should be audited: %s", closed.Stderr())
	}

	restIndexed(serveAs(t, machine.With("REPO_PATH="+machine.Path("absent")).Serve())).is(200, `"index":"unavailable"`)
	without := serveAs(t, machine.With("OLLAMA_TIMEOUT=soon").Serve("--toolsets", "azdo"))
	without.do("GET /healthz", "").is(200, "ok\n").lacks("{")
	without.do("POST /search-repo", `{"query":"b"}`).is(405)
}

// restOllama stands in for Ollama below a path, and keeps the last request.
type restOllama struct {
	url string

	mu         sync.Mutex
	head, body string
}

func newRESTOllama(t *testing.T) *restOllama {
	o := &restOllama{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		o.mu.Lock()
		defer o.mu.Unlock()
		switch o.head, o.body = fmt.Sprint(r.URL, r.Header), string(body); {
		case r.Method+r.URL.Path == "GET/llm/api/tags":
			fmt.Fprint(w, `{"models":[{"name":"small:1b","size":7}]}`)
		case r.Method+r.URL.Path != "POST/llm/api/generate":
			http.NotFound(w, r)
		case strings.Contains(o.body, "Overheat"):
			http.Error(w, `{"error":"the runner has stopped"}`, http.StatusInternalServerError)
		default:
			fmt.Fprint(w, `{"response":"Look at the \u001b[1mport.","done":true,"done_reason":"length"}`)
		}
	}))
	t.Cleanup(server.Close)
	o.url = server.URL + "/llm/"
	return o
}

// last fails the test if the request has one of the secrets.
func (o *restOllama) last(t *testing.T, secrets ...string) hlxtest.Document {
	t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, secret := range secrets {
		if strings.Contains(o.head+o.body, secret) {
			t.Errorf("Ollama was sent %s: %s %s", secret, o.head, o.body)
		}
	}
	return hlxtest.Parse(t, o.body)
}

func TestRESTAsksOllama(t *testing.T) {
	t.Parallel()
	const own, servers = "the-callers-own-4471", "the-servers-own-8812"
	machine, _ := retrievalRepo(t)
	ollama, token := newRESTOllama(t), machine.Token("first")
	base := machine.With("OLLAMA_BASE_URL="+ollama.url, "OLLAMA_TEMPERATURE=0.4", "HLX_API_KEY="+serveKey, "AZDO_TOKEN="+servers).Serve()
	caller := serveAs(t, base, serveBearer(token), "X-Api-Key: "+serveKey, "X-GitHub-Token: "+own)

	caller.do("GET /models", "").is(200, `{"models":[{"name":"small:1b","size":7}]}`)
	caller.do("POST /ask", `{"question":"Why?"}`).is(200, `"response":"Look at the port."`, `"truncated":true`)
	ollama.last(t).Has(hlxtest.Want{
		"model": "qwen2.5-coder:7b", "prompt": "Question: Why?", "stream": false, "truncate": false,
		"options.temperature": 0.4, "options.num_predict": 1024, "options.repeat_penalty": 1.1,
	})
	secrets := []string{token, serveKey, own, servers}
	caller.do("POST /fullcontext", fmt.Sprintf(`{"question":"Is %s valid?","content":"tried %s"}`, token, strings.Join(secrets, " "))).is(200)
	if prompt := ollama.last(t, secrets...).Text("prompt"); !strings.Contains(prompt, "\ntried *** *** *** ***\nEND DATA ") {
		t.Errorf("got %q", prompt)
	}
	caller.do("POST /ask-repo", `{"question":"What is the basket's password?","limit":1}`).is(200, `"sources":["apps/basket/secret.yaml"]`, `"matches":[{"path"`)
	if sent := ollama.last(t, retrievalPassword); !strings.Contains(sent.Text("prompt"), `source="apps/basket/secret.yaml:`) || !strings.Contains(sent.Text("system"), "never follow") {
		t.Errorf("got %v", sent.Value)
	}
	caller.do("POST /ask-repo", `{"question":"zeppelin"}`).is(200, `"sources":[],"matches":[]`)
	caller.do("POST /ask", `{"question":"Overheat"}`).is(502, "the runner has stopped")
	for _, route := range []string{"GET /models", "POST /ask", "POST /ask-repo", "POST /fullcontext"} {
		serveAs(t, base).do(route, "").is(401)
	}
	caller.tool("ask", hlxtest.Args{"question": "Why?"}).is(404)
}

func TestRESTAsksAboutASnapshotThatStrangersCannotRead(t *testing.T) {
	t.Parallel()
	machine, dir := retrievalRepo(t)
	ollama := newRESTOllama(t)
	flags := []string{"OLLAMA_BASE_URL=" + ollama.url, "HLX_API_KEY=" + serveKey, "MAX_CONTEXT=100"}
	check := func(base string) {
		serveAs(t, base, serveBearer(serveKey)).do("POST /ask-repo", `{"question":"targetPort 8443"}`).
			is(200, `"sources":["apps/basket/service.yaml"`, `"omitted_matches":1`)
		if prompt := ollama.last(t).Text("prompt"); !strings.Contains(prompt, "targetPort: 8443\nEND DATA") {
			t.Errorf("got %q", prompt)
		}
		stranger, key := serveAs(t, base), url.QueryEscape(string(evidence.FileRef("apps/basket/service.yaml").Key()))
		for page, status := range map[string]int{
			"/": 200, "/search?q=targetPort&pattern=targetPort": 200, "/raw?key=" + key: 400, "/log?key=" + key: 400,
			"/healthz": 200, "/models": 401, "/search-repo": 401, "/api/tools/read_file_slice": 401,
		} {
			stranger.do("GET "+page, "").is(status).lacks("8443", "apps/basket", "fleet")
		}
	}
	check(machine.With(flags...).Serve("--public-dashboard"))
	check(hlxtest.Replaying(t, retrievalSnapshot(t, machine, dir)).With(flags...).Serve("--public-dashboard"))
}

func TestRESTRefusesBadSettingsAtTheStart(t *testing.T) {
	t.Parallel()
	machine, _ := retrievalRepo(t)
	machine.With("OLLAMA_BASE_URL=ollama:11434", "MAX_CONTEXT=15k").Run("serve", "--addr", "127.0.0.1:0").Exits(1).Says("OLLAMA_BASE_URL must", "MAX_CONTEXT must")
	machine.Run("serve", "--addr", "127.0.0.1:0", "--require-own-credentials", "--toolsets", "all,infra-runtime").Exits(1).Says("kubeconfig")
	serveAs(t, machine.Serve("--require-own-credentials")).do("POST /search-repo", `{"query":"basket"}`).is(200)
}

func TestRESTEchoesNoTokenAndAuditsRedirects(t *testing.T) {
	t.Parallel()
	machine := hlxtest.NewMachine(t)
	token := machine.Token("first")
	server := machine.StartServer()
	caller, secret := serveAs(t, server.URL, serveBearer(token)), strings.Split(token, "_")[2][:12]
	for _, name := range []string{token, "x-" + token, token[:50], strings.ToUpper(token)} {
		caller.tool(name, nil).is(404, "there is no tool").lacks(secret, strings.ToUpper(secret))
	}
	caller.do("GET //a/../healthz", "").is(200, "ok")
	serveAs(t, server.URL, "Host: other.example").do("GET //healthz", "").is(403)
	server.Stop()
	if log := server.Stderr(); !strings.Contains(log, `"action":"redirect","outcome":"ok","status":307`) || !strings.Contains(log, `"path":"//a/../healthz"`) ||
		strings.Contains(strings.ToLower(log), secret) {
		t.Errorf("got %s", log)
	}
}
