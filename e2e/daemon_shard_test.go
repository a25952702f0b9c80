//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testcluster"
	"github.com/hlx/hlx/internal/testkit/testenv"
)

// Of three shards, "web" is in the first, "a" and "b" are in the second, and "c" is in the third.

func TestDaemonShardRunsAndShowsOnlyItsJobs(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false))
	daemonConfigure(m, "1h", "a", "c", "b")
	m.Run("daemon", "--shard", "3/3").Exits(1).Says("--shard", "count from 0")
	m.Run("daemon", "--once", "--shard", "").Exits(1).Says("--shard", "not I/N")
	m.Run("daemon", "status", "--shard", "/3").Exits(1).Says("--shard", "not I/N")
	m.Run("daemon", "--once", "--shard", "0/3").Exits(0).Says("no job falls to this shard")
	m.Run("daemon", "--check", "--shard", "0/3").Exits(0).Says("Shard 0/3 has 0 jobs.")
	m.Run("daemon", "status", "--shard", "0/3").Exits(0).Says("Shard 0/3 has 0 jobs.")
	if len(sim.Requests()) > 0 {
		t.Errorf("requests were made: %v", sim.Requests())
	}

	if plan := m.Run("daemon", "--check", "--shard", "1/3").Exits(0).Says("Shard 1/3 has 2 jobs.", "a: @", "b: @"); strings.Contains(plan.Stdout, "c: @") {
		t.Errorf("the plan has another shard's job:\n%s", plan.Stdout)
	}
	m.Run("daemon", "--once", "--shard", "1/3").Exits(0).Says(`"shard":"1/3"`)
	m.Run("daemon", "--shard", "1/3", "status", "--json").Exits(0).JSON().Has(hlxtest.Want{"jobs.0.name": "a", "jobs.1.name": "b", "jobs.2": nil})
	m.Run("daemon", "status", "--shard", "2/3").Exits(1).Says("c: STALE")
	m.Run("daemon", "--once", "--shard", "2/3").Exits(0)
	m.Run("daemon", "status").Exits(0).Says("a: ok", "b: ok", "c: ok")

	// Every shard refuses a config that is wrong for any.
	daemonWrite(m, `jobs: [{name: a, schedule: "@daily", export: same, query: {}}, {name: c, schedule: "@daily", export: same, query: {}}]`)
	m.Run("daemon", "--once", "--shard", "1/3").Exits(1).Says("each needs its own")
}

func TestDaemonShardHoldsAcrossAReload(t *testing.T) {
	t.Parallel()
	_, m := hlxtest.Simulate(t, simci.Options{}, daemonBuild(1, false))
	daemonConfigure(m, "1h", "a")
	d := daemonStart(m, "--shard", "0/3")
	d.await("daemon started")
	daemonConfigure(m, "1h", "c", "web", "a")
	d.signal(syscall.SIGHUP)
	if run := d.await("run finished"); run.Job != "web" {
		t.Errorf("got %+v", run)
	}
	// The other shards' folders are neither filled nor locked.
	m.Run("daemon", "status").Exits(1).Says("a: STALE", "c: STALE")
	m.Run("daemon", "--once", "--shard", "1/3").Exits(0)
	d.terminate()
}

// indexedJob is what the API server holds of a Job.
type indexedJob struct {
	Spec struct {
		CompletionMode           string
		Completions, Parallelism int
		BackoffLimitPerIndex     *int
		Template                 struct {
			Spec struct{ Containers []jobContainer }
		}
	}
}

type jobContainer struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	}
}

// expand does as a kubelet does for the pod of an index, and then puts the pod's paths under root.
func (c jobContainer) expand(index int, root string) (env, args []string) {
	var known []string
	for _, variable := range c.Env {
		value := strings.NewReplacer(known...).Replace(variable.Value)
		if variable.ValueFrom.FieldRef.FieldPath == "metadata.annotations['batch.kubernetes.io/job-completion-index']" {
			value = fmt.Sprint(index)
		}
		known = append(known, "$("+variable.Name+")", value)
		env = append(env, variable.Name+"="+underRoot(root, value))
	}
	for _, arg := range c.Args {
		args = append(args, strings.Replace(strings.NewReplacer(known...).Replace(arg), "/etc/hlx/", "", 1))
	}
	return env, args
}

func underRoot(root, text string) string { return strings.ReplaceAll(text, "/var/lib/hlx", root) }

// TestIndexedJobCollectsEachJobOnce gives deploy's objects to a real API server, and runs the pods that it would start.
func TestIndexedJobCollectsEachJobOnce(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t)
	c.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: ci, labels: {pod-security.kubernetes.io/warn: restricted}}}")
	kubectl := func(args ...string) string {
		return c.Kubectl(append(args, "--namespace=ci", "--warnings-as-errors")...)
	}
	for _, name := range []string{"cronjob.yaml", "indexed-job.yaml"} {
		kubectl("apply", "--validate=strict", "--filename="+filepath.Join(testenv.Root(), "deploy", name))
	}
	var job indexedJob
	if err := json.Unmarshal([]byte(kubectl("create", "job", "hlx-now", "--from=cronjob/hlx-shards", "--output=json")), &job); err != nil {
		t.Fatal(err)
	}
	spec := job.Spec
	if spec.CompletionMode != "Indexed" || spec.Parallelism != spec.Completions || spec.BackoffLimitPerIndex == nil {
		t.Fatalf("the Job is %+v", spec)
	}

	sim, m := hlxtest.Simulate(t, simci.Options{})
	pipelines := deployValues(t, "indexed-job.yaml", `definitionName: ([\w-]+)`)
	for i, name := range pipelines {
		build := daemonBuild(int64(i+1), false)
		build.Definition = simci.Definition{ID: int64(i + 1), Name: name}
		sim.Add(build)
	}
	root := t.TempDir()
	daemonWrite(m, underRoot(root, kubectl("get", "configmap", "hlx-shards", `--output=jsonpath={.data.hlx\.yaml}`)))
	runs := 0
	for index := range spec.Completions {
		env, args := spec.Template.Spec.Containers[0].expand(index, root)
		runs += strings.Count(m.With(env...).Run(args...).Exits(0).Stderr, `"msg":"run finished"`)
		for _, own := range []string{"cache/hlx", ".local/share/hlx/history"} {
			if _, err := os.Stat(filepath.Join(root, fmt.Sprint("shard-", index), own)); err != nil {
				t.Error(err)
			}
		}
	}
	if m.Run("daemon", "status").Exits(0); runs != len(pipelines) {
		t.Errorf("%d jobs took %d runs", len(pipelines), runs)
	}
}
