package runtimetools

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
)

// holding returns a call whose Source has one list, in the namespace shop.
func holding(t testing.TB, objectType string, count int, object func(i int) string) call {
	objects := make([]string, count)
	for i := range objects {
		objects[i] = object(i)
	}
	ref, _ := cluster.ObjectsRef(objectType, "shop")
	body, err := json.Marshal(evidence.Output{Argv: []string{"kubectl"}, Status: evidence.StatusOK, Stdout: `{"items":[` + strings.Join(objects, ",") + "]}"})
	if err != nil {
		t.Fatal(err)
	}
	return call{Env: &tools.Env{Source: testenv.Source{ref.Key(): {Data: body}}}}
}

var shop = NamespaceParam{Namespace: "shop"}

func checkBounded(t *testing.T, run Run) {
	t.Helper()
	if !run.Truncated || len(run.Notes) != 2 || len(run.Stdout) > maxStreamRunes || !json.Valid([]byte(run.Stdout)) {
		t.Errorf("stdout has %d bytes, with the notes %q", len(run.Stdout), run.Notes)
	}
}

func TestALongListKeepsItsUnhealthyPods(t *testing.T) {
	c := holding(t, "pods", 500, func(i int) string {
		phase := map[bool]string{true: "Failed", false: "Running"}[i == 499]
		return fmt.Sprintf(`{"metadata":{"name":"web-%03d"},"status":{"phase":%q,"message":"\u001b[31mred\u202e"}}`, i, phase)
	})
	answer, err := getPods(t.Context(), c, podsInput{NamespaceParam: shop})
	if err != nil {
		t.Fatal(err)
	}
	checkBounded(t, answer.Data.Run)
	want := fmt.Sprintf("500 pods in namespace shop, 1 unhealthy; %d shown", len(answer.Data.Items))
	if first := answer.Data.Items[0]; first.Name != "web-499" || first.Message != `red\u202e` || answer.Result != want {
		t.Errorf("%s, starting with %+v", answer.Result, first)
	}
}

func TestALongListKeepsItsNewestEvents(t *testing.T) {
	c := holding(t, "events", 300, func(i int) string {
		when := fmt.Sprintf(`"2026-01-02T03:%02d:%02dZ"`, i/60, i%60)
		times := []string{`"lastTimestamp":` + when, `"lastTimestamp":null,"eventTime":` + when, `"eventTime":"2020-01-01T00:00:00.000001Z","series":{"count":7,"lastObservedTime":` + when + "}"}
		return fmt.Sprintf(`{"metadata":{"name":"e%d"},"reason":"R%d",%s}`, 1000-i, i, times[i%3])
	})
	answer, err := getEvents(t.Context(), c, eventsInput{NamespaceParam: shop})
	if err != nil {
		t.Fatal(err)
	}
	checkBounded(t, answer.Data.Run)
	items := answer.Data.Items
	for i, item := range items {
		if want := fmt.Sprint("R", 300-len(items)+i); item.Reason != want {
			t.Fatalf("item %d is %s, want %s", i, item.Reason, want)
		}
	}
	if items[len(items)-1].Count != 7 || !strings.Contains(answer.Data.Stdout, `"R299"`) || answer.Data.ItemCount != 300 {
		t.Errorf("%s, ending with %+v", answer.Result, items[len(items)-1])
	}
}

func TestACutStaysWithinItsLimitAndKeepsTheEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		runes, alphabet := make([]rune, random.IntN(600)), []rune("aé語 b\n")[:3+random.IntN(4)]
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		text, limit := string(runes), 100+random.IntN(200)
		for _, cut := range []func(string, int) (string, int){keepEnd, keepEnds} {
			got, omitted := cut(text, limit)
			start, end, marked := strings.Cut(got, cutMarker)
			if utf8.RuneCountInString(got) > limit || marked != (omitted > 0) || marked && end == "" ||
				!strings.HasPrefix(text, start) || !strings.HasSuffix(text, end) || utf8.RuneCountInString(start+end)+omitted != len(runes) {
				t.Fatalf("%q cut to %d is %q, less %d", text, limit, got, omitted)
			}
		}
	}
}

func TestOnlyWhatStartsProvidersRunsCode(t *testing.T) {
	all := All()
	for _, tool := range all {
		starts := strings.HasSuffix(tool.Name, "_plan") || strings.HasSuffix(tool.Name, "_validate")
		if starts != (tool.Effects&tools.RunsCode != 0) || starts != tool.Writes() || tool.Needs == "" {
			t.Errorf("%s has the effects %b and needs %q", tool.Name, tool.Effects, tool.Needs)
		}
	}
	if len(all) != 27 {
		t.Errorf("there are %d tools", len(all))
	}
}
