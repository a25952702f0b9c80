package triage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Source is the kind of evidence that a finding rests on.
type Source string

// The sources, from the most reliable.
const (
	SourceTests      Source = "test results"
	SourceReport     Source = "test report"
	SourceIssue      Source = "issue"
	SourceLog        Source = "log"
	SourceAnnotation Source = "annotation"
	SourceStatus     Source = "status"
)

const maxCluesPerUnit = 500

// clue is a signal in one unit.
type clue struct {
	extract.Signal
	source Source
	more   *providers.Call
	known  []knownissues.Match
	// behind is what the log shows behind a message that only says that a command failed.
	behind *extract.Signal
}

func (c clue) structured() bool { return c.source == SourceTests || c.source == SourceReport }

// examined is a unit and what its own evidence says.
type examined struct {
	*unit
	*Options
	clues []clue
	// known are the matches in the unit's log and other text, as against those in a clue's own.
	known []knownissues.Match
	// ending is the last that the log says, where nothing in it looks like a failure.
	ending     *extract.Signal
	discounted []extract.Signal
	proof      extract.Proof
	omitted    int
	gaps       providers.Gaps
	// mayReadLog is false past the limit on logs.
	mayReadLog bool
}

// verdictOnly matches the errors that do not even say what failed.
var verdictOnly = text.LazyRegexp(`(?i)^(##\[error\])?(\(\w+=\w+\) )?(build failed( \(exit code '?-?\d+'?\)| with exit code -?\d+)?\.?( check errors above\.)?|` +
	`(\S+ exited|process completed) with (exit )?code '?-?\d+'?\.?|the operation was cancell?ed\.?)\s*$`)

// isWrapper reports a signal that passes on another's failure.
func isWrapper(s extract.Signal) bool { return s.Relay }

// isClassified reports a signal whose own shape gives its category.
func isClassified(s extract.Signal) bool { return s.Category != extract.CategoryUnknown && !s.Inferred }

// isLastLine reports a signal that is only what a step printed last, and not known to be about its failure.
func isLastLine(s extract.Signal) bool { return s.Origin.Parser == "last-line" }

// isCause reports a signal that tells what kind of thing went wrong, first hand.
func isCause(s extract.Signal) bool { return isClassified(s) && !isWrapper(s) && !s.Flaky }

func (e *examined) has(test func(extract.Signal) bool) bool {
	return slices.ContainsFunc(e.clues, func(c clue) bool { return test(c.Signal) })
}

func (e *examined) add(s extract.Signal, source Source, more *providers.Call, texts ...string) {
	if len(e.clues) == maxCluesPerUnit {
		e.omitted++
		return
	}
	c := clue{Signal: s, source: source, more: cmp.Or(more, e.More)}
	for _, text := range texts {
		c.known = append(c.known, e.Rules.MatchText(text)...)
	}
	if source == SourceLog && e.Console {
		c.known = slices.DeleteFunc(c.known, func(match knownissues.Match) bool { return match.Rule.ExcludeConsoleLog })
	}
	e.clues = append(e.clues, c)
}

// readListed takes what the provider has already told.
func (e *examined) readListed() {
	for _, test := range e.Tests {
		s := extract.FromTest(test.Name, test.Class, test.Message, test.Stack)
		if test.Flaky {
			s = s.PassedOnRetry()
		}
		e.add(s, SourceTests, test.More, test.Message, test.Stack)
	}
	e.omitted += e.MoreTests
	var more *providers.Call
	if e.Log != nil {
		more = e.Log.More
	}
	e.addMessages(e.Issues, SourceIssue, more)
	for _, text := range slices.Concat(e.Issues, e.Annotations, e.Remarks, []string{e.Status}) {
		e.known = append(e.known, e.Rules.MatchText(text)...)
	}
}

func (e *examined) addMessages(messages []string, source Source, more *providers.Call) {
	for i := 0; i < len(messages); i++ {
		message := messages[i]
		s, ok := extract.FromMessage(message)
		if !ok || e.saysNothing(message) || e.discounts(s, false) {
			continue
		}
		// A package manager may say in its next message why the package could not be had.
		if s.Category == extract.CategoryDependency && i+1 < len(messages) {
			both := message + "\n" + messages[i+1]
			if whole, _ := extract.FromMessage(both); explains(whole, s) {
				s, message = whole, both
				i++
			}
		}
		e.add(s, source, more, message)
	}
}

