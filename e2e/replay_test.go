package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

func TestReplayDescribesItsSnapshotAndOwnsBareIDs(t *testing.T) {
	t.Parallel()
	build := simci.Generate(simci.Spec{Org: "acme", Project: "Web Shop", ID: 42, Running: true, LostAgent: true, LogLines: 10})
	sim, machine := hlxtest.Simulate(t, simci.Options{}, build)
	sim.Inject(simci.Fault{Match: "/artifacts?", Status: 404})
	path := machine.Snapshot(build)
	client := hlxtest.Replaying(t, path).Connect(nil)
	job, _ := build.WorkItem(simci.FailedItem)
	manifest := hlxtest.Parse(t, toolsRead(t, filepath.Join(path, snapshot.ManifestName)))
	info := client.JSON("hlx_snapshot_info", nil).Has(hlxtest.Want{
		"replaying": true, "id": manifest.Get("snapshot.id"), "complete": false, "helixJobs": []string{job.ID},
		"builds.*.buildUrl": []string{build.URL()}, "builds.0.status": "inProgress",
		"gaps": hlxtest.Containing("builds/42/artifacts"), "running": hlxtest.Containing(simci.RunningJob),
	})
	client.Follow(client.JSON("hlx_snapshot_info", hlxtest.Args{"limit": 1}), "next").Has(hlxtest.Want{"running": []any{info.Get("running.1")}})

	client.JSON("azdo_build", hlxtest.Args{"buildId": 42}).Has(hlxtest.Want{"WebUrl": build.URL()})
	client.JSON("azdo_evidence_plan", hlxtest.Args{"buildId": 42}).Has(hlxtest.Want{"generatedAt": info.Get("collectedAt"), "buildIncomplete": true})
	client.JSON("azdo_test_attachments", hlxtest.Args{"runId": build.TestRuns[0].ID, "resultId": simci.FirstResultID}).Has(hlxtest.Want{"results.#": 2})
	client.Fails("azdo_build", hlxtest.Args{"buildUrl": "https://dev.azure.com/dnceng-public/public/_build/results?buildId=42"}, providers.NotInSnapshot)
}

func TestReplayTellsARecordedFailureFromAMiss(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{}, func(b *simci.Build) { b.HelixJobs[0].Expired = true })
	live := w.machine.Connect(nil).Fails("helix_logs", w.ofItem(nil), providers.NotFound)
	offline := hlxtest.Replaying(t, w.machine.Snapshot(w.build))
	client := offline.Connect(nil)

	recorded := client.Fails("helix_logs", w.ofItem(nil), providers.NotFound)
	if recorded.Source != "snapshot" || !recorded.Replayed || recorded.RecordedAt.IsZero() || recorded.Message != live.Message || recorded.HTTPStatus != 404 {
		t.Errorf("the recorded failure is %+v", recorded)
	}
	toolsSays(t, client.Try("helix_logs", w.ofItem(nil)).Text, "replayed", recorded.RecordedAt.String())
	offline.Run("call", "helix_logs", "--arg", "jobId="+w.job, "--arg", "workItem="+simci.FailedItem).Exits(1).JSON().
		Has(hlxtest.Want{"error.source": "snapshot", "error.replayed": true, "error.recordedAt": recorded.RecordedAt})

	miss := client.Fails("azdo_log", w.ofBuild(hlxtest.Args{"logId": w.greenLog}), providers.NotInSnapshot)
	if miss.Source != "snapshot" || miss.Replayed || !miss.RecordedAt.IsZero() || miss.Resource.LogID != w.greenLog {
		t.Errorf("the miss is %+v", miss)
	}
	toolsSays(t, miss.Message, miss.Resource.Recovery.Command)
	client.JSON("azdo_search_log", w.ofBuild(hlxtest.Args{"pattern": "CS0103"})).Has(hlxtest.Want{
		"steps.0.logId": w.compileLog, "complete": false, "gaps.0.kind": providers.NotInSnapshot,
	})
}

