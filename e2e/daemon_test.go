//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/snapshot"
)

const daemonJob = `{name: %[1]s, schedule: "@every %[2]s", export: %[1]s, query: {last: 24h}, retention: {count: 2},
    policy: {retryInitialDelay: 1ms, retryMaxDelay: 2ms, allowLarge: true}}`

func daemonBuild(id int64, running bool) *simci.Build {
	return simci.Generate(simci.Spec{
		Seed: uint64(id), ID: id, QueueTime: time.Now().Add(time.Duration(id-1000) * time.Minute), Running: running,
		Jobs: 2, LogLines: 10, TestResults: 10, WorkItems: 2,
	})
}

// daemonConfigure writes hlx.yaml with jobs that each export to a folder of their name.
func daemonConfigure(m hlxtest.Machine, every string, names ...string) {
	config := "logFormat: json\njobs:\n"
	for _, name := range names {
		config += "  - " + fmt.Sprintf(daemonJob, name, every) + "\n"
	}
	daemonWrite(m, config)
}

func daemonWrite(m hlxtest.Machine, config string) {
	m.T.Helper()
	if err := os.WriteFile(m.Path("hlx.yaml"), []byte(config), 0o666); err != nil {
		m.T.Fatal(err)
	}
}

type daemonLine struct {
	Msg, Job, Outcome, Version, Address, Error string
	Builds, Copied                             int
	Resumed                                    bool
}

// daemonProcess is a running daemon and its log.
type daemonProcess struct {
	t       testing.TB
	command *exec.Cmd
	log     *json.Decoder
}

func daemonStart(m hlxtest.Machine, args ...string) daemonProcess {
	m.T.Helper()
	command := m.Command(append([]string{"daemon"}, args...)...)
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		m.T.Fatal(err)
	}
	watchdog := time.AfterFunc(3*time.Minute, func() { _ = command.Process.Kill() })
	m.T.Cleanup(func() {
		watchdog.Stop()
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return daemonProcess{m.T, command, json.NewDecoder(stderr)}
}

// await reads the log up to the next line whose message starts with msg.
func (d daemonProcess) await(msg string) daemonLine {
	d.t.Helper()
	for {
		var line daemonLine
		if err := d.log.Decode(&line); err != nil {
			rest, _ := io.ReadAll(d.log.Buffered())
			d.t.Fatalf("waiting for %q: %v\n%s", msg, err, rest)
		}
		if strings.HasPrefix(line.Msg, msg) {
			return line
		}
	}
}

func (d daemonProcess) signal(signal syscall.Signal) {
	d.t.Helper()
	if err := d.command.Process.Signal(signal); err != nil {
		d.t.Fatal(err)
	}
}

func (d daemonProcess) terminate() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	d.await("daemon stopped")
	if err := d.command.Wait(); err != nil {
		d.t.Fatal(err)
	}
}

// daemonTicks holds each run at its list of builds until the test lets it go, so that changes fall between runs.
type daemonTicks struct {
	daemonProcess
	arrived, proceed chan struct{}
}

func daemonHoldTicks(t *testing.T, sim *simci.Server, m hlxtest.Machine, args ...string) daemonTicks {
	ticks := daemonTicks{arrived: make(chan struct{}), proceed: make(chan struct{})}
	sim.OnRequest(func(r simci.Request) {
		if strings.HasSuffix(r.Path, "/build/builds") {
			select {
			case ticks.arrived <- struct{}{}:
				select {
				case <-ticks.proceed:
				case <-t.Context().Done():
				}
			case <-t.Context().Done():
			}
		}
	})
	ticks.daemonProcess = daemonStart(m, args...)
	return ticks
}

func (d daemonTicks) next(change func()) daemonLine {
	d.t.Helper()
	d.await("run started")
	<-d.arrived
	change()
	d.proceed <- struct{}{}
	return d.await("run finished")
}

func daemonVersions(m hlxtest.Machine, job string) []string {
	paths, _ := filepath.Glob(m.Path(job, "2*"))
	return paths
}

