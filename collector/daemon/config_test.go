package daemon

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hlx/hlx/internal/config/yamlfile"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo/collect"
)

const sampleConfig = `listen: 9464
logFormat: json
cacheDir: cache
jobs:
  - name: runtime
    schedule: "*/15 * * * *"
    timeZone: Europe/Berlin
    query:
      buildNumber: 20260102.10
      tags: [b, a]
      last: 24h
    policy:
      logScope: all
      allowLarge: yes
      jobResults: [failed]
      maxTotalBytes: 1.5GB
    export: out/runtime
    retention: {count: 3, age: 7d, bytes: 2GiB}
    staleAfter: 2h
`

var configDir = filepath.FromSlash("/etc/hlx")

func parse(content string) (Config, error) {
	return parseConfig("hlx.yaml", configDir, strings.NewReader(content), all.At(all.Sites{}))
}

func TestConfigIsRead(t *testing.T) {
	t.Parallel()
	config, err := parse(sampleConfig)
	must(t, err)
	job := config.Jobs[0]
	builds := job.source.(*querySource)
	var query struct {
		BuildNumber string
		Tags        []string
	}
	must(t, json.Unmarshal(builds.query.Encode(), &query))
	got := fmt.Sprintln(config.Listen, config.LogFormat, config.CacheDir, job.Name, job.Schedule, job.Export, job.Timeout, job.StaleAfter,
		query.BuildNumber, query.Tags, builds.policy.LogScope, builds.policy.AllowLarge,
		collect.OptionsOf(&builds.policy.Wants).Plan.JobResults, builds.policy.MaxTotalBytes)
	want := fmt.Sprintln("127.0.0.1:9464 json", filepath.Join(configDir, "cache"), "runtime */15 * * * * (Europe/Berlin)",
		filepath.Join(configDir, "out", "runtime"), "1h0m0s 2h0m0s 20260102.10 [a b] all true [failed] 1500000000")
	if got != want || job.Retention != (Retention{3, 7 * 24 * time.Hour, 2 << 30}) {
		t.Errorf("got  %swant %s%+v", got, want, job.Retention)
	}
}

func TestSpellingOfAConfigChangesNothing(t *testing.T) {
	t.Parallel()
	want, err := parse(sampleConfig)
	must(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleConfig)
	must(t, err)
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sampleConfig) }
	for name, content := range map[string]string{
		"BOM": "\ufeff" + sampleConfig, "UTF-16": wide, "CRLF": replaced("\n", "\r\n"), "document marks": "---\n" + sampleConfig + "---\n",
		"case":       replaced("jobs", "JOBS", "timeZone: Europe/Berlin", "TimeZone: EUROPE/berlin", "all\n", "ALL\n", "2GiB", "2gib", "last", "Last"),
		"separators": replaced("logScope", "log-scope", "staleAfter", "stale_after", "buildNumber", "build_number"),
		"spaces":     replaced("\n", "  \n", "name: runtime", `" name " : " runtime "`, "*/15 *", " */15   *", "2GiB", "2 GiB"),
		"pasted":     replaced(" ", "\u00a0"),
		"lists":      replaced("[b, a]", "a,b", "[failed]", "failed"),
		"no value":   sampleConfig + "    timeout:\n",
	} {
		if got, err := parse(content); err != nil || got.Listen != want.Listen || !got.Jobs[0].sameAs(want.Jobs[0]) {
			t.Errorf("%s: %v\n%+v", name, err, got)
		}
	}
}

func TestJobsShareSettingsThroughAnchors(t *testing.T) {
	t.Parallel()
	config, err := parse(strings.Replace(sampleConfig, "- name", "- &first\n    name", 1) + "  - {<<: *first, name: second, export: second}\n")
	must(t, err)
	second := config.Jobs[1]
	if second.Name, second.Export = "runtime", config.Jobs[0].Export; !second.sameAs(config.Jobs[0]) {
		t.Errorf("got %+v", second)
	}
}

func TestEveryProblemIsReportedWithItsLine(t *testing.T) {
	t.Parallel()
	_, err := parse(`lissen: ":1"
jobs:
  - name: a
    schedule: "61 * * * *"
    timeZone: Pacific Standard Time
    query:
      defintionName: runtime
      result: broken
    policy:
      maxBuild: 5
      testScope: some
      maxConcurrency: 1,000
    export: out
    retention:
      bytes: 5 parsecs
      count: 0
      age: 7
      Age: 7d
  - name: A
    export: ./out/
    schedule: "0 0 30 2 *"
  - {name: c, schedule: "@every 0s", export: $HOME/c, query: [], timeout: [1h]}
`)
	want := []string{
		`1: unknown key "lissen". Did you mean: listen?`, `4: schedule: "61 * * * *" is not a schedule`, "5: timeZone:",
		`7: unknown key "defintionName". Did you mean: definitionName?`, `8: result cannot be "broken"`,
		`10: unknown key "maxBuild". Did you mean: maxBuilds?`, `11: testScope cannot be "some"`, "12: maxConcurrency:",
		"15: bytes:", "16: count:", "17: age:", "18: Age is given twice, here and on line 17",
		"19: name: the job on line 3 has", "19: query is missing", "20: export: the job on line 3 has", `21: schedule: "0 0 30 2 *" never comes`,
		`22: export: "$HOME/c" has a variable`, "22: keys with values belong here", "22: schedule:", "22: timeout: give one",
	}
	got := strings.Split(fmt.Sprint(err), "\n")
	if len(got) != len(want) {
		t.Fatalf("want %d problems, got:\n%v", len(want), err)
	}
	for i := range want {
		if !strings.HasPrefix(got[i], "hlx.yaml: line "+want[i]) {
			t.Errorf("got %s\nwant line %s", got[i], want[i])
		}
	}
}

func TestUnreadableConfigsAreRefused(t *testing.T) {
	t.Parallel()
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for content, want := range map[string]string{
		"": "it is empty", "# nothing\n": "it is empty", "jobs: []": "1 to 500 jobs", "listen: 1": "jobs is missing", "just text": "keys with values",
		"jobs:\n\t- name: a": "line 2", "jobs:\n- schedule: */5 * * * *": "quote a value", "jobs: \xe9": "not UTF-8",
		sampleConfig + "---\n" + sampleConfig: "second document", strings.Repeat("#", yamlfile.MaxBytes+1): "past the limit",
		bomb: "aliases expanded", "jobs: &loop [*loop]": "holds itself", strings.Repeat("[", 100) + strings.Repeat("]", 100): "nesting",
		strings.Replace(sampleConfig, `"*/15`, `"TZ=UTC */15`, 1): "so does timeZone", "jobs: [{schedule: TZ=UTC}]": "not a schedule",
	} {
		if _, err := parse(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %.300v, want %q", content, err, want)
		}
	}
}

func TestSizes(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int64{
		"500MB": 500e6, "2GiB": 2 << 30, "1.5 kb": 1500, "10Gi": 10 << 30, "4294967296": 4 << 30, "1_000": 1000, "12 bytes": 12,
		"0": 0, "-1MB": 0, "1,5GB": 0, "1.000": 0, "MB": 0, "99999999TB": 0,
	} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v, want %d", text, got, err, want)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(sampleConfig)
	f.Add("jobs: [&a {<<: [{name: a}], schedule: '@daily', query: {}, export: a}, *a]")
	f.Fuzz(func(t *testing.T, content string) {
		if config, err := parse(content); err == nil && config.Jobs[0].Schedule.Next(time.Now()).IsZero() {
			t.Error("a job was accepted that is never due")
		}
	})
}
