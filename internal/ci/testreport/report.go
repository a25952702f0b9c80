// Package testreport reads TRX, xUnit, JUnit, NUnit and go test -json reports as a stream.
package testreport

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Values of Report.Format.
const (
	FormatTRX    = "trx"
	FormatXUnit  = "xunit"
	FormatJUnit  = "junit"
	FormatNUnit2 = "nunit2"
	FormatNUnit3 = "nunit3"
	FormatGoTest = "gotest-json"
)

// DefaultMaxResults applies when Options.MaxResults is not positive.
const DefaultMaxResults = 200

// ErrNotReport marks input in none of the formats. A report that is damaged gives another error.
var ErrNotReport = errors.New("not a TRX, xUnit, JUnit, NUnit or go test -json report")

// Options chooses the rows that Parse lists. It never changes the counts.
type Options struct {
	IncludePassed bool
	MaxResults    int
	// Visit, if set, is told of every failure, whatever MaxResults says, and even if the report later proves damaged.
	// An error outside any test may come ahead of the tests before it, which wait for their retries.
	Visit func(Failure)
	// Each, if set, is told of every test likewise, with Passed, Failed or Skipped as its outcome. Its text is a Failure's.
	// A flaky test passed on retry, and has the text of its first failure.
	Each func(r Result, flaky bool)
}

// Failure is a test that failed, or an error outside any test, which has no Name. Its text is not cut to the size of
// a Result, only to some tens of kilobytes, and may hold invalid UTF-8 and terminal controls.
type Failure struct {
	// Name is as the producer wrote it, so it may repeat Class.
	Name, Class         string
	Message, StackTrace string
	// File and Line are set where the report has fields for them.
	File string
	Line int
	// Output is the start and the end of what the test printed, where Message is only a runner's stock phrase.
	// SuiteOutput takes its place if the report has only that of a whole suite, in which other tests failed too.
	Output, SuiteOutput string
	// Attempts counts the tries that failed in this way, where there were several.
	Attempts int
	// Flaky means that a later try passed, so the test is counted as passed.
	Flaky bool
	// Doubtful marks a failure that may not be the test's fault: one of its name passed later, though nothing shows that
	// to be a retry, or another test's panic cut it short.
	Doubtful bool
	// NotBuilt marks an error that kept tests from being compiled.
	NotBuilt bool

	// testID leads to the class in a TRX.
	testID string
}

// Report is one file. Its counts are of the tests found in it, not the totals that it declares.
type Report struct {
	Format                         string
	Total, Passed, Failed, Skipped int
	// Results is in file order and never nil. Under the cap, failures are kept first, then skipped tests.
	Results   []Result
	Truncated bool // the cap left rows out
	// RunErrors holds the first errors that belong to no test, such as a crash of the test host.
	RunErrors []string
}

// Result is one test. Its text is bounded, valid UTF-8, but may hold terminal controls.
type Result struct {
	TestName     string
	Outcome      string // Passed, Failed or Skipped; for TRX, the file's own word
	Duration     string // as written, with "s" added to a number of seconds
	ComputerName string
	ErrorMessage string // or the reason for skipping
	StackTrace   string
}

// IsReportName reports whether a file, given by name or path, is named as test reports are.
func IsReportName(fileName string) bool {
	name := strings.ToLower(fileName[strings.LastIndexAny(fileName, `/\`)+1:])
	return strings.HasSuffix(name, ".trx") || strings.HasSuffix(name, ".testresults.xml.txt") ||
		slices.Contains([]string{
			"testresults.xml", "testresults.xml.txt", "test-results.xml", "test_results.xml",
			"junit-results.xml", "junitresults.xml",
		}, name)
}

// SniffBytes is how much of a file's start Sniff can use.
const SniffBytes = 32 << 10

var formatOfRoot = map[string]string{
	"TestRun": FormatTRX, "assemblies": FormatXUnit, "assembly": FormatXUnit, "testsuites": FormatJUnit, "testsuite": FormatJUnit,
	"test-results": FormatNUnit2, "test-run": FormatNUnit3, "test-suite": FormatNUnit3,
}

// Sniff returns the format of the report that starts with head, or "" if it is none.
func Sniff(head []byte) string {
	head = head[:min(len(head), SniffBytes)]
	if x, err := newXMLReader(bytes.NewReader(head)); err == nil {
		if root, err := x.root(); err == nil {
			return formatOfRoot[root.name]
		}
	}
	if isGoTest(head) {
		return FormatGoTest
	}
	return ""
}

// Parse reads the report in r, whose start tells its format. XML that stops early or is not well nested is an error,
// never a report with fewer tests. Errors of r are returned unchanged.
func Parse(r io.Reader, opts Options) (Report, error) {
	in := bufio.NewReaderSize(r, SniffBytes)
	head, err := in.Peek(SniffBytes)
	if err != nil && err != io.EOF {
		return Report{}, err
	}
	if Sniff(head) == FormatGoTest {
		return parseGoTest(in, newTally(opts))
	}
	return parseXML(in, newTally(opts))
}

func parseXML(r io.Reader, t *tally) (Report, error) {
	x, err := newXMLReader(r)
	if err != nil {
		return Report{}, err
	}
	root, err := x.root()
	if err != nil {
		return Report{}, err
	}
	p := &parser{xml: x, tally: t}
	switch p.report.Format = formatOfRoot[root.name]; p.report.Format {
	case FormatTRX:
		p.trx(root)
	case FormatXUnit:
		p.xunit(root)
	case FormatJUnit:
		p.junit(root, &junitSuite{})
	case FormatNUnit2, FormatNUnit3:
		p.nunit(root)
	default:
		return Report{}, fmt.Errorf("%w: its root element is %q", ErrNotReport, root.name)
	}
	p.settle()
	p.classes.flush(t)
	if err := x.finish(); err != nil {
		return Report{}, err
	}
	return p.result(), nil
}

type parser struct {
	xml *xmlReader
	*tally
}