func daemonLatestID(m hlxtest.Machine, job string) string {
	m.T.Helper()
	report, err := snapshot.Validate(m.T.Context(), m.Path(job, "latest"), snapshot.Options{})
	if err != nil || !report.Valid {
		m.T.Fatalf("latest is not valid: %v %v", err, report.Errors)
	}
	return report.ID
}

// daemonFreshID is the id of an unbroken collection, by a machine with no history.
func daemonFreshID(t testing.TB, sim *simci.Server) string {
	fresh := hlxtest.NewMachine(t, sim.Env()...)
	daemonConfigure(fresh, "1h", "fresh")
	fresh.Run("daemon", "--once").Exits(0)
	return daemonLatestID(fresh, "fresh")
}

func TestDaemonFollowsBuildsThatStartFinishAndAreRetried(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false))
	daemonConfigure(m, "1s", "ci")
	ticks := daemonHoldTicks(t, sim, m)
	ticks.next(func() {})
	replay := hlxtest.Replaying(t, m.Path("ci", "latest"))
	session, first := replay.Connect(nil), daemonVersions(m, "ci")[0]

	ids := []string{daemonLatestID(m, "ci")}
	for _, step := range []struct {
		name, build, state string
		change             func()
	}{
		{"a build starts", "2", "inProgress <nil>", func() { sim.Add(daemonBuild(2, true)) }},
		{"it finishes", "2", "completed failed", func() { sim.Finish(2, simci.Failed) }},
		{"the first is retried", "1", "inProgress <nil>", func() { sim.StartRetry(1) }},
		{"the retry passes", "1", "completed succeeded", func() { sim.Finish(1, simci.Succeeded) }},
	} {
		run := ticks.next(step.change)
		build := replay.Run("call", "azdo_build", "--arg", "buildId="+step.build).Exits(0).JSON()
		id, state := daemonLatestID(m, "ci"), build.Text("Status")+" "+build.Text("Result")
		if run.Outcome != "complete" || run.Builds != 2 || run.Copied != 1 || state != step.state || slices.Contains(ids, id) || !strings.HasSuffix(run.Version, id[:12]) {
			t.Fatalf("%s: the run gave %+v, and replay %s", step.name, run, state)
		}
		ids = append(ids, id)
	}
	// The session that began on the first version still answers from it.
	session.JSON("azdo_build", hlxtest.Args{"buildId": "1"}).Has(hlxtest.Want{"Result": "failed"})
	if versions := daemonVersions(m, "ci"); len(versions) != 3 || versions[0] != first {
		t.Errorf("retention left %v", versions)
	}
	ticks.terminate()
	sim.OnRequest(nil)
	if ids[len(ids)-1] != daemonFreshID(t, sim) {
		t.Error("the last version differs from a fresh collection")
	}
}

func TestDaemonQuietTickFetchesNoMember(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false), daemonBuild(2, false))
	daemonConfigure(m, "1s", "ci")
	ticks := daemonHoldTicks(t, sim, m)
	ticks.next(func() {})
	for _, emptied := range []bool{false, true} {
		if emptied {
			ticks.terminate()
			if err := os.RemoveAll(m.CacheDir); err != nil {
				t.Fatal(err)
			}
			ticks = daemonHoldTicks(t, sim, m)
		}
		run := ticks.next(sim.ResetRequests)
		asked := slices.DeleteFunc(sim.Requests(), func(r simci.Request) bool { return strings.HasSuffix(r.Path, "/build/builds") })
		if run.Outcome != "complete" || run.Version != "" || run.Copied != 2 || len(asked) > 0 || len(daemonVersions(m, "ci")) != 1 {
			t.Errorf("with the cache emptied %v: %+v, after the requests %v", emptied, run, asked)
		}
	}
}

