package trend

import (
	"slices"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/providers"
)

// minOutageRuns keeps one lost connection from being an outage.
const minOutageRuns = 2

// Outage is runs that met failures of infrastructure, with none between them that passed where they failed.
type Outage struct {
	// Failure is the first, with the spots of them all.
	Failure     Failure
	First, Last providers.Run
	Runs        int
	// Recovered is nil if no later run is known to have passed there.
	Recovered *providers.Run
}

// outagesIn returns the newest first. It goes by category and not by signature, since one outage has many symptoms.
func outagesIn(runs []Summary) []Outage {
	var outages []Outage
	var open *Outage
	for i, s := range runs {
		for n, f := range infrastructureIn(s) {
			if open == nil {
				outages = append(outages, Outage{Failure: f, First: s.Run})
				open = &outages[len(outages)-1]
			}
			open.Failure.Spots = distinctSpots(open.Failure.Spots, f.Spots)
			if n == 0 {
				open.Last, open.Runs = s.Run, open.Runs+1
			}
		}
		if open != nil && len(infrastructureIn(s)) == 0 && s.Shows(Failure{Spots: open.Failure.Spots}) == Passed {
			open.Recovered, open = &runs[i].Run, nil
		}
	}
	slices.Reverse(outages)
	return slices.DeleteFunc(outages, func(o Outage) bool { return o.Runs < minOutageRuns })
}

func infrastructureIn(s Summary) []Failure {
	return slices.DeleteFunc(slices.Clone(s.Failures), func(f Failure) bool { return f.Category != extract.CategoryInfrastructure })
}
