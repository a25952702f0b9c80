package azdo

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/storage/recent"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

// serviceLogs is how many logs the service itself writes for a build, before any job starts.
const serviceLogs = 2

func (provider) Audits(frozen bool) []providers.Audit {
	lists := &logLists{frozen, recent.New[string, logLengths](maxKeptLogLengths)}
	return append(helix.Audits(),
		providers.Audit{Class: ClassLog, Check: lists.checkLog, IsKnownWhole: lists.isKnownWhole},
		providers.Audit{Class: ClassLogList},
		providers.Audit{Class: ClassTimeline, Check: checkTimeline},
		providers.Audit{Class: ClassEarlierTimeline, Check: checkTimeline},
	)
}

func readerOf(source providers.Source, ref providers.Ref) Reader {
	return Reader{Source: source, BuildRef: BuildOf(ref.Resource)}
}

func (l *logLists) checkLog(ctx context.Context, source providers.Source, ref providers.Ref, log providers.Body) *providers.Error {
	build, entry := readerOf(source, ref), log.Entry()
	counts, err := build.logLengths(ctx)
	if err != nil {
		return nil //nolint:nilerr // a list that cannot be read contradicts nothing
	}
	if l.isFrozen {
		logs, _ := path.Split(string(entry.Key))
		l.frozen.Keep(logs, counts, counts.weight())
	}
	listed, isListed := counts[ref.LogID]
	switch {
	case !isListed && entry.Size == 0 && stepRanToItsEnd(ctx, build, ref.LogID):
		// The service answers for a log that it has deleted as for one that is empty.
		return ref.Incompletef("its step ran, but Azure DevOps does not list the log and sent no lines")
	case mayHaveLines(log, listed):
		return nil
	case !entry.Final && !stepHasEnded(ctx, build, ref.LogID):
		// The list may be newer than a log that is still growing.
		return nil
	}
	return ref.Incompletef("Azure DevOps lists %d lines and sent %d", listed, entry.Lines)
}

// mayHaveLines allows for every way to count. The agent counts line feeds, but the service may also end a line at a
// lone carriage return, and may count the nothing after the last line end as one more line.
func mayHaveLines(log providers.Body, count int64) bool {
	if entry := log.Entry(); entry.Lines >= count || entry.Size == 0 {
		return entry.Lines >= count
	}
	ends, err := LineEndsOf(log)
	if err != nil {
		// Whoever reads the log meets the same damage, and reports it as that.
		return true
	}
	return ends.Feeds+ends.LoneReturns+1 >= count
}

// LineEnds counts the bytes at which the service may end a line of a log.
type LineEnds struct {
	// LoneReturns are the carriage returns that no line feed follows.
	Feeds, LoneReturns int64
	Last               byte
}

// LineEndsOf reads a whole log.
func LineEndsOf(log providers.Body) (ends LineEnds, err error) {
	_, err = io.Copy(&ends, providers.NewReader(log))
	return ends, err
}