func TestDaemonResumesItsFrozenSet(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		sim, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false))
		want := daemonFreshID(t, sim)
		daemonConfigure(m, "1h", "ci")
		// The console is reached last, and stalls until the daemon has gone.
		stalled := make(chan struct{}, 10)
		sim.Inject(simci.Fault{Match: "/console", Kind: simci.FaultStallHeaders})
		sim.OnRequest(func(r simci.Request) {
			if strings.Contains(r.Path, "/console") {
				stalled <- struct{}{}
			}
		})
		d := daemonStart(m)
		if <-stalled; signal == syscall.SIGTERM {
			d.terminate()
		} else {
			d.signal(signal)
			_ = d.command.Wait()
		}
		m.Run("daemon", "status", "--json").JSON().Has(hlxtest.Want{"jobs.0.unfinished": true, "jobs.0.consecutiveFailures": 0, "jobs.0.versions": 0})

		sim.ClearFaults()
		sim.Add(daemonBuild(2, false))
		sim.ResetRequests()
		d = daemonStart(m)
		if began, run := d.await("run started"), d.await("run finished"); !began.Resumed || run.Builds != 1 || daemonLatestID(m, "ci") != want {
			t.Errorf("after %v: %+v", signal, run)
		}
		if slices.ContainsFunc(sim.Requests(), func(r simci.Request) bool { return strings.Contains(r.Path, "/timeline") }) {
			t.Errorf("after %v the timeline was fetched again", signal)
		}
		d.terminate()
	}
}

func TestDaemonSurvivesKillsAtAnyMoment(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false))
	daemonConfigure(m, "1h", "ci")
	m.Run("daemon", "--once").Exits(0)
	rounds, random := int64(9), rand.New(rand.NewPCG(4, 4))
	if testing.Short() {
		rounds = 3
	}
	for round := range rounds {
		sim.Add(daemonBuild(round+2, false))
		want := daemonFreshID(t, sim)
		d := daemonStart(m, "--once")
		d.await("run started")
		// The rounds aim in turn at the fetching, at the export, and at the moment when the version appears.
		var awaited string
		switch round % 3 {
		case 0:
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
		case 1:
			awaited = ".hlx-export-*/snapshot"
		case 2:
			awaited = "2*-" + want[:12]
		}
		for deadline := time.Now().Add(2 * time.Second); awaited != "" && time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
			if found, _ := filepath.Glob(m.Path("ci", awaited)); len(found) > 0 {
				break
			}
		}
		_ = d.command.Process.Kill()
		_ = d.command.Wait()
		daemonLatestID(m, "ci")

		m.Run("daemon", "--once").Exits(0)
		versions := daemonVersions(m, "ci")
		entries, _ := os.ReadDir(m.Path("ci"))
		if daemonLatestID(m, "ci") != want || len(versions) != 2 || strings.Count(strings.Join(versions, " "), want[:12]) != 1 || len(entries) != 4 {
			t.Fatalf("round %d left another id, or these files: %v", round, entries)
		}
	}
}

func TestDaemonReloadsAndServes(t *testing.T) {
	t.Parallel()
	_, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false))
	daemonConfigure(m, "1h", "ci")
	d := daemonStart(m, "--listen", "127.0.0.1:0")
	address := d.await("listening").Address
	get := func(path string, status int, parts ...string) string {
		t.Helper()
		answer, err := http.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		defer answer.Body.Close()
		body, _ := io.ReadAll(answer.Body)
		if answer.StatusCode != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(string(body), part) }) {
			t.Errorf("%s gave %d, want %d and %q:\n%s", path, answer.StatusCode, status, parts, body)
		}
		return string(body)
	}
	d.await("run finished")
	get("/healthz", 200, `"ok":true`, `"lastComplete":"2`, `"consecutiveFailures":0`)
	get("/metrics", 200, `hlx_daemon_runs_total{job_name="ci",outcome="complete"} 1`, `hlx_daemon_versions{job_name="ci"} 1`, `hlx_daemon_stale{job_name="ci"} 0`)
	m.Run("daemon").Exits(1).Says("another daemon")
	m.Run("daemon", "--once").Exits(1).Says("another daemon")

	daemonWrite(m, "jobz: []")
	d.signal(syscall.SIGHUP)
	if line := d.await("reload failed"); !strings.Contains(line.Error, "Did you mean: jobs?") {
		t.Errorf("got %+v", line)
	}
	get("/healthz", 200, `"name":"ci"`)

	daemonWrite(m, `jobs: [{name: lost, schedule: "@daily", export: lost, query: {project: nowhere}}]`)
	d.signal(syscall.SIGHUP)
	if run := d.await("run finished"); run.Job != "lost" || run.Outcome != "unavailable" {
		t.Errorf("got %+v", run)
	}
	get("/healthz", 503, `"ok":false`, `"consecutiveFailures":1`)
	if strings.Contains(get("/metrics", 200, `hlx_daemon_consecutive_failures{job_name="lost"} 1`), `"ci"`) {
		t.Error("a job that was removed still has metrics")
	}
	d.terminate()
}

