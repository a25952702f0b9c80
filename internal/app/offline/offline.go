// Package offline gives tools an Env that reads one snapshot. It has no way to a network or a credential.
package offline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/ci/published"
	"github.com/hlx/hlx/internal/ci/summaryfile"
	"github.com/hlx/hlx/internal/ci/termindex"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/snapshot"
)

// Open opens s.Snapshot. The caller closes it when the Env is no longer used.
func Open(s settings.Settings) (*tools.Env, *snapshot.Snapshot, error) {
	snap, err := snapshot.Open(s.Snapshot, s.SnapshotOptions())
	if err != nil {
		return nil, nil, err
	}
	header := snap.Header()
	partition := header.Auth.Partition()
	if s.Partition != "" && !strings.EqualFold(s.Partition, partition) {
		return nil, nil, errors.Join(snap.Close(), fmt.Errorf(
			"HLX_EVAL_AZDO_PARTITION asks for %.40q, and the snapshot holds only %.40q; unset the variable", s.Partition, partition))
	}
	env := envOver(snap)
	env.NoFileSearch, env.KnownIssues = s.NoFileSearch, knownissues.Path(s.KnownIssues)
	env.Published = published.Store{Dir: s.DataDir, Identity: publishedIdentity(header, snap.Dir())}
	env.Delivery = delivery.New(delivery.Options{
		Dirs: s.DeliveryDirs(fmt.Sprintf("replay-%.8x", header.Snapshot.ID)), Avoid: snap.Dir(), BudgetBytes: s.DeliveryBudget(),
		Partition: func(context.Context) (string, error) { return partition, nil },
	})
	env.History = history.Transient(func(ctx context.Context, h *history.History) error { return env.RememberHeld(ctx, h) })
	return env, snap, nil
}

// envOver has all that depends on the snapshot alone.
func envOver(snap *snapshot.Snapshot) *tools.Env {
	header := snap.Header()
	known := all.At(all.Sites{Endpoints: header.Endpoints, Replayed: header})
	return &tools.Env{
		Source: newSource(snap, known), Catalog: snap, Providers: known, Endpoints: header.Endpoints,
		Clock: func() time.Time { return header.CollectedAt().Time }, Snapshot: new(header.Overview()), Summaries: summaryfile.Of(snap),
		SearchIndex: termindex.Of(snap), Checkout: checkoutOf(snap), Auth: noCredentials{}, KeepSecretShapes: !header.Redaction.SecretShapes,
	}
}

type noCredentials struct{}

func (noCredentials) Status(context.Context, string) (providers.AuthStatus, error) {
	return providers.AuthStatus{
		Path: "anonymous", Source: "anonymous",
		Warnings: []string{"A snapshot is being replayed, so no credential is read and none is needed."},
	}, nil
}

// publishedIdentity ties explanations to one snapshot, or to all versions in one daemon's folder that were collected
// with the same credentials. Another snapshot may be shown to other people.
func publishedIdentity(header manifest.Header, dir string) func(context.Context, string) (string, error) {
	return func(context.Context, string) (string, error) {
		scope := header.Overview().ID
		parent, err := filepath.Abs(filepath.Dir(dir))
		if _, absent := os.Stat(filepath.Join(parent, snapshot.LatestName)); absent == nil {
			scope = parent
		}
		identity := fmt.Sprintf("snapshot %q", scope)
		for _, partition := range header.Auth.Partitions() {
			identity += fmt.Sprintf(" %q", partition)
		}
		return identity, err
	}
}
