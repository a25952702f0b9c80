package repoindex

import "github.com/hlx/hlx/internal/gitops/evidence"

// Absorb records a file that could not be read as a gap. Damage to a snapshot is returned, like any error that is not
// the evidence's own.
func (x *Index) Absorb(err error) error {
	if evidence.IsDamage(err) {
		return err
	}
	return x.Gaps.Absorb(err)
}