func TestDaemonOnceAndStatus(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false))
	daemonConfigure(m, "1h", "ci")
	m.Run("daemon", "--check").Exits(0).Says("ci: @every 1h (UTC)", "Next runs: 2", "at most 2 versions")
	m.Run("daemon", "status").Exits(1).Says("ci: STALE", "never")
	if _, err := os.Stat(m.Path("ci")); err == nil || len(sim.Requests()) > 0 {
		t.Error("--check or status wrote or fetched something")
	}

	sim.Inject(simci.Fault{Match: "/changes"})
	m.Run("daemon", "--once").Exits(2).Says(`"outcome":"incomplete"`)
	m.Run("daemon", "status", "--json").Exits(0).JSON().Has(hlxtest.Want{"ok": true, "jobs.0.lastComplete": nil, "jobs.0.lastRun.gaps": 1})
	sim.ClearFaults()
	m.Run("daemon", "--once").Exits(0)
	m.Run("snapshot", "validate", "ci").Exits(0)

	sim.Inject(simci.Fault{Status: 503})
	m.Run("daemon", "--once").Exits(1)
	m.Run("daemon", "--once").Exits(1)
	m.Run("daemon", "status").Exits(0).Says("ci: ok", "Consecutive failures: 2", "the previous snapshot stands")
	daemonWrite(m, `jobs: [{name: ci, schedule: "@daily", export: ci, query: {}, staleAfter: 1ms}]`)
	if err := os.Rename(m.Path("hlx.yaml"), m.Path("other.yaml")); err != nil {
		t.Fatal(err)
	}
	m.Run("daemon", "--config", "other.yaml", "status").Exits(1).Says("STALE")
	m.Run("daemon", "status", "--config", "other.yaml", "--json").Exits(1).JSON().Has(hlxtest.Want{"jobs.0.stale": true, "jobs.0.versions": 2})
}

func TestDaemonRefusesMisuse(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{})
	m.Run("daemon").Exits(1).Says("read the config", "hlx.yaml")
	daemonConfigure(m, "1h", "ci")
	m.Run("daemon", "stats").Exits(1).Says("Did you mean: status?")
	m.Run("daemon", "--listen", "nowhere").Exits(1).Says("--listen", "not an address")
	m.Run("daemon", "--listen", strings.TrimPrefix(sim.HelixURL, "http://")).Exits(1).Says("another address")
	m.With("HLX_EVAL_SNAPSHOT=x").Run("daemon", "--once").Exits(1).Says("unset HLX_EVAL_SNAPSHOT")
	m.Run("daemon", "--once", "--cache-dir", "ci/.next").Exits(1)
	daemonWrite(m, `jobs: [{name: ci, schedule: "@daily", export: hlx.yaml, query: {}}]`)
	m.Run("daemon").Exits(1).Says("job ci: cannot use the export folder")
	if len(sim.Requests()) > 0 {
		t.Errorf("requests were made: %v", sim.Requests())
	}
}

func TestDaemonPolicyHasEveryFlagOfCollect(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	notPolicy := strings.Fields("query query-json export manifest cache-dir resume timeout json json-manifest schema help")
	var keys []string
	for _, flag := range regexp.MustCompile(`(?m)^ +--([a-z-]+)`).FindAllStringSubmatch(m.Run("collect", "azdo-builds", "--help").Exits(0).Stdout, -1) {
		if !slices.Contains(notPolicy, flag[1]) {
			keys = append(keys, flag[1]+": null")
		}
	}
	daemonWrite(m, `jobs: [{name: ci, schedule: "@daily", export: ci, query: {}, policy: {`+strings.Join(keys, ", ")+`}}]`)
	if m.Run("daemon", "--check").Exits(0); len(keys) < 30 {
		t.Errorf("found only %v", keys)
	}
}
