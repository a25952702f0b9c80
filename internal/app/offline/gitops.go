package offline

import (
	"context"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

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
