package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

const (
	buildsPerPage = 50
	maxRecurring  = 10
	maxGapRows    = 20
	trendBars     = 16
)

type overview struct {
	inventory
	Live                              bool
	Failed, Signals, Distinct, Unseen int
	Categories                        []category
	// Recurring are the most frequent of the RecurringTotal failures that several builds have.
	Recurring      []*recurring
	RecurringTotal int
	GapTotal       int
	Gaps           []providers.Gap
	// Damaged says that some of a snapshot's evidence could not be examined.
	Damaged bool

	Filter filter
	// Listed is one page of the Matching builds.
	Listed   []run
	Matching int
	Pages    pages
}

type category struct {
	Name, Width string
	Signals     int
}

type recurring struct {
	// Failure is as the latest build has it.
	history.Failure
	Builds, Retried int
	Latest          run
	Trend           trend
}

type filter struct{ Text, Category, Signature string }

// Active reports whether it leaves anything out.
func (f filter) Active() bool { return f != filter{} }

func (f filter) allows(r run) bool {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(f.Text)) }
	named := has(fmt.Sprint(r.Pipeline, " #", r.Number(), " ", r.Branch, " ", shortBranch(r.Branch), " ", words(r.State)))
	return named && f.Category == "" && f.Signature == "" || slices.ContainsFunc(r.Failures, func(failure history.Failure) bool {
		return cmp.Or(f.Category, string(failure.Category)) == string(failure.Category) &&
			cmp.Or(f.Signature, failure.Signature) == failure.Signature && (named || has(failure.Test+" "+failure.Message))
	})
}

func overviewPage(r *http.Request, env *tools.Env) (page, error) {
	o, err := summarise(r.Context(), env)
	if err != nil {
		return page{}, err
	}
	query := r.URL.Query()
	o.Filter = filter{strings.TrimSpace(query.Get("q")), query.Get("category"), query.Get("signature")}
	matching := slices.DeleteFunc(slices.Clone(o.Runs), func(r run) bool { return !o.Filter.allows(r) })
	o.Matching = len(matching)
	o.Listed, o.Pages = paginate(matching, query, buildsPerPage, "#builds")
	return page{Template: "overview", Title: "Overview", Section: "overview", Body: o}, nil
}

func summarise(ctx context.Context, env *tools.Env) (*overview, error) {
	inv, err := takeInventory(ctx, env)
	if err != nil {
		return nil, err
	}
	o := &overview{inventory: inv, Live: env.Snapshot == nil}
	o.tally()
	if env.Snapshot != nil {
		o.GapTotal, o.Gaps = len(env.Snapshot.Gaps), gapRows(env.Snapshot.Gaps)
		// The inventory has warned of any error.
		examined, _ := env.History.Find(ctx, history.Query{})
		o.Damaged = len(examined.Damage) > 0
	}
	return o, nil
}

func gapRows(gaps []manifest.Gap) (rows []providers.Gap) {
	for _, gap := range text.First(gaps, maxGapRows) {
		rows = append(rows, providers.Gap{Kind: label(gap.Code), Message: text.WithoutPaths(string(tools.Shown(gap.Message)))})
	}
	return rows
}

// tally counts by signal, since one build can fail for unrelated reasons.
func (o *overview) tally() {
	categories, signatures := map[string]int{}, map[string]*recurring{}
	var examined []run
	for _, r := range o.Runs {
		if tone(r.State) == toneBad || r.State == "" && len(r.Failures) > 0 {
			o.Failed++
		}
		if r.Examined || r.Passed {
			examined = append(examined, r)
		} else {
			o.Unseen++
		}
		for _, failure := range r.Failures {
			o.Signals++
			categories[string(failure.Category)]++
			seen := cmp.Or(signatures[failure.Signature], &recurring{Failure: failure, Latest: r})
			if seen.Builds++; failure.PassedOnRetry {
				seen.Retried++
			}
			signatures[failure.Signature] = seen
		}
	}
	for name, signals := range categories {
		o.Categories = append(o.Categories, category{name, percent(float64(signals), float64(o.Signals)), signals})
	}
	text.Sort(o.Categories, func(a, b category) int { return cmp.Or(b.Signals-a.Signals, strings.Compare(a.Name, b.Name)) })

	repeated := slices.DeleteFunc(slices.SortedFunc(maps.Values(signatures), func(a, b *recurring) int {
		return cmp.Or(b.Builds-a.Builds, b.Latest.Time.Compare(a.Latest.Time.Time), strings.Compare(a.Signature, b.Signature))
	}), func(r *recurring) bool { return r.Builds < 2 })
	o.Distinct, o.RecurringTotal, o.Recurring = len(signatures), len(repeated), text.First(repeated, maxRecurring)
	slices.Reverse(examined)
	for _, r := range o.Recurring {
		r.Trend = trendOf(examined, r.Signature)
	}
}

// trend is how often a failure occurs, by the order of builds and not by time, so that a quiet weekend is no recovery.
type trend struct {
	Bars       []bar
	Word, Says string
}

// bar is in a box that is 96 wide and 24 high.
type bar struct {
	X, Y, Width, Height int
	Empty               bool
}

func trendOf(oldestFirst []run, signature string) (t trend) {
	hits := func(runs []run) (n int) {
		for _, r := range runs {
			if slices.ContainsFunc(r.Failures, func(f history.Failure) bool { return f.Signature == signature }) {
				n++
			}
		}
		return n
	}
	total := len(oldestFirst)
	bars := min(total, trendBars)
	for i := range bars {
		group := oldestFirst[i*total/bars : (i+1)*total/bars]
		n, step := hits(group), 96/bars
		height := 2 + (22*n+len(group)-1)/len(group)
		t.Bars = append(t.Bars, bar{i * step, 24 - height, step - 2, height, n == 0})
	}
	older, newer := oldestFirst[:total/2], oldestFirst[total/2:]
	before, after := hits(older), hits(newer)
	t.Says = fmt.Sprintf("In %d of the older %d builds, and %d of the newer %d", before, len(older), after, len(newer))
	// The shares, over one denominator.
	switch was, is := before*len(newer), after*len(older); {
	case before == 0:
		t.Word = "new"
	case after == 0:
		t.Word = "gone"
	case 2*is >= 3*was && after-before > 1:
		t.Word = "rising"
	case 2*was >= 3*is && before-after > 1:
		t.Word = "falling"
	default:
		t.Word = "steady"
	}
	return t
}

// pages places one page among the others.
type pages struct {
	Number, Total  int
	Previous, Next string
}

func paginate[T any](all []T, query url.Values, size int, fragment string) ([]T, pages) {
	asked, _ := strconv.Atoi(query.Get("page"))
	p := pages{Total: max((len(all)+size-1)/size, 1)}
	p.Number = min(max(asked, 1), p.Total)
	to := func(number int) string {
		if number < 1 || number > p.Total {
			return ""
		}
		query.Set("page", strconv.Itoa(number))
		return "?" + query.Encode() + fragment
	}
	p.Previous, p.Next = to(p.Number-1), to(p.Number+1)
	return text.First(all[(p.Number-1)*size:], size), p
}
