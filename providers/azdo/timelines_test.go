package azdo_test

import (
	"fmt"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

func TestKeptTimelinesFollowTheSourceAndSurviveTheirReaders(t *testing.T) {
	source := testenv.Source{}
	reader := azdo.Reader{Source: source, BuildRef: azdo.BuildOf(providers.Resource{Org: "o", Project: "p", BuildID: 1}), KeepTimelines: true}
	for turn := range 400 {
		name := fmt.Sprint(turn / 2 % 100)
		source.Put(reader.TimelineRef(""), `{"records":[{"name":"`+name+`"}]}`)
		timeline, _, err := reader.Timeline(t.Context(), "")
		if err != nil || timeline.Records[0].Name != name {
			t.Fatalf("got %+v, %v, want the record %s", timeline, err, name)
		}
		timeline.Records[0].Name = "changed"
	}
	clear(source)
	if _, _, err := reader.Timeline(t.Context(), ""); err == nil {
		t.Error("a timeline that the source refuses was served")
	}
}
