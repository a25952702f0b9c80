package azdo

import (
	"cmp"
	"context"
	"path"
	"strconv"

	"github.com/hlx/hlx/internal/storage/recent"
	"github.com/hlx/hlx/providers"
)

// maxKeptLogLists is more than the builds that are read at one time.
const maxKeptLogLists = 64

// logLists keeps decoded lists of logs by digest, since a build's thousands of logs are each compared with one list.
type logLists struct {
	isFrozen bool

	kept *recent.Cache[string, logLengths]
	// frozen has lists that cannot change, by what the keys of their logs start with.
	frozen *recent.Cache[string, logLengths]
}

// logLengths has the listed lines of each log by its id, which are 0 where the list gives none.
type logLengths = map[int64]int64

// isKnownWhole reports a log that has all the lines which a remembered list gives it.
func (l *logLists) isKnownWhole(log providers.Entry) bool {
	build, name := path.Split(string(log.Key))
	id, err := strconv.ParseInt(name, 10, 64)
	counts, _ := l.frozen.Peek(build)
	listed, known := counts[id]
	return err == nil && known && log.Lines >= listed
}

// lineCounts returns a map that is shared.
func (l *logLists) lineCounts(ctx context.Context, build Reader) (logLengths, error) {
	ref := ClassLogList.Of(build.IDs())
	body, err := build.Source.Open(ctx, ref.Key())
	if err != nil {
		return nil, err
	}
	defer body.Close()
	digest := body.Entry().Digest
	if counts, ok := l.kept.Get(digest); ok {
		return counts, nil
	}
	counts, err := decodeLineCounts(body, ref)
	if err == nil && digest != "" {
		l.kept.Keep(digest, counts, 1)
	}
	return counts, err
}

func decodeLineCounts(body providers.Body, ref providers.Ref) (logLengths, error) {
	list, err := providers.DecodeBody[struct{ Value []LogInfo }](body, ref)
	counts := make(map[int64]int64, len(list.Value))
	for _, log := range list.Value {
		counts[log.ID] = *cmp.Or(log.LineCount, new(int64))
	}
	return counts, err
}