// replayDigests returns the hash of each file under a folder.
func replayDigests(t *testing.T, dir string) map[string][32]byte {
	t.Helper()
	digests := map[string][32]byte{}
	for path, text := range replayFiles(t, dir) {
		digests[path] = sha256.Sum256([]byte(text))
	}
	return digests
}

// replayFiles returns the content of each file under a folder, by its relative path.
func replayFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = toolsRead(t, filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func replayChmod(t *testing.T, dir string, mode fs.FileMode) {
	t.Helper()
	if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, os.Chmod(path, mode)) }); err != nil {
		t.Fatal(err)
	}
}

// replayServes checks a plain answer and one that needs an evidence file.
func replayServes(t *testing.T, w toolsWorld, client hlxtest.Client) {
	t.Helper()
	toolsSame(t, "the console", client.Text("helix_logs", w.ofItem(nil)), w.failedItem().Console.String())
	toolsSays(t, toolsEvidence(t, client, parityEvidence(w, client)), "CS0103")
}

func TestReplayNeedsNothingWritableButTheTempFolder(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{})
	path, bundle := w.machine.Snapshot(w.build), w.machine.Path("evidence.zip")
	w.machine.Run("collect", "azdo-build", w.build.URL(), "--export", bundle).Exits(0)
	before := replayDigests(t, path)
	replayChmod(t, path, 0o500)
	t.Cleanup(func() { replayChmod(t, path, 0o700) })

	// Nobody can make a folder under a file, not even root.
	homeless := []string{"HOME=" + bundle, "USERPROFILE=" + bundle, "XDG_CACHE_HOME=", "LOCALAPPDATA="}
	replayServes(t, w, hlxtest.Replaying(t, path).With(homeless...).Connect(nil))
	replayServes(t, w, hlxtest.Replaying(t, bundle).With(homeless...).Connect(nil))
	replayServes(t, w, hlxtest.Replaying(t, path).With("XDG_CACHE_HOME="+path).Connect(nil))
	if entries, _ := os.ReadDir(path); len(entries) != 4 || !maps.Equal(before, replayDigests(t, path)) {
		t.Errorf("the snapshot changed: %v", entries)
	}
}

