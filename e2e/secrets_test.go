package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// secretsExpanded returns a file's text, with that of every member if it is an archive, and without the NULs of UTF-16.
func secretsExpanded(file []byte) string {
	var members []io.Reader
	if unzipped, err := gzip.NewReader(bytes.NewReader(file)); err == nil {
		members = append(members, unzipped)
	}
	if archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file))); err == nil {
		for _, member := range archive.File {
			content, _ := member.Open()
			members = append(members, content)
		}
	}
	text := strings.ReplaceAll(string(file), "\x00", "")
	for _, member := range members {
		content, _ := io.ReadAll(member)
		text += secretsExpanded(content)
	}
	return text
}

// secretsHeldBy returns those of the secrets that any body of a snapshot has.
func secretsHeldBy(m hlxtest.Machine, path string, secrets ...string) []string {
	m.T.Helper()
	m.Run("snapshot", "validate", path).Exits(0)
	if !filepath.IsAbs(path) {
		path = m.Path(path)
	}
	opened, err := snapshot.Open(path, snapshot.Options{})
	if err != nil {
		m.T.Fatal(err)
	}
	defer opened.Close()
	var all strings.Builder
	for entry, err := range opened.List(m.T.Context(), "") {
		if err != nil {
			m.T.Fatal(err)
		}
		key := string(entry.Key)
		isFile := strings.HasSuffix(key, "/content") || strings.HasSuffix(key, "/console") || strings.Contains(key, "/log")
		if isFile && entry.Failure == nil {
			all.WriteString(secretsExpanded(secretsBody(m.T, opened, entry.Key)))
		}
	}
	return slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return !strings.Contains(all.String(), secret) })
}

