package citools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/ci/testreport"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

func (t *tally) readSuites(ctx context.Context) error {
	list := t.Suites
	if tested, ok := t.RunReader.(providers.Tested); ok {
		list = tested.AllSuites
	}
	suites, err := list(ctx, &t.gaps)
	if err != nil {
		return err
	}
	all := len(suites)
	suites = slices.DeleteFunc(suites, func(s providers.Suite) bool { return s.Superseded })
	if left := all - len(suites); left > 0 {
		t.notes = append(t.notes, fmt.Sprintf("Left out, since a retry ran them again: %s. Triage has their failures.", text.Count(left, "suite")))
	}
	for _, suite := range suites {
		if err := t.gaps.Absorb(t.readRows(ctx, suite)); err != nil {
			return err
		}
	}
	listed := t.Counts
	for i, suite := range slices.DeleteFunc(suites, func(s providers.Suite) bool { return s.Archive == nil }) {
		if err := t.gaps.Absorb(t.readArchive(ctx, suite.Archive, i)); err != nil {
			return err
		}
	}
	t.explainCounts(listed)
	return nil
}

// explainCounts says what the counts do not mean. listed is the part of them that the provider's rows gave.
func (t *tally) explainCounts(listed Counts) {
	switch {
	case t.Counts == Counts{}:
		t.notes = append(t.notes, "No test results were read. Tests may still have run, and said so only in a log.")
	case listed != Counts{} && listed != t.Counts:
		t.notes = append(t.notes, "A test that is both in the provider's list and in a report is counted twice.")
	}
}

func (t *tally) readRows(ctx context.Context, suite providers.Suite) error {
	failed := 0
	addFailure := func(result providers.Result) bool {
		failed++
		t.count(result)
		t.offer(suite.Name, result)
		return true
	}
	for _, test := range suite.Failed {
		addFailure(providers.Result{Test: test, Outcome: providers.Failed})
	}
	if t.Failed += suite.MoreFailed; suite.MoreFailed > 0 {
		t.gaps.Addf(providers.GapLimit, "%d failed tests of %s are counted and not listed", suite.MoreFailed, suite.Name)
	}
	if suite.Rows == nil {
		return nil
	}
	err := suite.Rows.Each(ctx, true, addFailure)
	t.Passed, t.PassedOnRetry = t.Passed+suite.Rows.Passed, t.PassedOnRetry+suite.Rows.Flaky
	if err != nil {
		return err
	}
	t.Other += max(suite.Rows.Total-suite.Rows.Passed-failed, 0)
	if !t.in.All || t.isFull() {
		return nil
	}
	return suite.Rows.Each(ctx, false, func(result providers.Result) bool {
		t.offer(suite.Name, result)
		return !t.isFull()
	})
}

// readArchive reads the reports of an archive, after some others.
func (t *tally) readArchive(ctx context.Context, archive *providers.Archive, others int) error {
	if refusal := cmp.Or(t.env.AllowFileSearch(), triage.RefuseArchive(archive, others)); refusal != nil {
		t.gaps.Addf(providers.GapLimit, "the reports in %s were not read: %v", archive.Name, refusal)
		return nil
	}
	files := triage.Files{Archive: *archive, Source: t.env.Source, Scrubber: t.env.Scrubber()}
	defer files.Close()
	return files.EachReport(ctx, func(path string, file io.Reader) error {
		if path != archive.Name {
			path = archive.Name + "/" + path
		}
		return t.readReport(ctx, path, file)
	})
}

func (t *tally) readReport(ctx context.Context, suite string, file io.Reader) error {
	report, err := testreport.Parse(fileio.Interruptible(ctx, file), testreport.Options{MaxResults: 1, Each: func(from testreport.Result, flaky bool) {
		result := providers.Result{
			Test:    providers.Test{Name: from.TestName, Message: from.ErrorMessage, Stack: from.StackTrace, Flaky: flaky},
			Outcome: providers.Outcome(strings.ToLower(from.Outcome)), Took: durationOf(from.Duration),
		}
		t.count(result)
		t.offer(suite, result)
	}})
	for _, message := range report.RunErrors {
		t.gaps.Addf(providers.GapUnreadable, "%s has an error outside any test, so tests may not have run: %s", suite, message)
	}
	switch {
	case ctx.Err() != nil || providers.AsError(err) != nil:
		return cmp.Or(ctx.Err(), err)
	case err != nil && !errors.Is(err, testreport.ErrNotReport):
		t.gaps.Addf(providers.GapUnreadable, "%s was read only in part: %v", suite, err)
	}
	return nil
}

// durationOf reads a report's 1.5s or 00:00:01.5. It is 0 for anything else.
func durationOf(text string) time.Duration {
	if clock := strings.Split(text, ":"); len(clock) == 3 {
		text = clock[0] + "h" + clock[1] + "m" + clock[2] + "s"
	}
	took, _ := time.ParseDuration(text)
	return max(took, 0)
}
