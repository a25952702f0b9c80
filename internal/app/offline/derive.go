package offline

import (
	"context"

	"github.com/hlx/hlx/internal/ci/summaryfile"
	"github.com/hlx/hlx/internal/ci/termindex"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/snapshot"
)

// Derivers make a snapshot's derived files, by reading it just as a replay does.
func Derivers() []snapshot.Deriver {
	return []snapshot.Deriver{
		summaryfile.Deriver(func(s *snapshot.Snapshot) triage.Options { return envOver(s).Triage(context.Background()) }),
		termindex.Deriver{Providers: all.At(all.Sites{})},
	}
}