func secretsBody(t testing.TB, source providers.Source, key providers.Key) []byte {
	t.Helper()
	body, err := source.Open(t.Context(), key)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	data, err := io.ReadAll(providers.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func secretsWide(t *testing.T, text string) simci.Content {
	t.Helper()
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return simci.Text(wide)
}

func secretsReport(test, message string) string {
	return `<?xml version="1.0" encoding="utf-16"?><testsuite name="s" tests="1" failures="1"><testcase classname="auth" name="` + test +
		`"><failure message="` + message + `"/></testcase></testsuite>`
}

func TestReportArtifactsAreScrubbed(t *testing.T) {
	t.Parallel()
	const inDump = "only-in-the-dump-7Qx2"
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, _ = io.WriteString(compressor, secretsReport("renews", "403 for "+collectToken))
	_ = compressor.Close()
	run := simci.GenerateRun(simci.RunSpec{})
	reports := run.Artifact(simci.RunTestArtifact)
	reports.Members = []simci.Member{
		{Path: "junit.xml", Content: simci.Text(secretsReport("signs in", "401 for "+collectToken))},
		{Path: "wide.xml", Content: secretsWide(t, secretsReport("signs out", "DB_PASSWORD="+releasePassword))},
		{Path: "core.dmp", Content: simci.Text("\x00\x01\x00" + inDump)},
	}
	run.Artifacts = append(run.Artifacts, simci.RunArtifact{ID: 99, Name: "junit.xml.gz", Raw: new(simci.Bytes(packed.Bytes())), CreatedAt: reports.CreatedAt})
	sim, m := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	sim.AddRun(run)
	collect := func(name string, want []string, args ...string) collected {
		t.Helper()
		got := collectRun(m, run, 0, append(args, "--export", name)...)
		if held := secretsHeldBy(m, name, collectToken, releasePassword, inDump); !slices.Equal(held, want) {
			t.Errorf("%s holds %q, want %q", name, held, want)
		}
		return got
	}

	first := collect("default", []string{})
	if r := first.Redaction; r.Withheld != 1 || r.Binaries != 0 || r.Masked["credential"] != 2 || r.Masked["named-secret"] != 1 {
		t.Errorf("by default the manifest counts %+v", r)
	}
	hlxtest.Replaying(t, m.Path("default")).Run("triage", run.URL()).Says("signs in", "401 for ***", "signs out", "DB_PASSWORD=***")
	m.Run("snapshot", "export", "cache").Exits(0)
	if held := secretsHeldBy(m, "cache", collectToken, releasePassword, inDump); len(held) > 0 {
		t.Errorf("the cache holds %q", held)
	}

	if r := collect("asked", []string{inDump}, "--download-artifacts", simci.RunTestArtifact).Redaction; r.Binaries != 1 || r.Withheld != 0 {
		t.Errorf("on request the manifest counts %+v", r)
	}
	m.Run("snapshot", "info", "asked").Exits(0).Says("Not scrubbed: 1 binary")
	if again := collect("after", []string{}); again.Snapshot.ID != first.Snapshot.ID {
		t.Error("a default collection depends on what the cache held")
	}
}

func TestArchivesThatWereAskedForAreScrubbed(t *testing.T) {
	t.Parallel()
	build := simci.Generate(simci.Spec{})
	build.Artifacts = append(build.Artifacts, simci.Artifact{ID: 77, Name: "diagnostics", Members: []simci.Member{
		{Path: "env.txt", Content: simci.Text("DB_PASSWORD=" + releasePassword + "\n")},
		{Path: "inner.zip", Content: simci.Zip(simci.Member{Path: "a.log", Content: secretsWide(t, "using "+releaseWideToken)})},
		{Path: "build.binlog", Content: simci.Random(1, 4096)},
	}})
	_, m := hlxtest.Simulate(t, simci.Options{}, build)
	got := collectBuild(m, 0, "--download-azdo-artifacts", "diagnostics", "--export", "snap")
	if held := secretsHeldBy(m, "snap", releasePassword, releaseWideToken, "DB_PASSWORD=***"); len(held) != 1 || got.Redaction.Binaries != 1 {
		t.Errorf("the snapshot holds %q, and counts %+v", held, got.Redaction)
	}
}

func TestUTF16IsDecodedBeforeItIsScrubbed(t *testing.T) {
	t.Parallel()
	build := releaseLeakyBuild()
	step := build.Task(simci.CompileJob, simci.BuildStep)
	build.Logs[step.LogID] = secretsWide(t, "größe\r\n"+build.Logs[step.LogID].String())
	_, m := hlxtest.Simulate(t, simci.Options{}, build)
	m.Run("collect", "azdo-build", build.URL(), "--export", "snap").Exits(0)
	if held := secretsHeldBy(m, "snap", releasePassword, releaseWideToken); len(held) > 0 {
		t.Errorf("the snapshot holds %q", held)
	}
	replay := hlxtest.Replaying(t, m.Path("snap"))
	replay.Run("search", "cloning with").Exits(0).Says("cloning with ***")
	replay.Run("search", "größe").Exits(0).Says("größe")
	replay.Run("triage", "42").Exits(0).Says("CS0103")
}

func TestMaskingKeepsFailuresApart(t *testing.T) {
	t.Parallel()
	const image = "docker://alpine:3.18@sha256:3f3f3f3f3f3f3f3f3f3f3f3f3f3f3f3f"
	run := simci.GenerateRun(simci.RunSpec{})
	reports := run.Artifact(simci.RunTestArtifact)
	reports.Members = nil
	for _, language := range []string{"en", "de"} {
		link := "/reset?token=a1B2c3X4a1B2c3X4a1B2&amp;lang=" + language
		reports.Members = append(reports.Members, simci.Member{Path: language + ".xml", Content: simci.Text(secretsReport(link, link+" in "+image))})
	}
	sim, m := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	sim.AddRun(run)
	m.Run("triage", run.URL()).Exits(0).Says("/reset?token=***&lang=en", "/reset?token=***&lang=de", image)
}

func TestFirstReleasesLeaksAreNotCarriedForward(t *testing.T) {
	t.Parallel()
	planted := []string{releasePassword, releaseWideToken, releaseGitHubToken}
	isClean := func(m hlxtest.Machine, snapshot string) {
		m.T.Helper()
		if held := secretsHeldBy(m, snapshot, planted...); len(held) > 0 {
			m.T.Errorf("%s holds %q", snapshot, held)
		}
	}
	t.Run("from the cache", func(t *testing.T) {
		t.Parallel()
		sim, m := releaseMachine(t)
		m.Run("search", "DB_PASSWORD").Exits(0).Says("DB_PASSWORD=***")
		m.Run("search", "cloning with").Exits(0).Says("cloning with ***")
		_, m = releaseMachine(t)
		m.Run("snapshot", "export", "held").Exits(0)
		if isClean(m, "held"); len(sim.Requests()) > 0 {
			t.Errorf("what the cache held was fetched again: %v", sim.Requests())
		}
	})
	t.Run("from a daemon's version", func(t *testing.T) {
		t.Parallel()
		_, m := releaseMachine(t)
		if held := slices.Concat(secretsHeldBy(m, "daemon/builds", planted...), secretsHeldBy(m, "daemon/runs", planted...)); len(held) != 3 {
			t.Fatalf("the fixture holds %q", held)
		}
		hlxtest.Replaying(t, m.Path("daemon", "builds")).Run("search", "cloning with").Exits(2).Says("UTF-16")
		m.Run("daemon", "--config", "daemon/hlx.yaml", "--once", "--cache-dir", m.Path("empty-cache")).Exits(0)
		isClean(m, "daemon/builds")
		isClean(m, "daemon/runs")
		hlxtest.Replaying(t, m.Path("daemon", "builds")).Run("search", "cloning with").Exits(0).Says("cloning with ***")
	})
	t.Run("from a snapshot that is filled", func(t *testing.T) {
		t.Parallel()
		_, m := releaseMachine(t)
		const parent = "daemon/builds/20261231T111246Z-697f65f2d8f0"
		hlxtest.Replaying(t, m.Path(parent)).Run("call", "azdo_build", "--arg", "buildIdOrUrl=43", "--transcript", m.Path("calls.jsonl")).Exits(1)
		m.Run("collect", "fill", "--snapshot", parent, "--transcript", "calls.jsonl", "--export", "filled", "--json").Exits(0).JSON().Has(hlxtest.Want{
			"parent.id": hlxtest.Containing("697f65f2d8f0"), "redaction.version": 2, "redaction.masked.named-secret": 1,
		})
		isClean(m, "filled")
	})
}
