package collector

import (
	"context"
	"slices"
	"strings"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// reassess judges a share of the previous snapshot by its evidence. An earlier hlx took short replies for whole ones,
// and declared gaps where nothing is missing.
func (s *setRun) reassess(ctx context.Context, p *previous, own *draft) {
	for i := range own.attempts {
		a := &own.attempts[i]
		if s.neverWritten(ctx, p.snapshot, p.snapshot, *a) {
			a.Required = false
			own.dropGapsOf(*a)
		}
		short := s.shortfalls.CheckKey(ctx, p.snapshot, a.CacheKey)
		if short == nil || !a.Required {
			continue
		}
		own.isShort = true
		if a.Succeeded() {
			a.Outcome, a.Error = manifest.RecordedFailure, short
			own.gaps = append(own.gaps, gapOf(*a))
		}
	}
	own.gaps = slices.DeleteFunc(own.gaps, isArtifactGap)
	if at := slices.IndexFunc(own.gaps, manifest.Gap.IsFlaw); at >= 0 {
		record := providers.Ref{Class: s.provider.spec.Record, Resource: own.gaps[at].Resource.Resource}
		own.gaps = append(slices.DeleteFunc(own.gaps, manifest.Gap.IsFlaw), s.flawsOf(ctx, p.snapshot, record)...)
	}
}

// isArtifactGap finds what an earlier hlx declared for a failed job with no artifact, or with several.
func isArtifactGap(gap manifest.Gap) bool { return strings.HasPrefix(gap.Code, "artifact_") }
