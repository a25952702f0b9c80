package collector

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/snapshot"
)

// export hands on the evidence of a collection that has not failed, as a snapshot if one is wanted.
func (c *collection) export(ctx context.Context, m *manifest.Manifest, taken snapshot.Evidence) {
	if c.Export != "" && m.ExitCode != manifest.ExitFailed {
		c.writeSnapshot(ctx, m, taken)
	}
	if c.OnCollected != nil && m.ExitCode != manifest.ExitFailed {
		c.OnCollected(m, evidenceOf(taken, taken))
	}
}

func (c *collection) writeSnapshot(ctx context.Context, m *manifest.Manifest, taken snapshot.Evidence) {
	c.progress.stage("exporting")
	if err := c.writer(m).Write(ctx, c.Export, taken, m); err != nil {
		gap := manifest.Gap{Code: manifest.GapExportFailed, Message: err.Error()}
		if errors.Is(err, snapshot.ErrInvalid) {
			gap.Code, m.Snapshot.ValidationErrors = manifest.GapValidationFailed, []string{err.Error()}
		}
		m.IncompleteDetails = slices.Insert(m.IncompleteDetails, 0, gap)
		c.judge(m)
	}
}

// writer derives nothing for a collection that was told to stop, which must end soon.
func (c *collection) writer(m *manifest.Manifest) snapshot.Writer {
	if m.WasCancelled() {
		return snapshot.Writer{}
	}
	return snapshot.Writer{Derivers: c.Derivers, Shared: c.isVersion, Previous: c.lastVersion, Allowlist: c.Allowlist}
}

// conclude saves the manifest, keeps the checkpoint if a resume could use it, and returns what failed.
func (c *collection) conclude(m *manifest.Manifest, resumable bool) error {
	if err := m.Save(c.ManifestPath); err != nil {
		m.IncompleteDetails = append(m.IncompleteDetails, manifest.Gap{
			Code: manifest.GapHardError, Message: fmt.Sprintf("cannot write the manifest: %v; give --manifest a path that can be written", err),
		})
		c.judge(m)
	}
	// A checkpoint that stays by mistake expires by itself, so neither error changes the result.
	if resumable {
		_ = c.checkpoint.Suspend()
	} else {
		_ = c.checkpoint.Finish()
	}
	if i := slices.IndexFunc(m.IncompleteDetails, manifest.Gap.Fatal); i >= 0 {
		return errors.New(m.IncompleteDetails[i].Message)
	}
	return nil
}
