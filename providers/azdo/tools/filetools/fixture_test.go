package filetools_test

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/azdo/download"
	"github.com/hlx/hlx/providers/azdo/tools/filetools"
	"github.com/hlx/hlx/providers/live"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func member(path, text string) simci.Member {
	return simci.Member{Path: path, Content: simci.Text(text)}
}

func logs(id int64, name, kind string) simci.Artifact {
	return simci.Artifact{ID: id, Name: name, Type: kind, Members: []simci.Member{
		member("log/Build.binlog", "binlog of "+name), member("log/a b.txt", "text"), member("top.txt", "top"),
	}}
}

// fixture is build 42 on a simulator, behind a cache in memory.
type fixture struct {
	testing.TB
	server *simci.Server
	held   testenv.Source
	env    *tools.Env
}

func newFixture(t testing.TB, artifacts []simci.Artifact, runs ...simci.TestRun) fixture {
	server := must(simci.Start(simci.Options{}))
	t.Cleanup(server.Close)
	server.Add(&simci.Build{Org: simci.DefaultOrg, Project: simci.DefaultProject, ID: 42, Artifacts: artifacts, TestRuns: runs})
	cache := testenv.MemoryCache{Origin: must(azdolive.New(live.Options{BaseURL: server.AzdoURL})), Held: testenv.Source{}}
	store := delivery.New(delivery.Options{Dirs: []string{t.TempDir()}})
	return fixture{TB: t, server: server, held: cache.Held, env: &tools.Env{Source: cache, Delivery: store, Clock: time.Now}}
}

// replay answers from what has been fetched so far.
func (f fixture) replay() fixture {
	f.env = new(*f.env)
	f.env.Source = f.held
	return f
}

// follow makes a call, and holds its result to the budget that it states.
func (f fixture) follow(action tools.Action) (any, error) {
	f.Helper()
	all := filetools.All()
	result, err := all[slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == action.Tool })].Call(f.Context(), f.env, action.Arguments)
	requested := 12288
	_ = json.Unmarshal(action.Arguments["maxResponseBytes"], &requested)
	if err == nil && !tools.NewBudget(requested).Fits(result) {
		f.Errorf("%s is over its budget of %d", must(tools.Marshal(action)), requested)
	}
	return result, err
}

func action(tool, fields string) tools.Action {
	return tools.Action{Tool: tool, Arguments: must(tools.ParseArgs([]byte("{" + strings.TrimSuffix(fields, ",") + "}")))}
}

func artifactsCall(fields string) tools.Action {
	return action(filetools.DownloadArtifactsTool, `"buildIdOrUrl":42,`+fields)
}

func (f fixture) report(action tools.Action) filetools.DownloadOutput {
	f.Helper()
	return must(f.follow(action)).(filetools.DownloadOutput)
}

func (f fixture) artifacts(fields string) filetools.DownloadOutput {
	f.Helper()
	return f.report(artifactsCall(fields))
}

func (f fixture) publish(mediaType, text string) string {
	return must(f.env.Delivery.Publish(f.Context(), delivery.Payload{MediaType: mediaType, Complete: true, Write: func(to io.Writer) error {
		_, err := io.WriteString(to, text)
		return err
	}})).EvidenceID
}

// whole reads a report's file.
func whole(out filetools.DownloadOutput) (report filetools.DownloadOutput) {
	must(0, json.Unmarshal(must(os.ReadFile(out.Delivery.LocalPath)), &report))
	return report
}

// outline gives a line for each row and member: its name, its outcome, and a member's content or what went wrong.
func outline(out filetools.DownloadOutput) string {
	var lines []string
	add := func(name string, result download.Result, content bool) {
		detail := string(result.Skip)
		if result.Error != nil {
			detail = string(result.Error.Kind)
		} else if content && result.Kept() {
			detail = string(must(os.ReadFile(string(result.LocalPath))))
		}
		lines = append(lines, strings.TrimSpace(name+" "+string(result.Outcome)+" "+detail))
	}
	for _, row := range whole(out).Results {
		add(row.Name, row.Result, row.Format == "binary")
		for _, member := range row.Members {
			add(member.MemberPath, member.Result, true)
		}
	}
	return strings.Join(lines, "; ")
}

func (f fixture) want(out filetools.DownloadOutput, exitCode int, want string) {
	f.Helper()
	if got := outline(out); got != want || out.ExitCode(false) != exitCode {
		f.Errorf("got exit %d and\n%s\nwant exit %d and\n%s", out.ExitCode(false), got, exitCode, want)
	}
}
