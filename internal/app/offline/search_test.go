package offline

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/ci/search"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/snapshot"
)

// The lines that a log lacks may be the ones that match, so the index must not spare it the comparison with its list.
func TestALogThatTheIndexRulesOutIsStillFoundShort(t *testing.T) {
	const lines = 40_000
	build, evidence := azdo.BuildOf(providers.Resource{Org: "o", Project: "p", BuildID: 1}), testenv.Source{}
	for id := range int64(3) {
		var log strings.Builder
		for line := range int64(lines) {
			fmt.Fprintf(&log, "compiling the module numbered: %d\n", line*line*(id+7))
		}
		evidence.Put(build.LogRef(id), log.String())
	}
	evidence.Put(azdo.ClassLogList.Of(build.IDs()),
		fmt.Sprintf(`{"value":[{"id":0,"lineCount":%d},{"id":1,"lineCount":%d},{"id":2,"lineCount":%[1]d},{"id":3}]}`, lines, 2*lines))
	path := filepath.Join(t.TempDir(), "snapshot")
	if err := (snapshot.Writer{Derivers: Derivers()}).Write(t.Context(), path, evidence, &manifest.Manifest{}); err != nil {
		t.Fatal(err)
	}
	env, snap, err := Open(settings.Settings{Snapshot: path})
	if err != nil {
		t.Fatal(err)
	}
	defer snap.Close()
	pattern, _ := search.Compile("segmentation fault", false)
	result, err := search.Run(t.Context(), search.Request{
		Providers: env.Providers, Evidence: env.Evidence(), Index: env.SearchIndex, Pattern: pattern,
		Progress: func(int64, int64) { t.Error("a log was scanned") },
	})
	if err != nil {
		t.Fatal(err)
	}
	isShort := len(result.Gaps) == 1 && result.Gaps[0].Kind == providers.InvalidResponse && result.Gaps[0].Resource.LogID == 1
	if !isShort || result.Searched.Logs != 3 || result.Searched.Lines != 3*lines || result.Absent.Logs != 1 {
		t.Errorf("searched %+v without %+v, with the gaps %v", result.Searched, result.Absent, result.Gaps)
	}
}
