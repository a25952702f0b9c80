package collect

import (
	"context"
	"iter"
	"sync"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

const phaseRoot = "azdo_root"

// walker implements providers.Walker.
type walker struct {
	providers.Walk
	options *Options
	ref     azdo.BuildRef
	// build is nil if its record could not be read.
	build *azdo.Build
	// testRuns and listedLogs each belong to the task that fetches them, until that has ended.
	testRuns   []*testRun
	listedLogs []azdo.LogInfo
	// failedItems are the Helix work items whose files were listed.
	failedItems []providers.Resource
	itemsMu     sync.Mutex
}

func newWalker(walk providers.Walk) providers.Walker {
	return &walker{Walk: walk, options: OptionsOf(&walk.Wants), ref: azdo.BuildOf(walk.Run.Record.Resource)}
}

func (w *walker) reader(source providers.Source) azdo.Reader {
	return azdo.Reader{Source: source, BuildRef: w.ref, KeepTimelines: true}
}

func (w *walker) ReadRecord(ctx context.Context, source providers.Source) (providers.Record, error) {
	b, err := w.reader(source).Build(ctx)
	if err != nil {
		return providers.Record{}, err
	}
	w.build = &b
	return providers.Record{
		Epoch: b.Epoch(), PipelineID: b.Definition.ID, Pipeline: b.Definition.Name, Status: b.Status, Result: b.Result,
		Branch: b.SourceBranch, Commit: b.SourceVersion,
	}, nil
}

func (w *walker) FetchEvidence(ctx context.Context) {
	ids := w.ref.IDs()
	w.Go(string(azdo.ClassLogList.Of(ids).Key()), func() { w.collectLogList(ctx) })
	w.Go("", func() { w.collectTimeline(ctx) })
	w.Go("", func() { w.collectChanges(ctx) })
	w.Go("", func() { w.collectTests(ctx) })
	w.SkipScope("log-scope", w.LogScope, providers.Step{ID: "azdo.logs", Phase: "azdo_logs", Ref: azdo.ClassLog.Of(ids)})
	w.SkipScope("test-scope", w.TestScope, providers.Step{ID: "azdo.tests", Phase: phaseTestRuns, Ref: azdo.ClassTestRuns.Of(ids)})
	w.SkipScope("helix-scope", w.options.HelixScope, helixExclusion(ids))
	w.Wait()
	w.collectListedLogs(ctx)
	w.Wait()
}

func (w *walker) collectChanges(ctx context.Context) {
	s := providers.Step{ID: "azdo.changes", Phase: phaseRoot, MayBeAbsent: true, Ref: azdo.ClassChanges.Of(w.ref.IDs()), Settled: true}
	changes := func(s providers.Source) iter.Seq2[azdo.Change, error] { return w.reader(s).Changes(ctx) }
	providers.FetchRows(ctx, w, s, changes, func(azdo.Change) {})
}
