package extract

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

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
	input, found := &reportInput{ctx: ctx, from: in}, reportSignals{format: result.Format}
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

// reportSignals keeps the first signals of each rank: failed tests, errors outside any test, and flaky tests.
type reportSignals struct {
	format  string
	byRank  [3][]Signal
	omitted int
}

func (r *reportSignals) add(f testreport.Failure) {
	s, kept := FromTest(f.Name, f.Class, f.Message, f.StackTrace), &r.byRank[0]
	s.Origin.Parser, s.Count = r.format, max(f.Attempts, 1)
	if f.File != "" && (f.Line > 0 || s.File == "") {
		s.File, s.Line = bounded(f.File, MaxMessage), f.Line
	}
	switch {
	case f.Flaky:
		s, kept = s.PassedOnRetry(), &r.byRank[2]
	case f.Name == "":
		if general, ok := FromMessage(strings.TrimSpace(f.Message)); ok && general.Category != CategoryUnknown {
			s.Category, s.File, s.Line = general.Category, cmp.Or(s.File, general.File), cmp.Or(s.Line, general.Line)
		}
		kept = &r.byRank[1]
	}
	switch at := slices.IndexFunc(*kept, func(other Signal) bool { return other.Signature == s.Signature }); {
	case at >= 0:
		(*kept)[at].Count += s.Count
	case len(*kept) < MaxSignals:
		*kept = append(*kept, s)
	default:
		r.omitted++
	}
}
