package buildtools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// sourceIncomplete says that the provider has pages which were not read.
const sourceIncomplete = "source_incomplete"

// maxListedGaps bounds the ids that an answer lists; its note counts them all.
const maxListedGaps = 50

// Page is an answer before it is shaped for MCP, a file or the command line.
type Page struct {
	Envelope
	Rows []Row
	// next is the call for the rows that follow, or nil.
	next *Input
	// in is the call that was answered.
	in Input
}

// Envelope is all of an answer but its rows and the calls that it offers.
type Envelope struct {
	OK       bool `json:"ok"`
	Returned int  `json:"returned"`
	Count    int  `json:"count"`
	// Total is null until every match is known.
	Total               *int           `json:"total"`
	Offset              int            `json:"offset"`
	Limit               *int           `json:"limit"`
	NextOffset          *int           `json:"nextOffset"`
	Complete            bool           `json:"complete"`
	Truncated           bool           `json:"truncated"`
	Cache               CacheKeys      `json:"cache"`
	CacheKey            providers.Key  `json:"cacheKey"`
	Note                string         `json:"note,omitempty"`
	Org                 string         `json:"org"`
	Project             string         `json:"project"`
	Query               azdo.QueryEcho `json:"query"`
	EffectiveQuery      azdo.QueryEcho `json:"effectiveQuery"`
	ResolvedDefinitions []Definition   `json:"resolvedDefinitions"`
	CapturedAt          providers.Time `json:"capturedAt"`
	SourceComplete      bool           `json:"sourceComplete"`
	Scanned             int            `json:"scanned"`
	Pages               int            `json:"pages"`
	ViewID              string         `json:"viewId"`
	QueryHash           string         `json:"queryHash"`
	Projection          string         `json:"projection"`
	IncompleteDetails   []string       `json:"incompleteDetails"`
	// ChangedBuilds and UnreadableBuilds are members of a collected set that may belong among the rows.
	ChangedBuilds    []int64 `json:"changedBuilds,omitempty"`
	UnreadableBuilds []int64 `json:"unreadableBuilds,omitempty"`
}

// CacheKeys names the evidence behind an answer. CompleteKey is null unless that holds every match.
type CacheKeys struct {
	Key         providers.Key `json:"key"`
	CompleteKey tools.Null    `json:"completeKey"`
}

// Find returns the page that was asked for, whatever its size.
func Find(ctx context.Context, env *tools.Env, in Input) (Page, error) {
	s, err := newSearch(env, in)
	if err != nil {
		return Page{}, err
	}
	f, err := s.run(ctx)
	if err != nil {
		return Page{}, err
	}
	return s.page(f), nil
}

func (s *search) page(f found) Page {
	p := Page{Envelope: s.describe(f), in: s.in}
	rest := f.Builds[min(s.skipped(), len(f.Builds)):]
	builds := rest
	if !s.in.All {
		builds, p.Limit = rest[:min(s.in.Top, len(rest))], new(s.in.Top)
	}
	for _, build := range builds {
		p.Rows = append(p.Rows, newRow(build, azdo.SiteIn(s.env.Providers).WebURL(azdo.BuildRef{Project: s.query.ProjectRef(), ID: build.ID})))
	}
	p.Returned, p.Count = len(builds), len(builds)
	if len(builds) < len(rest) || !f.Exhausted && !f.limited && f.since.IsZero() {
		next := s.in
		next.Offset, next.ViewID, next.After = s.in.Offset+len(builds), p.ViewID, placeOf(s.query, builds[len(builds)-1])
		p.next, p.NextOffset = &next, &next.Offset
		p.addNote("More builds follow.")
	}
	if !f.since.IsZero() {
		p.addNote(fmt.Sprintf("The snapshot holds the builds from %s to %s; older ones were not collected.",
			f.since.UTC().Format(time.RFC3339), f.capturedAt.UTC().Format(time.RFC3339)))
	}
	p.addGaps(f)
	if len(p.IncompleteDetails) == 0 {
		p.Total, p.Cache.CompleteKey = new(s.in.Offset-s.skipped()+len(f.Builds)), tools.Null(f.key)
	}
	p.Complete = p.Total != nil && s.in.Offset == 0 && s.after == nil && p.next == nil
	p.Truncated = !p.Complete
	if s.query.DefinitionName != "" && len(f.Definitions) == 0 {
		p.addNote("No pipeline with that name was found; names are case-sensitive, and * matches any text.")
	}
	return p
}

func (s *search) describe(f found) Envelope {
	e := Envelope{
		OK: true, Offset: s.in.Offset, Cache: CacheKeys{Key: f.key}, CacheKey: f.key, Org: s.query.Org, Project: s.query.Project,
		Query: s.query.Echo(), EffectiveQuery: s.query.Effective(f.capturedAt, f.Definitions).Echo(), ResolvedDefinitions: []Definition{},
		CapturedAt: providers.Time{Time: f.capturedAt}, SourceComplete: f.Exhausted, Scanned: f.Scanned, Pages: f.Pages,
		ViewID: s.in.ViewID, QueryHash: s.query.Hash(), Projection: s.in.Projection, IncompleteDetails: []string{},
	}
	e.EffectiveQuery.TimeField, e.EffectiveQuery.StatusApplied = s.query.TimeField(), f.StatusApplied
	if f.StatusApplied == azdo.StatusByClient {
		e.EffectiveQuery.CompatibilityStrategy = "client_status_filter"
	}
	for _, definition := range f.Definitions {
		e.ResolvedDefinitions = append(e.ResolvedDefinitions, newDefinition(definition))
	}
	if s.view == nil {
		e.ViewID = newView(f.capturedAt, f.Builds[:min(len(f.Builds), maxScanned)]).id(s.query)
	}
	return e
}

func (e *Envelope) addGaps(f found) {
	if !f.Exhausted {
		e.IncompleteDetails = append(e.IncompleteDetails, sourceIncomplete)
	}
	if f.limited {
		e.addGap("scan_limit", "The search stopped after examining %d builds, so more may match; "+
			"narrow it by pipeline or time, or ask for all, which examines up to %d.", f.Scanned, maxScanned)
	}
	if e.ChangedBuilds = f.Changed[:min(len(f.Changed), maxListedGaps)]; len(f.Changed) > 0 {
		e.addGap("build_changed", "%d of the set's builds changed during its collection, no longer match and are left out.", len(f.Changed))
	}
	if e.UnreadableBuilds = f.Unreadable[:min(len(f.Unreadable), maxListedGaps)]; len(f.Unreadable) > 0 {
		e.addGap("build_unreadable", "%d of the set's builds could not be read and may match; azdo_build says why.", len(f.Unreadable))
	}
}

func (e *Envelope) addGap(code, format string, args ...any) {
	e.IncompleteDetails = append(e.IncompleteDetails, code)
	e.addNote(fmt.Sprintf(format, args...))
}

func (e *Envelope) addNote(note string) { e.Note = strings.TrimSpace(e.Note + " " + note) }
