// Package all lists the providers.
package all

import (
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/collect"
	"github.com/hlx/hlx/providers/folder"
	"github.com/hlx/hlx/providers/github"
)

// Sites says where the providers are. The zero value has the hosted services.
type Sites struct {
	// Endpoints are the services' base URLs, and Origins the live services, both by name.
	Endpoints map[string]string
	Origins   map[string]providers.Origin
	// Replayed is the header of the snapshot, in replay.
	Replayed manifest.Header
}

// At returns the providers, in the order in which they are asked what a locator means.
func At(sites Sites) providers.Set {
	return providers.Set{
		folder.New(sites.Origins[folder.Provider]),
		github.New(github.Site{BaseURL: sites.Endpoints[github.Provider]}),
		collect.New(azdo.SiteOf(sites.Endpoints[azdo.Provider], sites.Replayed)),
	}
}