func (e *LineEnds) Write(text []byte) (int, error) {
	if len(text) == 0 {
		return 0, nil
	}
	if e.Last == '\r' && text[0] == '\n' {
		e.LoneReturns--
	}
	e.Feeds += int64(bytes.Count(text, []byte("\n")))
	e.LoneReturns += int64(bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n")))
	e.Last = text[len(text)-1]
	return len(text), nil
}

func stepHasEnded(ctx context.Context, build Reader, logID int64) bool {
	record, _ := build.RecordOfLog(ctx, logID)
	return record != nil && !PresetIncomplete.Matches(*record)
}

func stepRanToItsEnd(ctx context.Context, build Reader, logID int64) bool {
	record, _ := build.RecordOfLog(ctx, logID)
	return record != nil && slices.ContainsFunc([]string{"succeeded", "succeededWithIssues", "failed"}, record.HasResult)
}

func checkTimeline(ctx context.Context, source providers.Source, ref providers.Ref, body providers.Body) *providers.Error {
	if !hasNoRecords(ref, body) {
		return nil
	}
	build := readerOf(source, ref)
	switch {
	case ref.Class == ClassTimeline && hasRun(ctx, build):
		return ref.Incompletef("the build ran, but Azure DevOps sent no records")
	case ref.Class == ClassEarlierTimeline && isEarlierAttempt(ctx, build, ref.TimelineID):
		return ref.Incompletef("it is an earlier attempt of the build, but Azure DevOps sent no records")
	}
	return nil
}

func hasNoRecords(ref providers.Ref, body providers.Body) bool {
	if size := body.Entry().Size; size == 0 || size > providers.MaxEmptyDocumentBytes {
		return size == 0
	}
	timeline, err := providers.DecodeBody[Timeline](body, ref)
	return err == nil && len(timeline.Records) == 0
}

// hasRun is false for a build that was rejected, or cancelled in the queue. Those can have a start time too.
func hasRun(ctx context.Context, reader Reader) bool {
	build, err := reader.Build(ctx)
	if err != nil || slices.ContainsFunc(build.ValidationResults, isRejection) {
		return false
	}
	tookTime := !build.StartTime.IsZero() && build.FinishTime.After(build.StartTime.Time)
	if build.Finished() && tookTime && !strings.EqualFold(build.Result, "canceled") {
		return true
	}
	logs, _ := reader.Logs(ctx)
	return len(logs) > serviceLogs
}

func isRejection(result ValidationResult) bool { return strings.EqualFold(result.Result, "error") }

func isEarlierAttempt(ctx context.Context, build Reader, timelineID string) bool {
	latest, _, _ := build.Timeline(ctx, "")
	return slices.ContainsFunc(latest.EarlierTimelineIDs(), func(id string) bool { return strings.EqualFold(id, timelineID) })
}

// maxKeptLogLengths is more than the logs of the builds that are read at one time.
const maxKeptLogLengths = 1 << 17

// keptLogLengths has decoded lists of logs by digest, since a build's thousands of logs are each compared with one list.
// As with keptTimelines, a reader still opens the body first.
var keptLogLengths = recent.New[string, logLengths](maxKeptLogLengths)

type logLists struct {
	isFrozen bool
	// frozen has lists that cannot change, by what the keys of their logs start with.
	frozen *recent.Cache[string, logLengths]
}

// logLengths has the listed lines of each log by its id, which are 0 where the list gives none.
type logLengths map[int64]int64

// weight counts a list's own memory as that of a few logs, and lets even the longest be kept.
func (l logLengths) weight() int64 { return min(int64(len(l))+16, maxKeptLogLengths) }

// isKnownWhole reports a log that has all the lines which a remembered list gives it.
func (l *logLists) isKnownWhole(log providers.Entry) bool {
	build, name := path.Split(string(log.Key))
	id, err := strconv.ParseInt(name, 10, 64)
	counts, _ := l.frozen.Peek(build)
	listed, known := counts[id]
	return err == nil && known && log.Lines >= listed
}

// logLengths returns a map that is shared. It is nil for a document that is no list.
func (r Reader) logLengths(ctx context.Context) (logLengths, error) {
	ref := ClassLogList.Of(r.IDs())
	body, err := r.Source.Open(ctx, ref.Key())
	if err != nil {
		return nil, err
	}
	defer body.Close()
	digest := body.Entry().Digest
	if counts, ok := keptLogLengths.Get(digest); ok {
		return counts, nil
	}
	list, err := providers.DecodeBody[struct {
		Value []struct{ ID, LineCount int64 }
	}](body, ref)
	if err != nil || list.Value == nil {
		return nil, err
	}
	counts := make(logLengths, len(list.Value))
	for _, log := range list.Value {
		counts[log.ID] = log.LineCount
	}
	if digest != "" {
		keptLogLengths.Keep(digest, counts, counts.weight())
	}
	return counts, nil
}
