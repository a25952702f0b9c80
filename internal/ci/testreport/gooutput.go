package testreport

import (
	"bytes"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

const maxGoOutput = 4 << 10

var (
	goFraming  = text.LazyRegexp(`^\s*(=== [A-Z]+ |--- [A-Z]+: |(PASS|FAIL|exit status \d+|=+)\s*$|(FAIL|ok  )\t|# |coverage: )`)
	goPanic    = text.LazyRegexp(`^(panic: |fatal error: |WARNING: DATA RACE)`)
	goLocation = text.LazyRegexp(`(?m)^\s*([\w.-]+\.go):(\d{1,9}): `)
)

// goOutput keeps the telling part of what a test printed: from the start of a panic if there is one, else the end.
type goOutput struct {
	text     []byte
	panicked bool
}

func (o *goOutput) size() int { return len(o.text) }

func (o *goOutput) write(line string) {
	line = line[:min(len(line), maxGoOutput)]
	switch {
	case o.panicked && len(o.text) >= maxGoOutput, goFraming().MatchString(line):
		return
	case !o.panicked && goPanic().MatchString(line):
		o.text, o.panicked = o.text[:0], true
	case len(o.text) > 2*maxGoOutput:
		_, whole, _ := strings.Cut(string(o.text[len(o.text)-maxGoOutput:]), "\n")
		o.text = append(o.text[:0], whole...)
	}
	o.text = append(o.text, line...)
}

// messageAndTrace starts the message at the test's first report, if it made one, since other output is only context.
func (o *goOutput) messageAndTrace() (message, trace string) {
	trace = strings.TrimSpace(string(o.text))
	if at := goLocation().FindStringIndex(trace); at != nil && !o.panicked {
		return strings.TrimSpace(trace[at[1]:]), trace
	}
	return trace, trace
}

// describe gives a failure its text and its place.
func (o *goOutput) describe(f *Failure) {
	f.Message, f.StackTrace = o.messageAndTrace()
	if at := goLocation().FindStringSubmatch(f.StackTrace); at != nil {
		f.File, f.Line = at[1], lineNumber(at[2])
	}
}

// isFatal tells a panic that ended the process from a data race, and from one that a test recovered and printed.
func (o *goOutput) isFatal() bool {
	return o.panicked && !bytes.HasPrefix(o.text, []byte("WARNING")) &&
		(bytes.Contains(o.text, []byte("\ngoroutine ")) || bytes.HasPrefix(o.text, []byte("panic: test timed out")))
}

// names reports whether a panic has a test among those that were running or, without that list, in a stack. The stacks
// of a time-out also show the tests that only waited for their turn.
func (o *goOutput) names(test string) bool {
	if bytes.Contains(o.text, []byte("running tests:")) {
		return bytes.Contains(o.text, []byte("\t"+test+" ("))
	}
	return bytes.Contains(o.text, []byte("."+test+"("))
}
