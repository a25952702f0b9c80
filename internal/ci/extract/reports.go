package extract

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/ci/testreport"
)

// extractReport reads in if it holds a test report. Otherwise it only peeks.
func extractReport(ctx context.Context, in *bufio.Reader) (result Result, isReport bool, err error) {
	head, err := in.Peek(min(testreport.SniffBytes, in.Size()))
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a failure, not the end of the input.
		return Result{}, false, err
	}
	if result.Format = testreport.Sniff(head); result.Format == "" {
		return Result{}, false, nil
	}
	input, found := &reportInput{ctx: ctx, from: in}, reportSignals{ctx: ctx, format: result.Format}
	report, err := testreport.Parse(input, testreport.Options{MaxResults: 1, Visit: found.add})
	result.Signals, result.Omitted = slices.Concat(found.byRank[:]...), found.omitted
	switch {
	case err == nil:
		result.Tests = &TestCounts{Total: report.Total, Failed: report.Failed, Skipped: report.Skipped}
	case input.err != nil || len(result.Signals) == 0:
		return Result{}, true, err
	default:
		result.Warnings = []string{bounded(fmt.Sprintf("only the failures before this fault are given, and no totals: %v", err), MaxMessage)}
	}
	return result, true, nil
}

// reportInput ends with its context, and tells a failure to read from a fault of the report.
type reportInput struct {
	ctx  context.Context
	from io.Reader
	err  error
}

func (r *reportInput) Read(p []byte) (int, error) {
	if r.err = r.ctx.Err(); r.err != nil {
		return 0, r.err
	}
	n, err := r.from.Read(p)
	if err != io.EOF {
		r.err = err
	}
	return n, err
}

// The ranks of a report's signals, from the most telling.
const (
	rankFailedTest = iota
	rankRunError
	rankDoubtfulTest
	rankFlakyTest
	reportRanks
)

// maxOutputsRead bounds the tests of one report whose output is read as a log.
const maxOutputsRead = 4 * MaxSignals

// reportSignals keeps the first signals of each rank.
type reportSignals struct {
	ctx         context.Context
	format      string
	byRank      [reportRanks][]Signal
	omitted     int
	outputsRead int
}

func (r *reportSignals) add(f testreport.Failure) {
	signals := r.fromOutput(f)
	if len(signals) == 0 {
		signals = []Signal{unexplained(f)}
	}
	for _, s := range signals {
		s.Origin.Parser, s.Count = r.format, max(f.Attempts, 1)
		if f.File != "" && (f.Line > 0 || s.File == "") {
			s.File, s.Line = bounded(f.File, MaxMessage), f.Line
		}
		switch {
		case f.Flaky:
			r.keep(rankFlakyTest, s.PassedOnRetry())
		case f.Name == "":
			r.keep(rankRunError, outsideTests(s, f))
		case f.Doubtful:
			r.keep(rankDoubtfulTest, s)
		default:
			r.keep(rankFailedTest, s)
		}
	}
}

// outsideTests gives an error that is no test's the category and place that its text has in a log.
func outsideTests(s Signal, f testreport.Failure) Signal {
	if f.NotBuilt {
		s.Category = CategoryBuild
	}
	general, ok := FromMessage(strings.TrimSpace(f.Message))
	if ok && general.Category != CategoryUnknown && !general.Inferred {
		s.Category, s.File, s.Line = general.Category, cmp.Or(s.File, general.File), cmp.Or(s.Line, general.Line)
	}
	return s
}

// keep folds a signal into its like. A failure that is certain anywhere in the report has that rank.
func (r *reportSignals) keep(rank int, s Signal) {
	same := func(other Signal) bool { return other.Signature == s.Signature }
	if rank == rankDoubtfulTest && slices.ContainsFunc(r.byRank[rankFailedTest], same) {
		rank = rankFailedTest
	}
	if at := slices.IndexFunc(r.byRank[rankDoubtfulTest], same); at >= 0 && rank == rankFailedTest {
		s.Count += r.byRank[rankDoubtfulTest][at].Count
		r.byRank[rankDoubtfulTest] = slices.Delete(r.byRank[rankDoubtfulTest], at, at+1)
	}
	kept := &r.byRank[rank]
	switch at := slices.IndexFunc(*kept, same); {
	case at >= 0:
		(*kept)[at].Count += s.Count
	case len(*kept) < MaxSignals:
		*kept = append(*kept, s)
	default:
		r.omitted++
	}
}

// fromOutput reads what a test printed as a log, for a failure with only a stock message. Such a test is often a whole
// program, and each test that failed within it is a signal.
func (r *reportSignals) fromOutput(f testreport.Failure) (signals []Signal) {
	output := cmp.Or(f.Output, f.SuiteOutput)
	if output == "" || r.outputsRead == maxOutputsRead {
		return nil
	}
	r.outputsRead++
	log, _ := extractLog(r.ctx, strings.NewReader(output)) // Only the context can fail it, and that ends the report too.
	for i, cause := range log.Signals {
		isThisTest := cause.TestName != "" && lastName(cause.TestName) == lastName(f.Name)
		isOwn := f.Output != "" && (i == 0 || cause.TestName != "")
		if !cause.Flaky && (isThisTest || isOwn) {
			signals = append(signals, causedBy(f, cause))
		}
	}
	return signals
}

// lastName returns a test's name without what qualifies it.
func lastName(test string) string {
	test = strings.TrimSuffix(test, "()")
	return test[strings.LastIndexAny(test, ".:")+1:]
}

// causedBy describes a failed test by a signal of its output. A test that was stopped needs more than a complaint.
func causedBy(f testreport.Failure, cause Signal) Signal {
	message, ended := cause.Message, stockEndings[strings.ToLower(f.Message)]
	if cause.TestName != "" && lastName(cause.TestName) != lastName(f.Name) {
		message = cause.TestName + ": " + message
	}
	if ended == CategoryTimeout && (cause.Category == CategoryUnknown || cause.Inferred) {
		message = f.Message
	}
	s := FromTest(f.Name, f.Class, message, cmp.Or(cause.StackTrace, f.StackTrace))
	if cause.File != "" {
		s.File, s.Line = cause.File, cause.Line
	}
	// No other category is taken over: a test may well print a network error that it expects.
	if !cause.Inferred && (cause.Category == CategoryCrash || cause.Category == CategoryTimeout) {
		s.Category = cause.Category
	}
	s.Category = cmp.Or(ended, s.Category)
	return s
}

// unexplained describes a failure by its own text. In place of a stock message, a test's last words tell failures apart.
func unexplained(f testreport.Failure) Signal {
	message, ended := f.Message, stockEndings[strings.ToLower(f.Message)]
	if f.Output != "" && ended == "" {
		for line := range strings.Lines(f.StackTrace) {
			if strings.ContainsFunc(line, unicode.IsLetter) {
				message = line
			}
		}
	}
	s := FromTest(f.Name, f.Class, message, f.StackTrace)
	s.Category = cmp.Or(ended, s.Category)
	return s
}

// stockEndings are the messages by which CTest, Bazel and nextest say that a test did not end by itself.
var stockEndings = map[string]Category{
	"timeout": CategoryTimeout, "timed out": CategoryTimeout, "test timeout": CategoryTimeout,
	"segfault": CategoryCrash, "illegal": CategoryCrash, "numerical": CategoryCrash,
	"subprocess aborted": CategoryCrash, "child aborted": CategoryCrash, "test abort": CategoryCrash,
}
