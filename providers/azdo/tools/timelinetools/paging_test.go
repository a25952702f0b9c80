package timelinetools

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers/azdo"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomRecords has text that grows when escaped, rows too large for any budget, many retries and broken links.
func randomRecords(random *rand.Rand) []azdo.Record {
	records := make([]azdo.Record, 1+random.IntN(60))
	for i := range records {
		issues := make([]string, pick(random, 0, 0, 0, 1, 3, 12))
		for n := range issues {
			issues[n] = pick(random, "warning ", "", failedItem("A", jobA)) +
				strings.Repeat(pick(random, "x", `"<`, "語", "\x1b[1m\x07\r\n"), pick(random, 1, 30, 30, 400))
		}
		parent := random.IntN(i + 1)
		if random.IntN(100) == 0 {
			parent = random.IntN(70)
		}
		records[i] = record(i+1, parent, pick(random, "Stage", "Phase", "Job", "Task", "Task", "Checkpoint", "Checkpoint.Approval"),
			pick(random, "build", "Test", "Monitor Helix", strings.Repeat("<", pick(random, 5, 5, 5, 900))),
			pick(random, "failed", "canceled", "abandoned", "skipped", "succeededWithIssues", "succeeded", "", "novel"), issues...)
		if random.IntN(10) == 0 {
			records[i].PreviousAttempts = []azdo.PreviousAttempt{{Attempt: 1, TimelineID: guid(1000 + random.IntN(8))}}
		}
	}
	random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	return records
}

func randomArgs(random *rand.Rand, records []azdo.Record) tools.Args {
	given := args("limit", pick(random, 1, 3, 10, 1000), "maxResponseBytes", random.IntN(20000),
		"projection", pick(random, "triage", "triage", "compact", "full", "summary"))
	maybe := func(oneIn int, name string, choices ...any) {
		if random.IntN(oneIn) == 0 {
			given.Set(name, pick(random, choices...))
		}
	}
	maybe(2, "filter", "failed", "all", "all", "issues", "incomplete")
	maybe(2, "expand", "none", "children", "descendants", "ancestorsAndChildren", "ancestorsAndDescendants")
	maybe(6, "type", "Phase", "Job", "Task")
	maybe(8, "result", "failed", "none", "succeeded")
	maybe(8, "state", "completed", "running")
	maybe(8, "name", "t", "*i*", strings.Repeat("<", maxNameBytes))
	maybe(10, "parentId", pick(random, records...).ID)
	maybe(4, "includePhase", true)
	maybe(3, "previewChars", 1, 50, 5000)
	maybe(3, "previewIssueLimit", 0, 1, 50)
	maybe(10, "all", true)
	maybe(6, "delivery", "inline", "file", "chunked")
	if random.IntN(4) == 0 {
		given.Set("projection", "full")
		given.Set("recordId", pick(random, records...).ID)
		given.Set("issueLimit", pick(random, 1, 2, 5))
	}
	return given
}

// fetch makes one call, holds it to its budget, and reads the evidence file if there is one.
func (f *fixture) fetch(given tools.Args) TimelineOutput {
	f.t.Helper()
	out := call[TimelineOutput](f, timelineTool, given)
	if !tools.NewBudget(out.RequestedMaxResponseBytes).Fits(out) {
		f.t.Fatalf("%s is over its budget: %s", encode(f.t, given), encode(f.t, out))
	}
	if out.Delivery == nil {
		return out
	}
	file := decode[TimelineOutput](f.t, f.files[decode[string](f.t, out.Continuation.Arguments["evidenceId"])])
	same(f.t, "the file's next and completeness", []any{file.Next, file.Complete}, []any{out.Next, out.Delivery.Complete})
	return file
}

// wholeRows returns a page's rows with the rest of their issues.
func (f *fixture) wholeRows(page TimelineOutput) []Row {
	for window := page; window.IssueNext != nil; {
		id := decode[string](f.t, window.IssueNext.Arguments["recordId"])
		isTarget := func(row Row) bool { return row.ID == id }
		window = f.fetch(window.IssueNext.Arguments)
		row := page.Records[slices.IndexFunc(page.Records, isTarget)]
		row.Issues = append(row.Issues, window.Records[slices.IndexFunc(window.Records, isTarget)].Issues...)
	}
	return page.Records
}

func checkPaging(f *fixture, random *rand.Rand, given tools.Args) {
	// The rows of an unshaped answer with the preview sizes that a page used.
	whole := func(page TimelineOutput) []Row {
		unshaped := maps.Clone(given)
		delete(unshaped, "issueLimit")
		unshaped.Set("previewChars", page.PreviewChars)
		unshaped.Set("previewIssueLimit", page.PreviewIssueLimit)
		out, err := tools.Define(tools.Spec{}, WholeTimeline).Call(f.t.Context(), f.env, unshaped)
		if err != nil {
			f.t.Fatal(err)
		}
		return out.(TimelineOutput).Records
	}
	wanted := map[previewSize][]Row{}
	for next, seen := given, 0; !f.t.Failed(); {
		page := f.fetch(next)
		size := previewSize{page.PreviewIssueLimit, page.PreviewChars}
		if wanted[size] == nil {
			wanted[size] = whole(page)
		}
		want, rows := wanted[size], f.wholeRows(page)
		same(f.t, fmt.Sprintf("rows from %d of %s", seen, encode(f.t, given)), encode(f.t, rows), encode(f.t, want[seen:seen+len(rows)]))
		if page.Complete && len(rows) < len(want) || page.Next != nil && len(rows) == 0 {
			f.t.Fatalf("%s: %d of %d rows, complete %t, next %v", encode(f.t, next), len(rows), len(want), page.Complete, page.Next)
		}
		if seen += len(rows); page.Next == nil {
			same(f.t, "rows in all", seen, len(want))
			return
		}
		if next = page.Continuation.Arguments; random.IntN(2) == 0 {
			next = maps.Clone(given)
			maps.Copy(next, decode[tools.Args](f.t, []byte(encode(f.t, page.Next))))
		}
	}
}

func TestFollowingPagesReproducesTheWholeAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range testenv.Size(20, 6) {
		records := randomRecords(random)
		f := newFixture(t, records...)
		for range 6 {
			checkPaging(f, random, randomArgs(random, records))
		}
	}
}

func TestRecordedTimelinePagesWithinTheSmallestBudget(t *testing.T) {
	checkPaging(recorded(t, "618592"), rand.New(rand.NewPCG(3, 4)), args("maxResponseBytes", 1))
}
