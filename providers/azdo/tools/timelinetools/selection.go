package timelinetools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// Why a record is in an answer. Where several hold, the first is given.
const (
	kindMatch      = "match"
	kindAncestor   = "ancestor"
	kindChild      = "child"
	kindDescendant = "descendant"
)

// selection is the records that a call asks for, before paging.
type selection struct {
	*graph
	preset       azdo.Preset
	includePhase bool
	// matches are the records before expansion, and rows those after it, in the order of the answer.
	matches, rows   []int
	kinds           []string
	contextParents  []int
	phaseSuppressed int
}

func newSelection(g *graph, in TimelineInput) (*selection, error) {
	s := &selection{graph: g, preset: azdo.PresetAll}
	var err error
	if in.Filter != "" || !in.hasSelector() {
		s.preset, err = azdo.ParsePreset(in.Filter)
	}
	if err = cmp.Or(err, s.checkID("recordId", in.RecordID), s.checkID("parentId", in.ParentID), s.decidePhases(in)); err != nil {
		return nil, err
	}
	// A failed step makes every later one skip, which would bury it.
	dropSkipped := in.Projection == projectionTriage && s.preset == azdo.PresetFailed && !in.hasSelector()
	for i, record := range g.records {
		noise := dropSkipped && record.HasResult("skipped") && len(record.Issues) == 0
		if !noise && s.preset.Matches(record) && in.selects(record) {
			s.matches = append(s.matches, i)
		}
	}
	s.expand(in.Expand)
	s.listRows()
	if in.Projection == projectionTriage {
		sortForTriage(s.rows, g.records)
		s.contextParents = g.nearestShown(s.hides)
	}
	return s, nil
}

func (in TimelineInput) hasSelector() bool {
	return cmp.Or(in.RecordID, in.ParentID, in.Type, in.Result, in.State, in.Name) != ""
}

func (in TimelineInput) selects(record azdo.Record) bool {
	is := func(want, have string) bool { return want == "" || strings.EqualFold(want, have) }
	return is(in.RecordID, record.ID) && is(in.ParentID, record.ParentID) && is(in.Type, record.Type) &&
		is(in.State, record.State) && (in.Result == "" || record.HasResult(in.Result)) && matchName(in.Name, record.Name)
}

func matchName(pattern, name string) bool {
	if strings.ContainsAny(pattern, "*?") {
		return providers.MatchGlob(strings.ToLower(pattern), strings.ToLower(name))
	}
	return text.ContainsFold(name, pattern)
}

// checkID keeps a name given in place of an id from passing as an empty answer.
func (s *selection) checkID(parameter, id string) error {
	if id == "" || text.IsGUID(id) || s.find(id) != noRecord {
		return nil
	}
	return fmt.Errorf("%s %.60q is not a GUID; give a record's id, or select by name", parameter, id)
}

func (s *selection) decidePhases(in TimelineInput) error {
	target := s.find(in.RecordID)
	targeted := in.Type == "Phase" || target != noRecord && s.records[target].Is("Phase")
	s.includePhase = targeted || in.Projection == projectionCompact || in.Projection == projectionFull
	if in.IncludePhase != nil {
		s.includePhase = *in.IncludePhase
	}
	if targeted && !s.includePhase {
		return errors.New("includePhase=false would hide the Phase that type or recordId selects; leave includePhase out")
	}
	return nil
}

func (s *selection) hides(record azdo.Record) bool { return !s.includePhase && record.Is("Phase") }

func (s *selection) expand(mode string) {
	s.kinds = make([]string, len(s.records))
	for _, i := range s.matches {
		s.kinds[i] = kindMatch
	}
	if text.ContainsFold(mode, "ancestors") {
		for _, i := range s.matches {
			// A marked record's ancestors are marked by its own climb.
			for at := s.parent[i]; at != noRecord && s.kinds[at] == ""; at = s.parent[at] {
				s.kinds[at] = kindAncestor
			}
		}
	}
	if deep := text.ContainsFold(mode, "descendants"); deep || text.ContainsFold(mode, "children") {
		s.expandDown(deep)
	}
}

func (s *selection) expandDown(deep bool) {
	below := make([]bool, len(s.records))
	for _, i := range s.topDown() {
		switch parent := s.parent[i]; {
		case parent == noRecord:
		case s.kinds[parent] == kindMatch:
			below[i], s.kinds[i] = true, cmp.Or(s.kinds[i], kindChild)
		case deep && below[parent]:
			below[i], s.kinds[i] = true, cmp.Or(s.kinds[i], kindDescendant)
		}
	}
}

func (s *selection) listRows() {
	for i, kind := range s.kinds {
		switch {
		case kind == "":
		case s.hides(s.records[i]):
			s.phaseSuppressed++
		default:
			s.rows = append(s.rows, i)
		}
	}
}

// Counts tallies the matches, without the relatives that expansion adds.
type Counts struct {
	Scope string `json:"scope"`
	// Complete is false when the tally was left to an evidence file.
	Complete     bool    `json:"complete"`
	ByTypeResult []Count `json:"byTypeResult"`
}

// Count is the number of matches with one type and result. Values that hlx does not know are "other".
type Count struct {
	Type   string `json:"type"`
	Result string `json:"result"`
	Count  int    `json:"count"`
}

func (s *selection) counts() Counts {
	types := []string{"Stage", "Phase", "Job", "Task", "Checkpoint", "other"}
	results := []string{"failed", "canceled", "abandoned", "skipped", "succeededWithIssues", "succeeded", "none", "other"}
	place := func(known []string, is func(string) bool) int {
		if i := slices.IndexFunc(known, is); i >= 0 {
			return i
		}
		return len(known) - 1
	}
	tally := make([]int, len(types)*len(results))
	for _, i := range s.matches {
		tally[place(types, s.records[i].Is)*len(results)+place(results, s.records[i].HasResult)]++
	}
	counts := Counts{Scope: "matched", Complete: true, ByTypeResult: []Count{}}
	for cell, count := range tally {
		if count > 0 {
			counts.ByTypeResult = append(counts.ByTypeResult, Count{types[cell/len(results)], results[cell%len(results)], count})
		}
	}
	return counts
}
