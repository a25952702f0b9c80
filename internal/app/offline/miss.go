package offline

import (
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/hlx/hlx/internal/ci/shortfall"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// source is a snapshot whose misses name the command that would collect them, and whose shortfalls are declared.
type source struct {
	snapshot *snapshot.Snapshot
	known    providers.Set
	// evidence is the bare snapshot, so that looking into one miss cannot lead to another.
	evidence   providers.Evidence
	indexes    providers.Indexes
	shortfalls *shortfall.Checker
	runs       func() []providers.Key
}

func newSource(snap *snapshot.Snapshot, known providers.Set) source {
	bare := providers.Evidence{Source: snap, Held: snap, Catalog: snap}
	runs := sync.OnceValue(func() []providers.Key { return snap.Header().Overview().RunKeys() })
	return source{snap, known, bare, known.Index(bare, providers.Outline), shortfall.New(known, true), runs}
}

// Open implements providers.Source.
func (s source) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	body, err := s.snapshot.Open(ctx, key)
	if err == nil {
		return s.shortfalls.Declare(body, s.shortfallOf(ctx, body))
	}
	if !providers.IsKind(err, providers.NotInSnapshot) {
		return nil, err
	}
	miss := providers.AsError(err)
	ref, err := s.resolve(key)
	if err != nil {
		return nil, miss
	}
	miss.Operation, miss.Resource = ref.Class.Operation, ref.Resource
	miss.Resource.Key, miss.Resource.Recovery = key, s.recovery(ctx, ref)
	if recovery := miss.Resource.Recovery; recovery != nil {
		miss.Message = fmt.Sprintf("%s was not collected. With %s unset, this collects it: %s", key, settings.SnapshotVariable, recovery.Command)
	} else {
		miss.Message = fmt.Sprintf("%s was not collected. Ask for it with %s unset, then run hlx snapshot export", key, settings.SnapshotVariable)
	}
	return nil, miss
}

// IsKnownWhole spares a search from opening a log only to learn that it has no shortfall.
func (s source) IsKnownWhole(log providers.Entry) bool { return s.shortfalls.IsKnownWhole(log) }

func (s source) shortfallOf(ctx context.Context, body providers.Body) *providers.Error {
	// A call that is cancelled must not be handed a short log as a whole one.
	short := s.shortfalls.Check(context.WithoutCancel(ctx), s.snapshot, body)
	if short != nil {
		short.Source, short.Replayed, short.RecordedAt = "snapshot", true, providers.Time{Time: body.Entry().FetchedAt}
	}
	return short
}

// resolve also knows the evidence of a checkout, which is no provider's run.
func (s source) resolve(key providers.Key) (providers.Ref, error) {
	if key.Under(evidence.Provider) {
		return providers.Resolve(evidence.Classes(), key)
	}
	resource, err := s.indexes.Resolve(key)
	return resource.Ref, err
}

// recovery returns the command that collects a resource, or nil.
func (s source) recovery(ctx context.Context, ref providers.Ref) *providers.Recovery {
	if ref.Key().Under(evidence.Provider) {
		return s.checkoutRecovery(ref)
	}
	provider, _ := s.known.Of(ref.Key())
	recollector, ok := provider.(providers.Recollector)
	if !ok {
		return nil
	}
	run, argv := recollector.Recollect(ctx, s.evidence, s.missOf(ctx, ref))
	if argv == nil {
		return nil
	}
	return s.exporting(argv, path.Base(string(run)), ref)
}

func (s source) missOf(ctx context.Context, ref providers.Ref) providers.Miss {
	header := s.snapshot.Header()
	overview := header.Overview()
	miss := providers.Miss{Ref: ref, Held: s.runs(), Argv: header.Command.Without("export", "cache-dir", "manifest", "timeout")}
	if overview.Scopes != nil {
		miss.Scopes = *overview.Scopes
	}
	if asked := header.Source; asked != nil && header.Policy != nil {
		miss.Subject = providers.Resource{Org: asked.Org, Project: asked.Project, BuildID: asked.BuildID}
	}
	if resource, unknown := s.indexes.Resolve(ref.Key()); unknown == nil && resource.NamedRun() == "" {
		// What cannot be read only makes the command less exact.
		if run, _ := resource.Run(ctx); slices.Contains(miss.Held, run) {
			miss.Holder = run
		}
	}
	return miss
}

func (s source) exporting(argv []string, name string, miss providers.Ref) *providers.Recovery {
	return providers.Recollection(argv, name, []byte(s.snapshot.Header().Snapshot.ID+string(miss.Key())))
}

func checkoutOf(snap *snapshot.Snapshot) tools.Checkout {
	held := snap.Header().Holdings.Checkout
	if held == nil {
		return tools.Checkout{}
	}
	return tools.Checkout{Path: held.Path, Selector: held.Selector, Yields: func(prefix providers.Key) bool {
		return providers.HasAny(context.Background(), snap, prefix)
	}}
}

// checkoutRecovery collects everything again, since a checkout and a cluster that have moved on cannot be added to.
func (s source) checkoutRecovery(ref providers.Ref) *providers.Recovery {
	header := s.snapshot.Header()
	argv := []string{"collect", "gitops", "."}
	if header.Holdings.Checkout != nil {
		argv = header.Command.Without("export")
	}
	return s.exporting(append(argv, "--include-key", string(ref.Key())), "gitops", ref)
}
