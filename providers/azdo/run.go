package azdo

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hlx/hlx/providers"
)

// runReader implements providers.RunReader.
type runReader struct {
	reader  Reader
	catalog providers.Catalog
	build   Build
	run     providers.Run
	// suspects and results are known once the jobs have been read with their causes, which sets explained.
	explained bool
	suspects  []suspect
	results   []providers.Suite
}

func (p provider) Open(ctx context.Context, in providers.Evidence, key providers.Key) (providers.RunReader, error) {
	ref, err := ClassBuild.Parse(key)
	if err != nil {
		return nil, err
	}
	r := &runReader{reader: Reader{Source: in.Source, BuildRef: BuildOf(ref.Resource), KeepTimelines: true}, catalog: in.Catalog}
	if r.build, err = r.reader.Build(ctx); err != nil {
		return nil, err
	}
	r.run = p.describe(r.reader.BuildRef, r.build)
	return r, nil
}

func (r *runReader) Run() providers.Run { return r.run }

func (s Site) describe(ref BuildRef, b Build) providers.Run {
	// A project can be asked for by its id or in any case, and is still one project.
	named := ref
	named.Org, named.Name = strings.ToLower(named.Org), cmp.Or(b.Project.Name, named.Name)
	id := func(kind string, number int64) providers.Key {
		return providers.NewKey(Provider, named.Org, strings.ToLower(cmp.Or(b.Project.ID, named.Name)), kind, fmt.Sprint(number))
	}
	run := providers.Run{
		Key: ClassBuild.Of(ref.IDs()).Key(), ID: id("builds", ref.ID), PipelineID: id("definitions", b.Definition.ID),
		Number: b.BuildNumber, Pipeline: b.Definition.Name, URL: s.WebURL(named),
		Branch: b.SourceBranch, TargetBranch: b.TargetBranch(), Commit: b.SourceVersion, DefaultBranch: b.Repository.DefaultBranch,
		Queued: cmp.Or(b.QueueTime, b.StartTime), Epoch: b.Epoch(), State: stateOf(b.Status, "", b.StartTime, providers.Time{}),
	}
	if b.Finished() {
		run.State = stateOf(b.Status, b.Result, b.StartTime, b.FinishTime)
	}
	run.More = providers.NewCall("azdo_timeline", "buildIdOrUrl", run.URL)
	return run
}

// stateOf puts a build's or a record's state in the words that all providers share.
func stateOf(progress, result string, started, finished providers.Time) providers.State {
	state := providers.State{Word: cmp.Or(result, progress), Started: started, Finished: finished}
	switch strings.ToLower(state.Word) {
	case "succeeded":
		state.Outcome = providers.Passed
	case "succeededwithissues", "partiallysucceeded":
		state.Outcome = providers.Warned
	case "failed":
		state.Outcome = providers.Failed
	case "skipped", "completed":
		state.Outcome = providers.Skipped
	case "inprogress", "cancelling":
		state.Outcome = providers.Running
	default:
		// A result that is none of those is canceled or abandoned.
		if state.Outcome = providers.Pending; result != "" {
			state.Outcome = providers.Cancelled
		}
	}
	return state
}

// call is a call of a tool on this build.
func (r *runReader) call(tool string, pairs ...any) *providers.Call {
	return providers.NewCall(tool, append(pairs, "buildIdOrUrl", r.run.URL)...)
}
