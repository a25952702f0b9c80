package offline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/snapshot"
)

// publishedIdentity ties explanations to one snapshot, or to all versions in one daemon's folder that were collected
// with the same credentials. Another snapshot may be shown to other people.
func publishedIdentity(header manifest.Header, dir string) func(context.Context, string) (string, error) {
	return func(context.Context, string) (string, error) {
		scope := header.Overview().ID
		parent, err := filepath.Abs(filepath.Dir(dir))
		if _, absent := os.Stat(filepath.Join(parent, snapshot.LatestName)); absent == nil {
			scope = parent
		}
		identity := fmt.Sprintf("snapshot %q", scope)
		for _, partition := range header.Auth.Partitions() {
			identity += fmt.Sprintf(" %q", partition)
		}
		return identity, err
	}
}
