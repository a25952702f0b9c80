package extract

import (
	"cmp"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

// maxDetailRunes is how much of a message or stack trace is looked at.
const maxDetailRunes = 32 << 10

const (
	noMessage = "Failed without a message"
	// unseenTry is the message of a test that a log only says was run again.
	unseenTry = "The log does not show why the first try failed"
	// causeLink joins a test's message to the deepest of its causes, which a console may cut off and no signature has.
	causeLink = " Caused by: "
)

// FromTest describes a failed test, from a report, a provider's test result or a log.
func FromTest(name, class, message, stackTrace string) Signal {
	message, stackTrace = bounded(message, maxDetailRunes), bounded(stackTrace, maxDetailRunes)
	return chosenTestSignal(name, class, chooseMessage(asOnConsole(name, message, stackTrace)), stackTrace)
}

// asOnConsole puts a report's message and stack trace together as the runner prints them, so that both give one signature.
func asOnConsole(name, message, stackTrace string) string {
	message = strings.TrimSpace(message)
	if quoted, ok := cutAnyPrefix(message, `failed on setup with "`, `failed on teardown with "`); ok { // pytest
		return strings.TrimSuffix(quoted, `"`)
	}
	if strings.HasPrefix(stackTrace, "Failure/Error:") { // RSpec
		return stackTrace
	}
	if _, said, marked := strings.Cut(stackTrace, "\nE   "); marked && message == "collection failure" {
		return said
	}
	// The stack trace often holds the message again, with its type and the values that were compared.
	said, rest := strings.TrimSpace(withoutExceptionType(upTo(message, "\n"))), stackTrace
	for line := range strings.Lines(firstBytes(stackTrace, 1000)) {
		own := strings.TrimSpace(withoutExceptionType(strings.TrimSpace(line)))
		again := own == said || strings.HasSuffix(own, ":") && strings.HasPrefix(said, own)
		if again && said != "" && !strings.Contains(message, "\n") {
			return rest
		}
		rest = rest[len(line):]
	}
	whole := strings.TrimSpace(message + "\n" + stackTrace)
	if first, rest, _ := strings.Cut(whole, "\n"); name != "" && strings.Contains(first, "::"+name) && rest != "" {
		return rest // PHPUnit starts with the test's name.
	}
	return whole
}

func chosenTestSignal(name, class, message, stackTrace string) Signal {
	s := Signal{
		TestName: bounded(name, MaxMessage), TestClass: bounded(class, MaxMessage),
		Message:    bounded(cmp.Or(message, noMessage), MaxMessage),
		StackTrace: bounded(strings.Trim(stackTrace, "\r\n"), MaxStackTrace),
		Category:   CategoryTest, Count: 1, Origin: Origin{Parser: "test"},
	}
	// An assertion may well mention a time-out or a crash that it expected.
	if l := markedLine(s.Message); l.symptom != nil && !containsAny(strings.ToLower(s.Message), "assert", "expect") &&
		(l.symptom.category == CategoryTimeout || l.symptom.category == CategoryCrash) {
		s.Category = l.symptom.category
	}
	if file, line, _, located := cutLocation(s.Message); located && file != "testing.go" {
		s.File, s.Line = file, line
	} else {
		s.File, s.Line = locate(s.StackTrace)
	}
	s.Signature, s.Generic = testSignature(s.Test(), s.Message), name == "" && saysNothing(s.Message)
	if cause := deepestCause(stackTrace); cause != "" && !strings.Contains(s.Message, withoutExceptionType(cause)) {
		s.Message = bounded(bounded(s.Message, maxOwnPart)+causeLink+cause, MaxMessage)
	}
	return s
}

func deepestCause(stackTrace string) (deepest string) {
	for line := range strings.Lines(stackTrace) {
		if cause, found := cutCause(strings.TrimSpace(line)); found && cause != "" {
			deepest = cause
		}
	}
	return deepest
}

// FromMessage describes a timeline issue or an annotation. It reports false for one that names no cause, such as
// "Bash exited with code 1". The text goes through the parsers of logs, so it gets the signature that it has there.
func FromMessage(text string) (Signal, bool) {
	text, _ = logtext.Clip(strings.TrimSpace(text), maxDetailRunes)
	scan := newLogScan()
	scan.feed("##[error]" + strings.TrimPrefix(logtext.StripTimestamp(text), "##[error]"))
	signals := scan.finish().Signals
	if len(signals) == 0 {
		return Signal{}, false
	}
	s := signals[0]
	s.Quote, s.Origin.FirstLine, s.Origin.LastLine = nil, 0, 0
	return s, true
}

// chooseMessage picks the one line that best says what went wrong, and adds the values that were compared.
func chooseMessage(detail string) string {
	var lines []string
	for line := range strings.Lines(detail) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	for i, line := range lines {
		if opensDump(line) {
			// The statement that failed says more than the first bracket of a value.
			if statement := markedStatement(lines[i:]); statement != "" {
				return statement
			}
		}
		if isTelling(line) {
			return withComparison(strings.TrimRight(line, " [{"), lines[i+1:])
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return lines[0]
}

func opensDump(line string) bool {
	if label, rest, ok := strings.Cut(line, ": "); ok && !strings.Contains(label, " ") {
		line = rest
	}
	return line == "[" || line == "{" || startsWithAny(line, `{"`, `[{`, `["`, `{ "`, `[ {`)
}

// markedStatement returns the code at the arrow of a code frame: "> 12 | expect(a).toBe(b)".
func markedStatement(lines []string) string {
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, ">"); ok {
			if code, ok := strings.CutPrefix(trimIndent(skipDigits(trimIndent(rest))), "|"); ok {
				return trimIndent(code)
			}
		}
	}
	return ""
}

func isTelling(line string) bool {
	switch strings.ToLower(strings.TrimSuffix(line, ":")) {
	case "error message", "stack trace", "failed", "failure", "error", "traceback (most recent call last)":
		return false
	}
	// Rust says where a thread panicked, and why on the next line.
	placeOnly := strings.HasPrefix(line, "thread '") && strings.Contains(line, "panicked at ") && !strings.Contains(line, "panicked at '")
	if _, _, said, located := cutLocation(line); located && (said == "" || said == "Failure") {
		return false
	}
	return strings.ContainsFunc(line, isScriptRune) && !isFrame(line) && !placeOnly &&
		!startsWithAny(line, "=== ", "--- FAIL: ", "Error Trace:")
}

func withComparison(message string, following []string) string {
	if len(following) > 0 && strings.HasSuffix(message, ":") && isTelling(following[0]) && following[0] != message {
		message, following = message+" "+following[0], following[1:]
	}
	for _, line := range following[:min(len(following), 4)] {
		line = strings.Join(strings.Fields(line), " ")
		if startsWithAny(line, "Expected:", "Actual:", "Received:", "But was:", "left:", "right:") && !strings.Contains(message, line) {
			message += " " + line
		}
	}
	return message
}

// withoutExceptionType drops a leading "Some.Exception: ", which a console prints and a report may keep apart.
func withoutExceptionType(message string) string {
	for {
		kind, rest, _ := strings.Cut(message, ": ")
		kind = strings.TrimSpace(upTo(kind, " ["))
		if rest == "" || strings.Contains(kind, " ") || !strings.Contains(kind, "Assert") && !endsWithAny(kind, "Error", "Exception", "Failure") {
			return message
		}
		message = rest
	}
}

// withoutTelemetry drops the category that .NET's build scripts put into errors.
func withoutTelemetry(message string) string {
	before, rest, found := strings.Cut(message, "(NETCORE_ENGINEERING_TELEMETRY=")
	if _, after, closed := strings.Cut(rest, ") "); found && closed {
		return before + after
	}
	return message
}
