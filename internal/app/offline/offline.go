// Package offline gives tools an Env that reads one snapshot. It has no way to a network or a credential.
package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/ci/published"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/github"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/snapshot"
)

// Open opens s.Snapshot. The caller closes it when the Env is no longer used.
func Open(s settings.Settings) (*tools.Env, *snapshot.Snapshot, error) {
	snap, err := snapshot.Open(s.Snapshot, s.SnapshotOptions())
	if err != nil {
		return nil, nil, err
	}
	header := snap.Header()
	partition := header.Auth[azdo.Provider].CachePartition
	if s.Partition != "" && !strings.EqualFold(s.Partition, partition) {
		return nil, nil, errors.Join(snap.Close(), fmt.Errorf(
			"HLX_EVAL_AZDO_PARTITION asks for %.40q, and the snapshot holds only %.40q; unset the variable", s.Partition, partition))
	}
	site := siteOf(header)
	env := &tools.Env{
		Catalog: snap, Site: site,
		HelixURL: tools.LinkBase(header.Endpoints[helix.Provider]),
		Clock:    func() time.Time { return header.CollectedAt().Time }, Snapshot: new(header.Overview()),
		GitHub:   github.Site{BaseURL: header.Endpoints[github.Provider]},
		Checkout: checkoutOf(snap),
		Auth:     noCredentials{}, NoFileSearch: s.NoFileSearch, KeepSecretShapes: !header.Redaction.SecretShapes,
		Published:   published.Store{Dir: s.DataDir, Identity: publishedIdentity(header, snap.Dir())},
		KnownIssues: knownissues.Path(s.KnownIssues),
		Delivery: delivery.New(delivery.Options{
			Dirs: s.DeliveryDirs(fmt.Sprintf("replay-%.8x", header.Snapshot.ID)), Avoid: snap.Dir(), BudgetBytes: s.DeliveryBudget(),
			Partition: func(context.Context) (string, error) { return partition, nil },
		}),
	}
	env.Providers = all.At(all.Sites{Azdo: env.Site, GitHub: env.GitHub})
	env.Source = newSource(snap, env.Providers)
	env.History = history.Transient(func(ctx context.Context, h *history.History) error { return env.RememberHeld(ctx, h) })
	return env, snap, nil
}

// siteOf makes a bare build id mean the snapshot's project, if it has only one.
func siteOf(header manifest.Header) azdo.Site {
	site := azdo.Site{BaseURL: header.Endpoints[azdo.Provider], ProjectNames: map[string]string{}}
	projects := map[string]azdo.Project{}
	if asked := header.Source; asked != nil && asked.Org != "" {
		projects[strings.ToLower(asked.Org+"/"+asked.Project)] = azdo.Project{Org: asked.Org, Name: asked.Project}
	}
	for _, build := range header.Holdings.Builds {
		name := strings.ToLower(build.Org + "/" + build.Project)
		if !build.Filled {
			projects[name] = cmp.Or(projects[name], azdo.Project{Org: build.Org, Name: build.Project})
		}
		if build.ProjectID != "" {
			site.ProjectNames[strings.ToLower(build.ProjectID)] = build.Project
		}
	}
	for _, only := range projects {
		if len(projects) == 1 {
			site.Default = only
		}
	}
	return site
}

type noCredentials struct{}

func (noCredentials) Status(context.Context, string) (tools.AuthStatus, error) {
	return tools.AuthStatus{
		Path: "anonymous", Source: "anonymous",
		Warnings: []string{"A snapshot is being replayed, so no credential is read and none is needed."},
	}, nil
}
