package testreport

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

const (
	maxMessage   = 500
	maxStack     = 1000
	maxName      = 1000
	maxRunErrors = 10
	cutMarker    = "... (truncated)"
)

// verdict is how a test is counted. A later one has the stronger claim to a row.
type verdict int

const (
	passed verdict = iota
	skipped
	failed
)

func (v verdict) String() string { return [...]string{"Passed", "Skipped", "Failed"}[v] }

// tally counts every test and keeps the rows that matter most.
type tally struct {
	opts   Options
	report Report
	rows   [failed + 1][]row
	kept   int

	// held are the tries that are not counted yet. tries and failedTries count all that were read.
	held               []try
	heldBytes          int
	tries, failedTries int
	classes            trxClasses
}

type row struct {
	position int
	result   Result
}

func newTally(opts Options) *tally {
	if opts.MaxResults <= 0 {
		opts.MaxResults = DefaultMaxResults
	}
	return &tally{opts: opts}
}

func (t *tally) add(v verdict, r Result, flaky bool) {
	if t.opts.Each != nil {
		counted := r
		counted.Outcome = v.String()
		t.opts.Each(counted, flaky)
	}
	t.report.Total++
	switch v {
	case passed:
		t.report.Passed++
	case skipped:
		t.report.Skipped++
	case failed:
		t.report.Failed++
	}
	if (v != passed || t.opts.IncludePassed) && t.makeRoom(v) {
		t.rows[v] = append(t.rows[v], row{t.report.Total, Result{
			TestName:     cut(r.TestName, maxName),
			Outcome:      cut(r.Outcome, maxName),
			Duration:     cut(r.Duration, maxName),
			ComputerName: cut(r.ComputerName, maxName),
			ErrorMessage: cut(r.ErrorMessage, maxMessage),
			StackTrace:   cut(r.StackTrace, maxStack),
		}})
	}
}

// makeRoom finds a place for a row, if need be that of the latest row with a weaker claim.
func (t *tally) makeRoom(v verdict) bool {
	if t.kept < t.opts.MaxResults {
		t.kept++
		return true
	}
	t.report.Truncated = true
	for weaker := range v {
		if n := len(t.rows[weaker]); n > 0 {
			t.rows[weaker] = t.rows[weaker][:n-1]
			return true
		}
	}
	return false
}

// newTry returns a try with its failure, if it failed. about has what r does not say of that.
func newTry(v verdict, r Result, about Failure) try {
	one := try{Result: r, verdict: v}
	if v == failed {
		about.Name, about.Message, about.StackTrace = cmp.Or(about.Name, r.TestName), r.ErrorMessage, r.StackTrace
		one.about = new(about)
	}
	return one
}

func (t *tally) visit(f Failure) {
	switch {
	case t.opts.Visit == nil:
	case f.testID != "":
		t.classes.hold(t, f)
	default:
		t.opts.Visit(f)
	}
}

func (t *tally) addRunError(f Failure) {
	if f.Message = strings.TrimSpace(f.Message); f.Message == "" {
		return
	}
	if t.visit(f); len(t.report.RunErrors) < maxRunErrors {
		t.report.RunErrors = append(t.report.RunErrors, cut(f.Message, maxMessage))
	}
}

func lineNumber(text string) int {
	if line, err := strconv.Atoi(text); err == nil && line > 0 {
		return line
	}
	return 0
}

func (t *tally) result() Report {
	rows := slices.Concat(t.rows[:]...)
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.position, b.position) })
	t.report.Results = make([]Result, len(rows))
	for i, r := range rows {
		t.report.Results[i] = r.result
	}
	return t.report
}

func cut(text string, maxRunes int) string {
	return logtext.Shorten(strings.ToValidUTF8(text, "\ufffd"), maxRunes, cutMarker)
}

func seconds(value string) string {
	if value == "" {
		return ""
	}
	return value + "s"
}