// explains reports that a signal is the same missing dependency as another, with the reason why it is no such thing.
func explains(whole, part extract.Signal) bool {
	const sharedBytes = 100
	return part.Category == extract.CategoryDependency && whole.Category != part.Category && len(whole.Message) > len(part.Message) &&
		strings.HasPrefix(whole.Message, part.Message[:min(len(part.Message), sharedBytes)])
}

// needsCause reports that the log may say more than the provider has. A crash can follow failed tests, and an outage can
// be behind a missing dependency.
func (e *examined) needsCause() bool {
	settles := func(s extract.Signal) bool { return isCause(s) && s.Category != extract.CategoryDependency }
	return e.Log != nil && !e.Log.NoCause && (e.MoreIssues || e.Cause != "" || !e.has(settles))
}

func (e *examined) wantsLog() bool { return e.needsCause() || e.Log != nil && !e.Rules.Empty() }

// readBodies reads the reports and the log. Each that fails is a gap, and leaves the others to answer.
func (e *examined) readBodies(ctx context.Context) error {
	needsCause := e.needsCause()
	for _, files := range e.Archives {
		err := e.readReports(ctx, files)
		switch failure := providers.AsError(err); {
		case providers.IsKind(err, providers.NotInSnapshot):
			e.gaps.Addf(providers.GapNotCollected, "logs stand in for a test report: %s", failure.Message)
		case failure != nil:
			e.gaps.AddAbout(failure, "logs stand in for a test report of "+e.Name)
		case err != nil:
			return err
		}
	}
	err := e.readLogs(ctx, needsCause)
	if len(e.clues) == 0 {
		e.addMessages(e.Annotations, SourceAnnotation, nil)
	}
	return e.gaps.Absorb(err)
}

func (e *examined) readLogs(ctx context.Context, needsCause bool) (err error) {
	if !e.mayReadLog {
		return nil
	}
	// If a step's own lines show nothing the whole log is read, since the step may only be checking on another.
	if part := during(e.Log.From.Time, e.Log.To.Time); needsCause && part != nil {
		err = e.withLog(ctx, func(log io.Reader) error { return e.readLog(ctx, part(log), false) })
		needsCause = err == nil && len(e.clues) == 0
	}
	if needsCause && !e.OnlyPart {
		err = e.withLog(ctx, func(log io.Reader) error { return e.readLog(ctx, log, true) })
	}
	if err == nil && !e.Rules.Empty() {
		err = e.withLog(ctx, func(log io.Reader) error {
			matches, err := e.Rules.MatchLog(ctx, log, e.Console)
			e.known = append(e.known, matches...)
			return err
		})
	}
	return err
}

// withLog reads a log that was never written as an empty one.
func (e *examined) withLog(ctx context.Context, read func(io.Reader) error) error {
	log, err := e.Log.Open(ctx)
	if errors.Is(err, providers.ErrNoLog) {
		return read(strings.NewReader(""))
	} else if err != nil {
		return err
	}
	defer log.Close()
	if short := log.Entry().Shortfall; short != nil && e.Log.Shortfall == nil {
		e.Log.Shortfall = short
		e.gaps.Add(short)
	}
	return read(providers.NewReader(log))
}

// extract makes a gap of a file that cannot be understood.
func (e *examined) extract(ctx context.Context, name string, file io.Reader) (extract.Result, error) {
	result, err := extract.Extract(ctx, file)
	if err != nil && providers.AsError(err) == nil && ctx.Err() == nil {
		result.Warnings, err = []string{err.Error()}, nil
	}
	if result.Format != extract.FormatLog {
		for _, warning := range result.Warnings {
			e.gaps.Addf(providers.GapUnreadable, "%s: %s", name, warning)
		}
	}
	return result, err
}

