package azdo

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// heldTests is what is held of one test run's results: lists by outcome, and single results with their sub-results.
type heldTests struct {
	reader Reader
	id     int64
	// key is the first that is held.
	key     providers.Key
	pages   []providers.Ref
	details map[int64]bool
	// listsFailures says that one of the lists has every kind of failure.
	listsFailures bool
}

func (x index) Tests(run providers.Holding) (lists []providers.TestList) {
	held := x.testRuns(run)
	for _, id := range slices.Sorted(maps.Keys(held)) {
		lists = append(lists, providers.TestList{Key: held[id].key, Failures: held[id].failures})
	}
	return lists
}

func (x index) testRuns(run providers.Holding) map[int64]*heldTests {
	held := map[int64]*heldTests{}
	for _, entry := range run.Below(run.Record.Key() + "/testruns") {
		ref, other := providers.Resolve([]*providers.Class{ClassTestResults, ClassTestResult}, entry.Key)
		if other != nil {
			continue
		}
		if held[ref.RunID] == nil {
			held[ref.RunID] = &heldTests{reader: readerOf(x.in.Source, run.Record), id: ref.RunID, key: entry.Key, details: map[int64]bool{}}
		}
		held[ref.RunID].add(ref, entry)
	}
	return held
}

func (t *heldTests) add(ref providers.Ref, entry providers.Entry) {
	if ref.Class == ClassTestResult {
		t.details[ref.ResultID] = true
		return
	}
	outcomes := Outcomes(strings.Split(ref.Outcomes, ","))
	if !slices.ContainsFunc(outcomes, FailureOutcomes().Has) {
		return
	}
	t.listsFailures = t.listsFailures || outcomes.Covers(FailureOutcomes())
	// The page that this one promises is read too, so that its absence is a gap.
	if t.pages = append(t.pages, ref); entry.More {
		t.pages = append(t.pages, ref.AtPage(ref.Page+1))
	}
}

// results visits each result once, in full where that is held. What cannot be read goes to miss.
func (t *heldTests) results(ctx context.Context, visit func(TestResult) error, miss func(error) error) error {
	text.Sort(t.pages, func(a, b providers.Ref) int {
		return cmp.Or(cmp.Compare(a.Outcomes, b.Outcomes), cmp.Compare(a.Page, b.Page))
	})
	t.pages = slices.Compact(t.pages)
	seen := map[int64]bool{}
	once := func(row TestResult) error {
		if seen[row.ID] {
			return nil
		}
		if seen[row.ID] = true; t.details[row.ID] {
			full, err := t.reader.TestResult(ctx, t.id, row.ID)
			if err != nil {
				return cmp.Or(miss(err), visit(row))
			}
			full.ErrorMessage, full.StackTrace = cmp.Or(full.ErrorMessage, row.ErrorMessage), cmp.Or(full.StackTrace, row.StackTrace)
			row = full
		}
		return visit(row)
	}
	for _, ref := range t.pages {
		page, err := providers.Read[struct{ Value []TestResult }](ctx, t.reader.Source, ref)
		if err := miss(err); err != nil {
			return err
		}
		for _, row := range page.Value {
			if FailureOutcomes().Has(row.Outcome) {
				if err := once(row); err != nil {
					return err
				}
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(t.details)) {
		if err := once(TestResult{ID: id}); err != nil {
			return err
		}
	}
	return nil
}

// failures implements providers.TestList. A test that passed on a retry has parts that failed.
func (t *heldTests) failures(ctx context.Context, visit func(string, []providers.TestText) error, miss func(error) error) error {
	return t.results(ctx, func(result TestResult) error {
		parts, name := FailedSubResults(result.SubResults), cmp.Or(result.AutomatedTestName, result.TestCaseTitle)
		if !FailureOutcomes().Has(result.Outcome) && len(parts) == 0 {
			return nil
		}
		title := result.TestCaseTitle
		if strings.Contains(title, name) {
			name = title
		}
		if strings.Contains(name, title) {
			title = ""
		}
		ids := providers.Resource{RunID: t.id, ResultID: result.ID}
		texts := []providers.TestText{{IDs: ids, Name: name + "\n" + title, Message: result.ErrorMessage, Stack: result.StackTrace}}
		for _, part := range parts {
			ids.SubResultID = part.ID
			texts = append(texts, providers.TestText{IDs: ids, Name: part.DisplayName, Message: part.ErrorMessage, Stack: part.StackTrace})
		}
		return visit(name, texts)
	}, miss)
}
