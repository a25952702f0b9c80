package tools

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/ci/published"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// Env is all that a tool can reach. It looks the same live and in replay.
type Env struct {
	Source  providers.Source
	Catalog providers.Catalog
	// Held yields what Catalog lists, however old, and never fetches. It is nil where Source does just that.
	Held providers.Source
	// Providers say what the evidence means.
	Providers providers.Set
	// Clock is the collection time in replay.
	Clock    func() time.Time
	Delivery Delivery
	Auth     Auth
	History  History
	// KnownIssues is read at each triage, so that a running server sees an edited rule.
	KnownIssues knownissues.Path
	// Endpoints are the base URLs of the services, by name. That of a hosted service may be empty.
	Endpoints map[string]string
	// Checkout describes the deployment evidence in Source.
	Checkout Checkout
	// Offered names the tools that this process offers.
	Offered []string
	// Snapshot describes the snapshot being replayed.
	Snapshot *manifest.Overview
	// Summaries are those that the snapshot has of its runs, and may be nil.
	Summaries trend.Stored
	// SearchIndex is the snapshot's, and may be nil.
	SearchIndex logtext.Index
	// KeepSecretShapes says that Source leaves text that merely looks like a secret.
	KeepSecretShapes bool
	// Secrets are the process's own tokens, to be masked in what a caller has stored.
	Secrets []string
	// NoFileSearch turns off the tools that search or parse files.
	NoFileSearch bool
	// Intercept, if set, makes each Tool.Call in its place. The Env that it is given has none.
	Intercept func(ctx context.Context, tool Tool, env *Env, args Args) (any, error)
	// Published keeps explanations for the dashboard. Use it through Publications.
	Published published.Store
	// Caller is set by a server for each request.
	Caller Caller
}

// Checkout is a GitOps checkout, on this machine or as it was collected.
type Checkout struct {
	// Path is its folder, or empty if there is none. Selector is the name that chose it among a pattern's matches.
	Path, Selector string
	// Location is Path with its links followed, where the checkout is on this machine.
	Location string
	// Yields reports whether there is evidence below a key: because its program is installed, or it was collected.
	Yields func(prefix providers.Key) bool
}

// Has calls Yields, if there is one.
func (c Checkout) Has(prefix providers.Key) bool { return c.Yields != nil && c.Yields(prefix) }

// Delivery keeps answers that are too large for one response.
type Delivery interface {
	// Publish stores a payload and pins it.
	Publish(ctx context.Context, payload delivery.Payload) (delivery.Receipt, error)
	// Open returns an evidence file, which the caller closes, and renews its pin.
	Open(ctx context.Context, evidenceID string) (*os.File, delivery.Receipt, error)
}

// History remembers failures, notes and issues. In replay it holds the snapshot's builds, and ends with the process.
type History interface {
	// Record adds runs, or updates them: one run counts once.
	Record(ctx context.Context, runs ...history.Surveyed) error
	Find(ctx context.Context, query history.Query) (history.Answer, error)
	// Survey lists the newest runs with their failures.
	Survey(ctx context.Context, limit int) (history.Survey, error)
	// AddNote reports false if the signature already has that note.
	AddNote(ctx context.Context, signature string, note history.Note) (bool, error)
	// AddIssue returns the issue's id. An owner is shown only its own issues.
	AddIssue(ctx context.Context, owner string, issue history.Issue) (int, error)
	FindIssues(ctx context.Context, owner, checkout, pattern string) (history.Issues, error)
}

// Auth describes the credential that a provider would be sent. It makes no request to the provider.
type Auth interface {
	Status(ctx context.Context, provider string) (providers.AuthStatus, error)
}

// Publications returns what is published in the caller's partition.
func (e *Env) Publications() *published.Store { return e.Published.Within(e.Caller.Partition) }

// AllowFileSearch refuses when searching and parsing files is turned off.
func (e *Env) AllowFileSearch() error {
	if e.NoFileSearch {
		return errors.New("file content search is disabled by HLX_DISABLE_FILE_SEARCH; unset it to search or parse files")
	}
	return nil
}
