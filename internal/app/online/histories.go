package online

import (
	"context"
	"net/url"
	"strings"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/providers"
)

// OtherHistory is one that the machine's history could take in.
type OtherHistory struct {
	history.Unmerged
	// SameServer says that its runs are of the server that is configured for their provider.
	SameServer bool
}

// OtherHistories lists them. It asks nothing of any server.
func (p *Providers) OtherHistories(ctx context.Context) (others []OtherHistory, _ error) {
	unmerged, err := p.History().Unmerged(ctx)
	if err != nil {
		return nil, err
	}
	store, err := p.Cache()
	if err != nil {
		return nil, err
	}
	defer store.Close()
	held := store.Held()
	indexes := p.known().Index(providers.Evidence{Source: held, Catalog: store, Held: held}, providers.Outline)
	for _, u := range unmerged {
		// A history is of one server, so any of its runs tells which.
		key := providers.Key(u.Latest.Key)
		here, site := indexes.Heading(ctx, key), siteOf(u.Latest.URL, key)
		isSame := site != "" && (site == siteOf(here.URL, key) || site == siteOf(here.FormerURL, key))
		others = append(others, OtherHistory{Unmerged: u, SameServer: isSame})
	}
	return others, nil
}

// siteOf returns what comes before the organisation or owner in the address of a run's page, or "" if it names none.
func siteOf(page string, run providers.Key) string {
	names := run.Segments()
	if len(names) < 2 {
		return ""
	}
	// Without its scheme, a host that is named as the owner is not taken for it.
	_, page, _ = strings.Cut(strings.ToLower(page), "://")
	for _, owner := range []string{names[1], url.PathEscape(names[1])} {
		if at := strings.Index(page, "/"+strings.ToLower(owner)+"/"); at >= 0 {
			return page[:at]
		}
	}
	return ""
}
