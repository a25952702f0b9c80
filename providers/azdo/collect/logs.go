package collect

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
)

// maxScannedLineBytes is far more than any line that names a work item.
const maxScannedLineBytes = 64 << 10

// scans bounds the logs that are being read at once, which costs only processor time and memory.
var scans = make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))

func (w *walker) collectLogList(ctx context.Context) {
	s := providers.Step{ID: "azdo.logs-list", Phase: phaseRoot, Ref: azdo.ClassLogList.Of(w.ref.IDs())}
	w.listedLogs, _ = providers.FetchList(ctx, w, s, func(s providers.Source) ([]azdo.LogInfo, error) { return w.reader(s).Logs(ctx) })
}

// collectListedLogs takes the logs that no record claimed. It runs after the timelines, whose records know more.
func (w *walker) collectListedLogs(ctx context.Context) {
	if w.LogScope == providers.ScopeAll {
		for _, log := range w.listedLogs {
			s := w.logStep(log.ID)
			w.Go(s.ID, func() { providers.FetchWhole(ctx, w, s) })
		}
	}
}

func (w *walker) logStep(logID int64) providers.Step {
	return providers.Step{ID: fmt.Sprintf("azdo.log:%d:%d", w.ref.ID, logID), Phase: "azdo.logs", Ref: w.ref.LogRef(logID)}
}

// collectLogOf does not require the log of a running record, which the service may not have yet. It reads the log of
// one in trouble for Helix failures, since a timeline keeps only ten errors of each record.
func (w *walker) collectLogOf(ctx context.Context, record azdo.Record) {
	if record.LogID() <= 0 || w.LogScope == providers.ScopeNone {
		return
	}
	s := w.logStep(record.Log.ID)
	s.Optional, s.Settled = !hasEnded(record), hasEnded(record)
	w.Go(s.ID, func() {
		fetch := w.Begin(s)
		err := fetch.Take(ctx, s.Ref.Key())
		// A short log is held along with its error, and its lines lead on like any others.
		if w.options.HelixScope != providers.ScopeNone && azdo.PresetFailed.Matches(record) {
			mentions, unread := w.mentionsIn(ctx, s.Ref.Key())
			w.followLog(ctx, record, mentions)
			err = cmp.Or(err, unread)
		}
		fetch.End(ctx, err)
	})
}

// followLog goes on to the failed work items. A task that timed out or was cancelled names only the jobs that it was
// waiting for, whose lists then show what became of them.
func (w *walker) followLog(ctx context.Context, record azdo.Record, mentions []helix.Mention) {
	w.followMentions(ctx, mentions)
	if !record.Is("Task") || !record.HasResult("failed") && !record.HasResult("canceled") ||
		slices.ContainsFunc(mentions, func(mention helix.Mention) bool { return mention.Failed }) {
		return
	}
	for _, mention := range mentions {
		w.Go("", func() {
			w.collectHelixJobDetails(ctx, mention.JobID)
			w.collectWorkItemList(ctx, mention.JobID)
		})
	}
}

func (w *walker) mentionsIn(ctx context.Context, key providers.Key) (mentions []helix.Mention, err error) {
	scans <- struct{}{}
	defer func() { <-scans }()
	// A log that has arrived is kept even if the collection is stopping.
	body, err := w.Held.Open(context.WithoutCancel(ctx), key)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	seen := map[helix.Mention]bool{}
	for line, err := range logtext.Redraws(providers.NewReader(body), maxScannedLineBytes) {
		if err != nil || ctx.Err() != nil {
			return mentions, err
		}
		for _, mention := range helix.Mentions(string(line)) {
			if !seen[mention] {
				seen[mention], mentions = true, append(mentions, mention)
			}
		}
	}
	return mentions, nil
}