func (e *examined) readReports(ctx context.Context, archive *providers.Archive) error {
	files := Files{Archive: *archive, Source: e.Evidence.Source, Scrubber: e.Scrubber}
	defer files.Close()
	return files.EachReport(ctx, func(path string, file io.Reader) error {
		var more *providers.Call
		if archive.More != nil {
			more = archive.More(path)
		}
		return e.readReport(ctx, archive.Name+"/"+path, file, more)
	})
}

func (e *examined) readReport(ctx context.Context, name string, file io.Reader, more *providers.Call) error {
	result, err := e.extract(ctx, name, file)
	if result.Format != extract.FormatLog {
		for _, s := range result.Signals {
			e.add(s, SourceReport, more, s.Message, s.StackTrace)
		}
		e.omitted += result.Omitted
	}
	return err
}

func (e *examined) readLog(ctx context.Context, log io.Reader, isWhole bool) error {
	result, err := e.extract(ctx, "the log of "+e.Name, log)
	e.proof = result.Proof
	// The last line of a log that was cut short is not the last that its step said.
	if at := slices.IndexFunc(result.Signals, isLastLine); at >= 0 && e.ending == nil && e.Log.Shortfall == nil {
		e.ending = endingOf(result.Signals[at], result.Context)
	}
	result.Signals = slices.DeleteFunc(result.Signals, func(s extract.Signal) bool { return e.discounts(s, isWhole) })
	signals := e.telling(abridgeChains(result.Signals))
	if len(signals) == 0 {
		return err
	}
	switch hasCause := slices.ContainsFunc(signals, isCause); {
	case hasCause && e.MoreIssues:
		e.clues = slices.DeleteFunc(e.clues, func(c clue) bool { return c.source == SourceIssue && isWrapper(c.Signal) })
	case e.explainIssues(signals[0]):
		return nil
	}
	for _, s := range signals {
		e.add(s, SourceLog, e.Log.More, s.Message, s.StackTrace)
	}
	if isCause(signals[0]) {
		e.omitted += result.Omitted
	}
	return nil
}

// endingOf quotes a step's last line with those just before it, since alone it is often half a sentence. It has no
// message, because no one line is known to matter.
func endingOf(last extract.Signal, context []extract.QuotedLine) *extract.Signal {
	const reach = 5
	lead := slices.DeleteFunc(slices.Clone(context), func(line extract.QuotedLine) bool {
		return line.Number >= last.Origin.FirstLine || line.Number < last.Origin.FirstLine-reach
	})
	return &extract.Signal{Quote: append(lead, last.Quote...)}
}

// explainIssues keeps an issue that a tool raised as the finding, since that is what the provider shows people, and
// puts the log's best signal behind it. It reports whether there was such an issue.
func (e *examined) explainIssues(best extract.Signal) bool {
	at := slices.IndexFunc(e.clues, func(c clue) bool { return c.source == SourceIssue && isClassified(c.Signal) })
	if at >= 0 && isWrapper(e.clues[at].Signal) && !isWrapper(best) && !best.Flaky {
		e.clues[at].behind = &best
	}
	for i, c := range e.clues {
		if explains(best, c.Signal) {
			e.clues[i].Signal, e.clues[i].source = best, SourceLog
		}
	}
	return at >= 0
}

// telling picks the signals of a log that are failures of their own. The others are the context of the first, or
// trouble that the step survived.
func (e *examined) telling(signals []extract.Signal) []extract.Signal {
	signals = slices.DeleteFunc(signals, func(s extract.Signal) bool { return isLastLine(s) || e.saysNothing(s.Message) })
	if len(signals) == 0 {
		return nil
	}
	best := signals[max(slices.IndexFunc(signals, func(s extract.Signal) bool { return !isWrapper(s) && !s.Flaky }), 0)]
	return append([]extract.Signal{best}, slices.DeleteFunc(signals, func(s extract.Signal) bool {
		// An exception that nothing caught ends a script, even if the network was behind it.
		ended := s.Category == extract.CategoryCrash || s.Category == extract.CategoryTimeout || isChain(s)
		return s.Signature == best.Signature || !isCause(s) && !s.Flaky || s.Category != best.Category && !ended && s.TestName == ""
	})...)
}
