package testreport

import (
	"cmp"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// producer is a tool whose JUnit reports have a way of their own to show retries or causes.
type producer int

const (
	byOther producer = iota
	byGradle
	byPytest
	// byGo is gotestsum or go-junit-report.
	byGo
)

// junitSuite is what a suite says of all its cases.
type junitSuite struct {
	host     string
	producer producer
	// hasFlakes is set by Firebase Test Lab and Flank, which keep the failure of a case that passed on retry.
	hasFlakes bool
	printed   printed
}

// propertyNames is what the names in a list of properties tell.
type propertyNames struct {
	any, goVersion bool
	// fail is Playwright's mark of a test that is meant to fail.
	fail bool
}

func (s *junitSuite) enter(e element) junitSuite {
	inner := junitSuite{host: cmp.Or(e.attr("hostname"), s.host), hasFlakes: lineNumber(e.attr("flakes")) > 0}
	if name := e.attr("name"); name == "pytest" || name == "pytest tests" || s.producer == byPytest {
		inner.producer = byPytest
	}
	return inner
}

// noteProperties knows Gradle by its list of properties, which it always writes and never fills.
func (s *junitSuite) noteProperties(names propertyNames) {
	switch {
	case names.goVersion:
		s.producer = byGo
	case !names.any && s.producer == byOther:
		s.producer = byGradle
	}
}

// naming trusts only the tools that write a case for each try. Jest, Mocha, Vitest and RSpec do not, and allow two
// tests one title. JUnit 5 calls the first case of every parameterised method "[1]" and its arguments.
func (s *junitSuite) naming(class, name string) naming {
	switch {
	case class == "" || name == "":
		return sharedName
	case s.producer == byPytest:
		return pytestName
	case s.producer == byGo:
		return plainName
	case !isClassName(class) || name[0] == '[' || strings.HasPrefix(name, "repetition "):
		return sharedName
	case strings.HasSuffix(name, "()") && !strings.HasSuffix(name, " ()") && !strings.HasPrefix(name, class):
		return methodName
	case s.producer == byGradle:
		return plainName
	}
	return sharedName
}

// isClassName tells com.acme.CartTest from a title or the name of a file.
func isClassName(class string) bool {
	simple := class[strings.LastIndexByte(class, '.')+1:]
	return simple != "" && simple[0] >= 'A' && simple[0] <= 'Z' && !strings.ContainsAny(class, ` /\`)
}

// refine reads a failure as its producer means it.
func (s *junitSuite) refine(one *try, e element) {
	f := one.about
	switch {
	case s.hasFlakes && e.attr("flaky") == "true":
		one.verdict, f.Flaky = passed, true
	case s.producer == byGo && isStock(f.Message):
		var output goOutput
		for line := range strings.Lines(f.StackTrace) {
			output.write(line)
		}
		output.describe(f)
	case f.Message == "collection failure":
		f.Message = cmp.Or(pytestError(f.StackTrace), f.Message)
	case strings.Contains(f.Message, " panicked at ") && strings.HasPrefix(f.StackTrace, f.Message+":"):
		f.Message = "" // nextest's message stops before the reason.
	case isStock(f.Message) && !isStock(f.StackTrace) && !stockEnding().MatchString(f.Message):
		f.Message = ""
	default:
		f.Message = withoutHeading(f.Message, f.Name)
	}
}

// withoutHeading drops the test's name, with which PHPUnit opens its text.
func withoutHeading(message, test string) string {
	heading, rest, _ := strings.Cut(message, "\n")
	class, method, _ := strings.Cut(heading, "::")
	if rest == "" || test == "" || strings.Contains(class, " ") || !strings.HasPrefix(method, test) {
		return message
	}
	return rest
}

// pytestError returns the last line that pytest marks as the error in a traceback.
func pytestError(traceback string) string {
	at := strings.LastIndex(traceback, "\nE   ")
	if at < 0 {
		return ""
	}
	line, _, _ := strings.Cut(traceback[at+len("\nE"):], "\n")
	return strings.TrimSpace(line)
}

var failureAttachment = text.LazyRegexp(`(?m)^\[\[ATTACHMENT\|.*[/\\](error-context\.md|test-failed-\d+\.png)\]\]`)

// hasFailureAttachment finds the files that Playwright keeps of a failed try. Unless it is asked to include retries,
// they are its only sign that a test which passed had failed before.
func hasFailureAttachment(output string) bool {
	return strings.Contains(output, "[[ATTACHMENT|") && failureAttachment().MatchString(output)
}

// markExplainedParents finds the Go tests that failed only through their subtests.
func markExplainedParents(held []try) {
	parents := map[string]bool{}
	for i := range held {
		if one := &held[i]; one.subtest && one.hasFailed() {
			parents[one.TestName[:strings.LastIndexByte(one.TestName, '/')]] = true
		}
	}
	for i := range held {
		one := &held[i]
		one.explained = one.hasFailed() && one.about.StackTrace == "" && parents[one.TestName]
	}
}
