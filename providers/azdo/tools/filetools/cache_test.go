package filetools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
)

// onDisk puts the real cache in place of the one in memory.
func (f fixture) onDisk(off bool) fixture {
	origins := map[string]providers.Origin{"azdo": f.env.Source.(testenv.MemoryCache).Origin}
	stored := must(cache.New(cache.Options{Providers: all.At(all.Sites{}), Base: f.TempDir(), Origins: origins, Off: off}))
	f.Cleanup(func() { must(0, stored.Close()) })
	f.env = new(*f.env)
	f.env.Source = stored
	return f
}

func TestADerivedMemberIsScrubbedAsAStoredOneIs(t *testing.T) {
	const link, glob = "https://x.blob.core.windows.net/c/f", `"all":true,"memberPattern":"*"`
	zip := simci.Zip(member("Logs/a.log", link+"?sv=1&sig=abcdefgh"), member("Logs/b.bin", "\x00"+link+"?sig=abcdefgh"))
	f := newFixture(t, []simci.Artifact{{ID: 1, Name: "Logs", Archive: &zip}})
	want := "Logs ok; a.log ok " + link + "?sv=1&sig=***; b.bin ok \x00" + link + "?sig=abcdefgh"
	for _, off := range []bool{false, true} {
		out := f.onDisk(off).artifacts(glob)
		if f.want(out, 0, want); out.StreamedBytes != zip.Size() {
			t.Errorf("streamed %d with the cache off: %t", out.StreamedBytes, off)
		}
	}
	f.artifacts(`"all":true`)
	f.want(f.replay().artifacts(glob), 0, strings.ReplaceAll(want, " ok", " cached"))
}

func benchmarkMembers(b *testing.B, members []simci.Member) {
	f := newFixture(b, []simci.Artifact{{ID: 1, Name: "Logs", Members: members}})
	b.ReportAllocs()
	for b.Loop() {
		if out := f.onDisk(false).artifacts(`"all":true,"memberPattern":"**/*.binlog"`); !out.OK || out.Bytes == 0 {
			b.Fatalf("%+v", out)
		}
	}
}

func BenchmarkOneMemberOfTwoGiB(b *testing.B) {
	benchmarkMembers(b, []simci.Member{{Path: "large.bin", Content: simci.Random(1, 2<<30)}, member("log/Build.binlog", "wanted")})
}

func BenchmarkAThousandMembers(b *testing.B) {
	var members []simci.Member
	for i := range 1000 {
		members = append(members, member(fmt.Sprint(i, ".binlog"), fmt.Sprint(i)))
	}
	benchmarkMembers(b, members)
}
