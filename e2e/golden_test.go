package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
)

// goldenCollect returns a machine that replays a scenario's snapshot, the URL to triage, and the manifest.
// The hosts are fixed because evidence holds their names, and so snapshot ids depend on them.
func goldenCollect(t *testing.T, s goldenScenario) (replay hlxtest.Machine, url, manifest string) {
	t.Helper()
	sim, machine := hlxtest.SimulateAtFixedHosts(t, simci.Options{Token: toolsToken})
	var args []string
	for _, build := range s.builds {
		sim.Add(build)
		url, args = build.URL(), []string{"azdo-build", build.URL(), "--json"}
	}
	for _, run := range s.runs {
		sim.AddRun(run)
		url = goldenURL(run)
		args = []string{"github-run", url, "--json"}
	}
	if s.collect != nil {
		args = slices.Concat(s.collect, []string{"--json-manifest"})
	}
	result := machine.Run(slices.Concat([]string{"collect"}, args, s.flags, []string{"--export", "snap"})...)
	if result.Stdout == "" {
		result.Exits(0)
	}
	manifest = strings.ReplaceAll(result.Stdout, filepath.Dir(machine.Dir), "ROOT")
	return machine.With("HLX_EVAL_SNAPSHOT=snap"), url, manifest
}

// goldenVarying matches what differs between two collections of the same evidence. The index holds the times of fetching.
var goldenVarying = regexp.MustCompile(`("(?:manifestId|hlxVersion|\w+Sha256|viewId|(?:generated|completed|started|finished|captured)At|durationMs)": ?)` +
	`(?:"[^"]*"|\d+)|("(?:index|pack)": ?)\{[^}]*\}`)

var (
	goldenResumed = regexp.MustCompile(`resumed-[0-9a-f]{32}`)
	// goldenDerived matches the files that differ from one build of hlx to the next.
	goldenDerived = regexp.MustCompile(`\s*"derived": ?\[[^]]*\],`)
)

// goldenManifest keeps the header as it is written, and puts each attempt on a line, sorted by id.
func goldenManifest(t *testing.T, text string) []byte {
	t.Helper()
	text = goldenDerived.ReplaceAllString(text, "")
	text = goldenResumed.ReplaceAllString(goldenVarying.ReplaceAllString(text, `$1$2"*"`), "resumed-*")
	var rest struct{ Attempts, ByteDownloads []json.RawMessage }
	if err := json.Unmarshal([]byte(text), &rest); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, row := range slices.Concat(rest.Attempts, rest.ByteDownloads) {
		var line bytes.Buffer
		_ = json.Compact(&line, row)
		lines = append(lines, line.String()+"\n")
	}
	slices.Sort(lines)
	header, _, _ := strings.Cut(text, `"attempts":`)
	return []byte(strings.TrimSpace(header) + "\n" + strings.Join(lines, ""))
}

// goldenAnswers runs commands, and returns them with what they printed.
func goldenAnswers(m hlxtest.Machine, commands ...[]string) []byte {
	var text bytes.Buffer
	for _, args := range commands {
		result := m.Run(args...)
		fmt.Fprintf(&text, "$ hlx %s\n%s%sexit %d\n\n", strings.Join(args, " "), result.Stdout, result.Stderr, result.Code)
	}
	answers := strings.ReplaceAll(text.String(), filepath.Dir(m.Dir), "ROOT")
	return []byte(goldenResumed.ReplaceAllString(answers, "resumed-*"))
}

func goldenTriage(m hlxtest.Machine, url string) []byte {
	return goldenAnswers(m, []string{"triage", url}, []string{"triage", url, "--json"})
}

func TestGeneratedGoldens(t *testing.T) {
	t.Parallel()
	scenarios := goldenBuilds()
	maps.Copy(scenarios, goldenRuns())
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			replay, url, manifest := goldenCollect(t, scenario)
			testenv.Generated(t, "testdata/golden/manifests/"+name+".txt", goldenManifest(t, manifest))
			testenv.Generated(t, "testdata/golden/ids/"+name+".txt", []byte(hlxtest.Parse(t, manifest).Text("snapshot.id")+"\n"))
			testenv.Generated(t, "testdata/golden/triage/"+name+".txt", goldenTriage(replay, url))
		})
	}
}

func TestGeneratedGoldenSearchAndDiff(t *testing.T) {
	t.Parallel()
	mixed := goldenScenario{builds: goldenBuild(simci.Spec{}), runs: goldenRuns()["github-report"].runs}
	sim, machine := hlxtest.SimulateAtFixedHosts(t, simci.Options{Token: toolsToken})
	sim.Add(mixed.builds[0])
	sim.AddRun(mixed.runs[0])
	machine.Run("collect", "azdo-build", mixed.builds[0].URL(), "--export", "old").Exits(0)
	machine.Run("collect", "github-run", goldenURL(mixed.runs[0])).Exits(0)
	machine.Run("snapshot", "export", "new").Exits(0)
	search := goldenAnswers(machine.With("HLX_EVAL_SNAPSHOT=new"), []string{"search", "error"}, []string{"search", "error", "--json"})
	testenv.Generated(t, "testdata/golden/search.txt", search)
	diff := goldenAnswers(machine, []string{"snapshot", "diff", "old", "new"}, []string{"snapshot", "diff", "new", "old", "--json"})
	testenv.Generated(t, "testdata/golden/diff.txt", diff)
}

// The recordings are not ours to ship, so only digests of the answers are kept.
func TestGeneratedGoldensOfRecordings(t *testing.T) {
	t.Parallel()
	for _, id := range []int64{618592, 795146, 799195} {
		t.Run(fmt.Sprint(id), func(t *testing.T) {
			t.Parallel()
			build, err := simci.FromRecording(testenv.Shared(t, "wire/azdo"), id, nil)
			if err != nil {
				t.Fatal(err)
			}
			replay, url, manifest := goldenCollect(t, goldenScenario{builds: []*simci.Build{build}})
			digests := fmt.Appendf(nil, "manifest %x\ntriage %x\n", sha256.Sum256(goldenManifest(t, manifest)), sha256.Sum256(goldenTriage(replay, url)))
			testenv.Generated(t, fmt.Sprintf("testdata/golden/recorded/%d.txt", id), digests)
		})
	}
}
