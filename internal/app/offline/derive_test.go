package offline

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/ci/summaryfile"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/snapshot"
)

// A summary that hides a failure has a sound checksum, so only computing it again can tell.
func TestValidationFindsASummaryThatTheEvidenceDoesNotGive(t *testing.T) {
	released, err := snapshot.Open(filepath.Join(testenv.Root(), "testdata", "format-v1", "snapshot"), snapshot.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer released.Close()
	blind := summaryfile.Deriver(func(s *snapshot.Snapshot) triage.Options {
		options := envOver(s).Triage(t.Context())
		options.OnlyJobs = map[string]bool{}
		return options
	})
	for isHonest, derivers := range map[bool][]snapshot.Deriver{true: Derivers(), false: {blind}} {
		path := filepath.Join(t.TempDir(), "snapshot")
		if err := (snapshot.Writer{Derivers: derivers}).Write(t.Context(), path, released, &manifest.Manifest{Header: released.Header()}); err != nil {
			t.Fatal(err)
		}
		report, err := snapshot.Validate(t.Context(), path, snapshot.Options{Derivers: Derivers()})
		if err != nil || report.Valid != isHonest || !isHonest && !strings.Contains(report.Errors[0].Message, "not what its evidence gives") {
			t.Errorf("honest %t: %+v, %v", isHonest, report, err)
		}
	}
}
