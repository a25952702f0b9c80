package infra_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/tools"
)

type compressed struct {
	LogType              string `json:"log_type"`
	Signals, Suggestions []string
	Excerpt              string
	ExcerptLines         []int `json:"excerpt_lines"`
}

// compress calls the tool as it is wired, with the real extractor.
func compress(t *testing.T, log string, maxChars int) compressed {
	t.Helper()
	tool, _ := toolsets.All().Find("compress_logs")
	args := tools.Args{}
	args.Set("log_text", log)
	args.Set("max_chars", maxChars)
	result, err := tool.Call(t.Context(), &tools.Env{}, args)
	encoded, _ := json.Marshal(result)
	var answer infra.Answer[compressed]
	if err := cmp.Or(err, json.Unmarshal(encoded, &answer)); err != nil {
		t.Fatal(err)
	}
	if got := answer.Data; utf8.RuneCountInString(got.Excerpt) > maxChars || len(got.ExcerptLines) != strings.Count(got.Excerpt, "\n")+1 {
		t.Fatalf("for %d characters: lines %v of %q", maxChars, got.ExcerptLines, got.Excerpt)
	}
	return answer.Data
}

// lines fills a format with a different word each time, so that no two lines read alike.
func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", string([]rune{'a' + rune(i%26), 'a' + rune(i/26)}))
	}
	return text.String()
}

func TestEachKindOfLogKeepsItsLastError(t *testing.T) {
	flood := lines(200, "2026-01-02 03:04:05 ERROR lookup of %s failed")
	for name, c := range map[string]struct {
		log   string
		wants []string
	}{
		"JSON": {
			`{"level":"error","context":"` + strings.Repeat("x", 3000) + `","msg":"gave up","error":"no table","stack":"` + strings.Repeat("y", 3000) + "\"}\n" +
				lines(200, `{"level":"info","msg":"served %s","error":null,"timeout":"3s"}`),
			[]string{"gave up", "no table"},
		},
		"logfmt": {
			flood + `level=info msg="phase: Running -> Failed, one or more objects were refused"` + "\n" + lines(200, `level=info msg="refreshed %s" errors=0`),
			[]string{"objects were refused", "lookup of rh"},
		},
		"klog": {
			flood + "F0102 03:04:05.000000 1 main.go:5] leadership lost\n" + lines(200, "I0102 03:04:05.000000 1 sync.go:9] closed %s"),
			[]string{"leadership lost"},
		},
		"Go": {
			flood + "panic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nmain.load()\n\t/src/load.go:41 +0x1c\nmain.main()\n\t/src/main.go:12 +0x25\n",
			[]string{"nil map", "load.go:41"},
		},
		"Java": {
			flood + "org.example.StartException: no pool\n" + lines(90, "\tat org.example.ErrorHandler.%s(ErrorHandler.java:7)") +
				"Caused by: java.net.UnknownHostException: db\n" + lines(90, "\tat java.net.Socket.%s(Socket.java:7)"),
			[]string{"no pool", "UnknownHostException: db", "Socket.aa"},
		},
		"Python": {
			flood + "Traceback (most recent call last):\n  File \"/app/main.py\", line 9, in <module>\n    os.environ[name]\nKeyError: 'DATABASE_URL'\n",
			[]string{"KeyError: 'DATABASE_URL'", "main.py"},
		},
		"Tekton":            {flood + "[build : push] denied: no access\n" + lines(200, "[build : tidy] removed %s"), []string{"denied: no access"}},
		"quiet last words":  {flood + "DATABASE_URL is unset\n", []string{"DATABASE_URL"}},
		"one long line":     {strings.Repeat("é ", 5000) + "fatal: no disk " + strings.Repeat("ü ", 5000), []string{"fatal: no disk"}},
		"starts like JUnit": {"<testsuite>\nerror: no disk\n", []string{"no disk"}},
		"no error":          {lines(200, "served %s"), []string{"served aa", "served ta", "served rh"}},
	} {
		for _, log := range []string{c.log, "\ufeff" + strings.ReplaceAll(c.log, "\n", "\x1b[0m\r\n")} {
			got := compress(t, log, 900).Excerpt
			for _, want := range c.wants {
				if !strings.Contains(got, want) {
					t.Errorf("%s lacks %q:\n%s", name, want, got)
				}
			}
		}
	}
}

func TestAnyBudgetHoldsAndKeepsTheLastError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds := []string{"", "served", "ERROR broke", "\tat a.B(B.java:1)", "panic: ", `{"level":"error","msg":"`, "level=info msg=failed", "İİ timeout"}
	for range 300 {
		var log []string
		for range random.IntN(30) {
			log = append(log, kinds[random.IntN(len(kinds))]+strings.Repeat("語", random.IntN(2)*random.IntN(500)))
		}
		last, budget := len(log)+1, 1+random.IntN(1+random.IntN(1500))
		got := compress(t, strings.Join(append(log, "fatal: the end", "bye"), "\n"), budget)
		if !strings.Contains(fmt.Sprint(got.ExcerptLines), fmt.Sprint(last)) || budget >= 14 && !strings.Contains(got.Excerpt, "fatal: the end") {
			t.Fatalf("%d characters lose line %d: %+v", budget, last, got)
		}
	}
}

func TestLogSignalsAreWholeWords(t *testing.T) {
	for log, want := range map[string]string{
		"TaskRun of argocd":                                "tekton [Tekton run Argo CD]",
		"Sync\n  FAILED":                                   "argocd [Argo CD]",
		"architektonic mytaskrunner async failed":          "generic []",
		"CrashLoopBackOff, Back-off pulling image":         "generic [restart loop image pull failure]",
		`forbidden: User "system:serviceaccount:shop:web"`: "generic [ServiceAccount denied]",
		"403 Forbidden":                                    "generic []",
	} {
		if got := compress(t, log, 100); fmt.Sprint(got.LogType, " ", got.Signals) != want || len(got.Suggestions) != len(got.Signals) {
			t.Errorf("%q gives %+v", log, got)
		}
	}
}

func TestASecretInALogLosesItsValues(t *testing.T) {
	const manifest = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  dsn: plum-orchard\n"
	for name, secret := range map[string]string{
		"YAML":   manifest,
		"fenced": "```yaml\n" + manifest + "```\n",
		"JSON":   `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"db"},"stringData":{"dsn":"plum-orchard"}}` + "\n",
	} {
		got := compress(t, "applying this:\n"+secret+"error: the token: expired\n", 2500).Excerpt
		if strings.Contains(got, "plum-orchard") || !strings.Contains(got, "dsn") || !strings.Contains(got, "error: the token: expired") {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}
