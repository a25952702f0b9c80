package azdo

import (
	"slices"

	"github.com/hlx/hlx/internal/storage/recent"
	"github.com/hlx/hlx/providers"
)

const (
	// maxKeptTimelineBytes is of JSON, which is larger than what it decodes to. The largest seen have 2 MiB.
	maxKeptTimelineBytes = 32 << 20
	maxKeptTimelines     = 64
)

// keptTimelines serves the whole process, so that one bound holds however many callers or snapshots it has. A reader
// still opens the body first, so it is given nothing that is stale or that its Source would refuse.
var keptTimelines = recent.New[string, Timeline](maxKeptTimelineBytes)

// decodeTimeline gives each caller records of its own to sort or change. What those point to is shared.
func (r Reader) decodeTimeline(body providers.Body, ref providers.Ref) (timeline Timeline, err error) {
	entry := body.Entry()
	if !r.KeepTimelines || entry.Digest == "" || entry.Size > maxKeptTimelineBytes {
		return providers.DecodeBody[Timeline](body, ref)
	}
	timeline, found := keptTimelines.Get(entry.Digest)
	if !found {
		if timeline, err = providers.DecodeBody[Timeline](body, ref); err != nil {
			return timeline, err
		}
		keptTimelines.Keep(entry.Digest, timeline, max(entry.Size, maxKeptTimelineBytes/maxKeptTimelines))
	}
	timeline.Records = slices.Clone(timeline.Records)
	return timeline, nil
}
