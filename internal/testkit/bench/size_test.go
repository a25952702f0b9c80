package bench

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/snapshot"
)

func BenchmarkPack(b *testing.B) {
	logs := realLogs(b, "series/terraform-quick-checks")
	snap := must(snapshot.Open(snapshotOf(b, buildsOf(contentsOf(logs), 1), "--log-scope", "all"), snapshot.Options{}))
	defer snap.Close()
	files, raw := snap.Header().Snapshot, size(len(bytes.Join(logs, nil)))
	pack := size(files.Pack.Bytes)
	report(b, fmt.Sprintf("Times that `evidence.pack` of %d builds is smaller than their logs", len(logs)), pack, raw, over(raw, pack), atLeast(11))
	report(b, "Bytes of `evidence.db` for a key", size(files.Index.Bytes), fmt.Sprint(files.Keys, " keys"),
		float64(files.Index.Bytes)/float64(files.Keys), atMost(512))
}

func BenchmarkBinary(b *testing.B) {
	bytes := size(must(os.Stat(hlxtest.Binary(b))).Size())
	addRow(b, "The stripped binary", shown(bytes), "", "")
	mark(b, "Megabytes of the stripped binary", over(bytes, 1e6), atMost(40))
}
