package providertest

import (
	"encoding/json"
	"testing"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// reading is what a provider says of a run.
type reading struct {
	Run  providers.Run
	Jobs []providers.Job
	Gaps providers.Gaps
}

func read(t *testing.T, env *tools.Env, key providers.Key, detail providers.Detail) (r reading) {
	t.Helper()
	reader := must(env.OpenRun(t.Context(), key))(t)
	r.Run = reader.Run()
	r.Jobs = must(reader.Jobs(t.Context(), detail, &r.Gaps))(t)
	return r
}

// flatten puts each job's steps after it.
func flatten(jobs []providers.Job) (all []providers.Job) {
	for _, job := range jobs {
		steps := flatten(job.Steps)
		job.Steps = nil
		all = append(append(all, job), steps...)
	}
	return all
}

// rows spells a reading for comparison. A log is known by its key, since a function cannot be compared.
func (r reading) rows(t *testing.T) []string {
	type row struct {
		providers.Job
		Log providers.Key
	}
	rows := []string{asJSON(t, r.Run), asJSON(t, r.Gaps)}
	for _, job := range flatten(r.Jobs) {
		spelled := row{Job: job}
		if job.Log != nil {
			spelled.Log = job.Log.Key
		}
		rows = append(rows, asJSON(t, spelled))
	}
	return rows
}

func asJSON(t *testing.T, value any) string { return string(must(json.Marshal(value))(t)) }

func (s subject) liveAndReplayedAreEqual(t *testing.T) {
	for _, detail := range []providers.Detail{providers.Outline, providers.Causes} {
		live, replayed := read(t, s.live, s.key, detail).rows(t), read(t, s.replayed, s.key, detail).rows(t)
		if len(live) != len(replayed) {
			t.Fatalf("at detail %d there are %d rows live, and %d replayed", detail, len(live), len(replayed))
		}
		for i := range live {
			if live[i] != replayed[i] {
				t.Errorf("at detail %d:\n    live %s\nreplayed %s", detail, live[i], replayed[i])
			}
		}
	}
}

func (s subject) jobsAreWellFormed(t *testing.T) {
	jobs, ids := flatten(read(t, s.replayed, s.key, providers.Causes).Jobs), map[string]bool{}
	for _, job := range jobs {
		if job.ID == "" || ids[job.ID] || job.Kind == "" || job.Outcome == "" {
			t.Errorf("a job needs an id of its own, a kind and an outcome: %+v", job)
		}
		ids[job.ID] = true
	}
	for _, job := range jobs {
		if job.Parent != "" && !ids[job.Parent] {
			t.Errorf("the parent of %s is not listed: %s", job.ID, job.Parent)
		}
	}
	if len(jobs) == 0 {
		t.Error("the run has no jobs")
	}
}

// urlLeadsBack is what the dashboard's links and history's rows rely on.
func (s subject) urlLeadsBack(t *testing.T) {
	run := read(t, s.replayed, s.key, providers.Outline).Run
	if located := must(s.replayed.Locate(t.Context(), run.Address(), ""))(t); located.Key != s.key || run.Key != s.key {
		t.Errorf("%s has the key %s, and its URL %q leads to %s", s.key, run.Key, run.URL, located.Key)
	}
}

func (s subject) retryChangesEpoch(t *testing.T) {
	current := func() providers.Run {
		env := connect(t, s.Machine)
		return read(t, env, must(env.Locate(t.Context(), s.Run, ""))(t).Key, providers.Outline).Run
	}
	before := read(t, s.replayed, s.key, providers.Outline).Run
	if again := current(); before.Epoch == "" || again.Epoch != before.Epoch {
		t.Errorf("with no retry the epoch went from %q to %q", before.Epoch, again.Epoch)
	}
	s.Retry()
	if after := current(); after.Epoch == "" || after.Epoch == before.Epoch {
		t.Errorf("with a retry the epoch went from %q to %q", before.Epoch, after.Epoch)
	}
}
