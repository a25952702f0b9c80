package shortfall

import (
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo"
)

func TestOnlyAFrozenCheckerVouchesForALogWithoutReading(t *testing.T) {
	build, source := azdo.BuildRef{Project: azdo.Project{Org: "acme", Name: "web"}, ID: 42}, testenv.Source{}
	source.Put(azdo.ClassLogList.Of(build.IDs()), `{"value":[{"id":1,"lineCount":1},{"id":2,"lineCount":9}]}`)
	source.Put(build.LogRef(1), "one\n")
	for _, frozen := range []bool{false, true} {
		checker := New(all.At(all.Sites{}), frozen)
		if short := checker.CheckKey(t.Context(), source, build.LogRef(1).Key()); short != nil {
			t.Fatal(short)
		}
		vouches := func(id, lines int64) bool {
			return checker.IsKnownWhole(providers.Entry{Key: build.LogRef(id).Key(), Lines: lines})
		}
		if vouches(2, 9) != frozen || vouches(2, 8) || vouches(3, 0) {
			t.Errorf("frozen is %t: whole %t, short %t, unlisted %t", frozen, vouches(2, 9), vouches(2, 8), vouches(3, 0))
		}
	}
}
