package infra

import (
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
)

// Finding is one fault.
type Finding struct {
	Severity string `json:"severity"`
	Check    string `json:"check"`
	Message  string `json:"message"`
	// Kind is the fault's category, and Object is Kind/namespace/name.
	Kind   string `json:"kind,omitempty"`
	Object string `json:"object,omitempty"`
	// File is absent for a line of a reviewed text.
	File string `json:"file,omitempty"`
	Line int    `json:"line"`
	// Values is the chart value that the line is made from, and Related the other side of a mismatch.
	Values  *kube.Place `json:"values,omitempty"`
	Related *kube.Place `json:"related,omitempty"`
	Rendered
}

func placeOf(place kube.Place) *kube.Place {
	if place.Line == 0 {
		return nil
	}
	return &place
}

// Totals counts findings by severity.
type Totals struct {
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Infos    int `json:"infos"`
}

// present sorts findings, and makes one of those that several renderings share.
func present(found []*checks.Finding) (rows []Finding, totals Totals) {
	type identity struct {
		at, values kube.Place
		message    string
	}
	rows = []Finding{}
	index, units := map[identity]int{}, map[identity]*kube.Unit{}
	checks.Sort(found)
	for _, f := range found {
		claim, _, _ := strings.Cut(f.Message, checks.Uncertain)
		id := identity{f.Place, f.Values, claim}
		if at, seen := index[id]; seen {
			if units[id] != f.Unit && rows[at].Rendering != "" {
				rows[at].OtherRenderings++
			}
			continue
		}
		index[id], units[id], rows = len(rows), f.Unit, append(rows, rowOf(f))
		*[]*int{&totals.Infos, &totals.Warnings, &totals.Errors}[f.Severity]++
	}
	return rows, totals
}

func rowOf(f *checks.Finding) Finding {
	row := Finding{
		Severity: f.Severity.String(), Check: f.Checks[0], Message: shown(f.Message), Kind: f.Kind, File: f.File, Line: f.Line,
		Values: placeOf(f.Values), Related: placeOf(f.Related), Rendered: Rendered{Rendering: shown(f.Rendering)},
	}
	if f.Object != nil {
		row.Object = shown(f.Object.String())
	}
	return row
}

// inspection is the findings of one check, for each object.
type inspection map[*kube.Object][]*checks.Finding

// of presents the findings of some objects. They have no kind.
func (all inspection) of(objects []*kube.Object) ([]Finding, Totals) {
	var found []*checks.Finding
	for _, object := range objects {
		found = append(found, all[object]...)
	}
	rows, totals := present(found)
	for i := range rows {
		rows[i].Kind = ""
	}
	return rows, totals
}

func inspect(graph *kube.Graph, check string) inspection {
	found := inspection{}
	for _, finding := range checks.Run(graph) {
		if finding.Object != nil && finding.Within(check) {
			found[finding.Object] = append(found[finding.Object], finding)
		}
	}
	return found
}

func (t Totals) String() string {
	return fmt.Sprintf("%s, %s and %s", text.Count(t.Errors, "error"), text.Count(t.Warnings, "warning"), text.Count(t.Infos, "note"))
}

// lead quotes the first finding for a result.
func lead(rows []Finding) string {
	if len(rows) == 0 {
		return ""
	}
	text, _ := cutMiddle(fmt.Sprintf("%s: %s", kube.Place{File: rows[0].File, Line: rows[0].Line}, rows[0].Message), 400)
	return " First, at " + strings.TrimRight(strings.Join(strings.Fields(shown(text)), " "), ".?") + "."
}

func filesOf(rows []Finding) (files []string) {
	for _, row := range rows {
		files = append(files, row.File)
		for _, place := range []*kube.Place{row.Values, row.Related} {
			if place != nil {
				files = append(files, place.File)
			}
		}
	}
	return files
}
