// Package anyformat replays a snapshot of hlx or of the .NET hlx. It stands apart from offline so that package replay
// links no SQLite.
package anyformat

import (
	"context"

	"github.com/hlx/hlx/internal/app/dotnetimport"
	"github.com/hlx/hlx/internal/app/offline"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/snapshot"
)

// Open is offline.Open, on a converted copy if s.Snapshot is of the .NET hlx.
func Open(s settings.Settings) (_ *tools.Env, _ *snapshot.Snapshot, err error) {
	if s.Snapshot, err = dotnetimport.Resolve(context.Background(), s.Snapshot, s.Partition, s.SnapshotOptions()); err != nil {
		return nil, nil, err
	}
	return offline.Open(s)
}
