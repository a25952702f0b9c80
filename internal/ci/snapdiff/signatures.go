package snapdiff

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/providers"
)

const maxMessageRunes = 300

// SignatureChange is a failure that only one snapshot shows, or that they show in different runs or places.
type SignatureChange struct {
	Change    Change           `json:"change"`
	Signature string           `json:"signature"`
	Category  extract.Category `json:"category"`
	Test      string           `json:"test,omitempty"`
	Message   string           `json:"message"`
	Old       []Sighting       `json:"old"`
	New       []Sighting       `json:"new"`
}

// Sighting is a failure in one run.
type Sighting struct {
	Run           providers.Key `json:"run"`
	Places        int           `json:"places"`
	PassedOnRetry int           `json:"passedOnRetry"`
}

// Untriaged is evidence of one run that triage did not have.
type Untriaged struct {
	// Side is "old" or "new".
	Side    string        `json:"side"`
	Run     providers.Key `json:"run"`
	Kind    string        `json:"kind"`
	Count   int           `json:"count"`
	Message string        `json:"message"`
}

type failure struct {
	about     SignatureChange
	sightings []Sighting
}

func (d *Diff) compareSignatures(ctx context.Context, before, after Side) error {
	old, err := d.failuresIn(ctx, "old", before)
	if err != nil {
		return err
	}
	current, err := d.failuresIn(ctx, "new", after)
	if err != nil {
		return err
	}
	for _, signature := range keysOfBoth(old, current) {
		a, inOld := old[signature]
		b, inNew := current[signature]
		if slices.Equal(a.sightings, b.sightings) {
			continue
		}
		change := a.about
		if inNew {
			change = b.about
		}
		change.Change, change.Old, change.New = changeOf(inOld, inNew), append([]Sighting{}, a.sightings...), append([]Sighting{}, b.sightings...)
		d.Signatures = append(d.Signatures, change)
	}
	return nil
}

func (d *Diff) failuresIn(ctx context.Context, side string, of Side) (map[string]failure, error) {
	failures := map[string]failure{}
	for _, key := range slices.Sorted(slices.Values(of.RunKeys())) {
		diagnosis, err := diagnoseIfAllowed(ctx, of, key)
		if err != nil {
			return nil, err
		}
		for _, gap := range diagnosis.Gaps {
			if !(providers.Gaps{gap}).Complete() {
				d.Untriaged = append(d.Untriaged, Untriaged{side, key, gap.Kind, gap.Count, triage.Shorten(gap.Message, maxMessageRunes)})
			}
		}
		for _, finding := range diagnosis.Findings {
			if finding.Unexplained() {
				// Failures without a cause share a signature, and may have nothing else in common.
				d.Untriaged = append(d.Untriaged, Untriaged{side, key, "unexplained", len(finding.Places), triage.Shorten(finding.Message, maxMessageRunes)})
				continue
			}
			f := failures[finding.Signature]
			f.about = SignatureChange{
				Signature: finding.Signature, Category: finding.Category,
				Test: triage.Shorten(finding.Test(), maxMessageRunes), Message: triage.Shorten(finding.Message, maxMessageRunes),
			}
			f.sightings = append(f.sightings, Sighting{Run: key, Places: len(finding.Places), PassedOnRetry: finding.PassedOnRetry()})
			failures[finding.Signature] = f
		}
	}
	return failures, nil
}

// diagnoseIfAllowed turns whatever keeps a run from being triaged into a gap, unless that is a local error.
func diagnoseIfAllowed(ctx context.Context, of Side, run providers.Key) (diagnosis triage.Diagnosis, err error) {
	if of.Refusal != nil {
		diagnosis.Gaps.Addf(providers.GapUnreadable, "%v", of.Refusal)
	} else if diagnosis, err = triage.Diagnose(ctx, run, of.Options); err != nil {
		err = diagnosis.Gaps.Absorb(err)
	}
	return diagnosis, err
}