func TestReplayServesManyProcessesFromAFolderOrAnyBundleOfIt(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{})
	folder, bundle, repacked := w.machine.Snapshot(w.build), w.machine.Path("own.zip"), w.machine.Path("from ci.zip")
	w.machine.Run("collect", "azdo-build", w.build.URL(), "--export", bundle).Exits(0)
	enclosed := fstest.MapFS{}
	for name, text := range replayFiles(t, folder) {
		enclosed["hlx snapshot/"+name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	if err := errors.Join(archive.AddFS(enclosed), archive.Close(), os.WriteFile(repacked, []byte(packed.String()), 0o400)); err != nil {
		t.Fatal(err)
	}
	w.sim.Close()

	search := []string{"call", "azdo_search_log", "--arg", fmt.Sprint("buildId=", w.build.ID)}
	want := hlxtest.Replaying(t, folder).Run(search...).Exits(0).Says("CS0103").Stdout
	for _, path := range []string{folder, bundle, repacked} {
		machine := hlxtest.Replaying(t, path)
		var waits []func() hlxtest.Result
		for range testenv.Size(8, 3) {
			waits = append(waits, machine.Start(machine.Command(search...)))
		}
		replayServes(t, w, machine.Connect(nil))
		for _, wait := range waits {
			toolsSame(t, path, wait().Exits(0).Stdout, want)
		}
	}
}

func TestReplayRunsNoProgramAndMakesNoRequest(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the fake programs are shell scripts")
	}
	w := newToolsWorld(t, simci.Options{})
	path, programs := w.machine.Snapshot(w.build), t.TempDir()
	ran := filepath.Join(programs, "ran")
	for _, name := range []string{"git", "az"} {
		if err := os.WriteFile(filepath.Join(programs, name), fmt.Appendf(nil, "#!/bin/sh\necho %s >>'%s'\n", name, ran), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	w.sim.ResetRequests()
	// Live, these settings would make hlx ask az and git, and the tokens would be sent to the simulator.
	signedOut := hlxtest.NewMachine(t, "PATH="+programs)
	for _, machine := range []hlxtest.Machine{signedOut, w.machine.With("PATH=" + programs)} {
		client := machine.With("HLX_EVAL_SNAPSHOT=" + path).Connect(nil)
		for tool, args := range parityCalls(t, w, client, 3) {
			client.Try(tool, args)
		}
		client.JSON("azdo_auth_status", nil).Has(hlxtest.Want{"isAuthenticated": false})
		client.JSON("helix_auth_status", nil).Has(hlxtest.Want{"isAuthenticated": false})
		client.Fails("helix_download", hlxtest.Args{"url": w.sim.BlobURL + "/any/file"}, providers.NotInSnapshot)
	}
	if _, err := os.Stat(ran); err == nil || len(w.sim.Requests()) > 0 {
		t.Fatalf("replay ran a program (%v) or made requests: %v", err == nil, w.sim.Requests())
	}
	signedOut.Run("call", "azdo_auth_status").Exits(0)
	signedOut.Run("call", "helix_auth_status").Exits(0)
	toolsSays(t, toolsRead(t, ran), "az", "git")
}

func TestReplayAndCacheHoldNoToken(t *testing.T) {
	t.Parallel()
	secrets := []string{toolsToken, toolsHelixToken, base64.StdEncoding.EncodeToString([]byte(":" + toolsToken)), "sig="}
	leak := "leaked " + strings.Join(secrets[:3], " and ") + "\n"
	w := newToolsWorld(t, simci.Options{Private: true}, func(b *simci.Build) {
		step := b.Task(simci.CompileJob, simci.BuildStep)
		_, item := b.WorkItem(simci.FailedItem)
		b.Logs[step.LogID], item.Console = simci.Concat(b.Logs[step.LogID], simci.Text(leak)), simci.Text(leak)
		step.Issues[0].Message, b.Changes[0].Message, b.TestRuns[0].Results[0].ErrorMessage = leak, leak, leak
		item.Files = append(item.Files, simci.File{Name: "env.txt", Content: simci.Text(leak)})
		b.TestRuns[0].Attachments[0].Content = simci.Text(leak)
	})
	check := func(where, text string) {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %q", where, secret)
			}
		}
	}
	client := w.machine.Connect(nil)
	for tool, args := range parityCalls(t, w, client, 4) {
		check(tool, client.Try(tool, args).Text)
	}
	collected, cached := w.machine.Path("collected"), w.machine.Path("cached")
	run := w.machine.Run(append([]string{"collect", "azdo-build", w.build.URL() + "&token=" + toolsToken, "--json", "--export", collected}, toolsWidest...)...)
	check("the output", run.Stdout+run.Stderr)
	w.machine.Run("snapshot", "export", cached).Exits(0)

	for path, text := range replayFiles(t, filepath.Dir(w.machine.Dir)) {
		check(path, path+text)
	}
	for _, path := range []string{collected, cached} {
		leaks := 0
		for key, text := range replayBodies(t, path) {
			check(string(key), text)
			leaks += strings.Count(text, "leaked ")
		}
		if leaks < 7 {
			t.Errorf("%s holds only %d of the lines that had tokens", path, leaks)
		}
	}
}

// replayBodies decodes all that a snapshot holds.
func replayBodies(t *testing.T, path string) map[providers.Key]string {
	t.Helper()
	opened, err := snapshot.Open(path, snapshot.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	bodies := map[providers.Key]string{}
	for entry, err := range opened.List(t.Context(), "") {
		if err != nil {
			t.Fatal(err)
		}
		if entry.Failure != nil {
			continue
		}
		body, err := opened.Open(t.Context(), entry.Key)
		if err != nil {
			t.Fatal(err)
		}
		data, err := io.ReadAll(providers.NewReader(body))
		if body.Close(); err != nil {
			t.Fatal(err)
		}
		bodies[entry.Key] = string(data)
	}
	return bodies
}
