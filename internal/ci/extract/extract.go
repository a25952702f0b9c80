package extract

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/hlx/hlx/internal/text"
)

// ErrPacked is the answer to gzip, zip or zstd data.
var ErrPacked = errors.New("this is compressed data, not text; unpack it first")

// Extract reads a log or a test report to its end, in bounded memory. The first bytes decide which it is.
func Extract(ctx context.Context, r io.Reader) (Result, error) {
	in := bufio.NewReaderSize(r, 64<<10)
	result, isReport, err := extractReport(ctx, in)
	if !isReport && err == nil {
		// Real logs have stray NULs and other binary output, so only the marks of packed files are refused.
		if head, _ := in.Peek(4); text.IsGzip(head) || text.IsZip(head) || text.IsZstd(head) {
			return Result{}, ErrPacked
		}
		result, err = extractLog(ctx, in)
	}
	if err != nil {
		return Result{}, err
	}
	if extra := len(result.Signals) - MaxSignals; extra > 0 {
		result.Signals, result.Omitted = result.Signals[:MaxSignals], result.Omitted+extra
	}
	if result.Signals == nil {
		result.Signals = []Signal{}
	}
	return result, nil
}

// Shorten returns the result without its least telling part: the context, then the last signal's quote and stack trace,
// then that signal. It reports false if nothing is left to drop.
func (r Result) Shorten() (Result, bool) {
	last := len(r.Signals) - 1
	switch {
	case len(r.Context) > 0:
		r.Context = nil
	case last < 0:
		return r, false
	case r.Signals[last].StackTrace != "" || len(r.Signals[last].Quote) > 0:
		r.Signals = slices.Clone(r.Signals)
		r.Signals[last].StackTrace, r.Signals[last].Quote = "", nil
	default:
		r.Signals, r.Omitted = r.Signals[:last], r.Omitted+1
	}
	return r, true
}
