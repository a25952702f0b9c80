package testreport

import (
	"bytes"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// Of what a test printed, the start and the end are kept.
const (
	outputHeadBytes = 16 << 10
	outputTailBytes = 48 << 10
)

// stockMessage matches what runners write for any failure, whatever its cause.
var stockMessage = text.LazyRegexp(`(?i)^\W*(` +
	`((the )?(test|test ?case|tests|command|process|step|assertion|runtime) )?(has )?(fail|failed|failures?|error|errored)|` +
	`(.{0,40} )?(exit|exited|failed|returned|finished)( with)?( non-?zero)?( (exit|error|return))? ?(code|status|value)\W* -?\d+|` +
	`(test failed\W+)?see (the )?.{0,30}(output|logs?|std(out|err)|system-(out|err))( for .{0,30})?|` +
	`(required|error) regular expression (not )?found.*|` +
	`exception)?\W*$`)

// stockEnding matches what they write for a test that did not end by itself, which says how but not why.
var stockEnding = text.LazyRegexp(
	`(?i)^(timeout|timed out|test (timeout|abort)|segfault|illegal|numerical|(sub|child )?(process )?(aborted|killed|terminated))$`)

func isStock(message string) bool {
	return len(message) <= maxMessage && (stockMessage().MatchString(message) || stockEnding().MatchString(message))
}

// saysNothing reports a failure whose cause can only be in what the test printed.
func (f *Failure) saysNothing() bool { return isStock(f.Message) && isStock(f.StackTrace) }

// explainBy gives a failure that says nothing the test's output, and its row the end of that.
func (t *try) explainBy(streams printed) {
	if streams == (printed{}) || t.about == nil || !t.about.saysNothing() {
		return
	}
	output := streams.String()
	if strings.TrimSpace(output) == "" {
		return
	}
	t.about.Output, t.StackTrace = output, lastLines(strings.TrimSpace(output), maxStack)
	t.about.StackTrace = t.StackTrace
}

// lastLines returns at most the last maxBytes of text, from the start of a line if one starts there.
func lastLines(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	text = text[len(text)-maxBytes:]
	return text[strings.IndexByte(text, '\n')+1:]
}

// ends keeps the start and the end of a text of any length.
type ends struct {
	text []byte
	cut  bool
}

func (e *ends) write(piece []byte) {
	if e.text = append(e.text, piece...); len(e.text) > outputHeadBytes+2*outputTailBytes {
		e.trim()
	}
}

// writeEscaped takes a piece of CDATA.
func (e *ends) writeEscaped(piece []byte) {
	for {
		before, rest, found := bytes.Cut(piece, []byte("&"))
		e.write(before)
		if piece = rest; !found {
			return
		}
		e.write([]byte("&amp;"))
	}
}

func (e *ends) trim() {
	if len(e.text) > outputHeadBytes+outputTailBytes {
		e.text, e.cut = append(e.text[:outputHeadBytes], e.text[len(e.text)-outputTailBytes:]...), true
	}
}

// take returns the text, and starts anew.
func (e *ends) take() string {
	e.trim()
	text := string(e.text)
	if e.cut {
		text = text[:outputHeadBytes] + "\n" + lastLines(text, outputTailBytes-1)
	}
	e.text, e.cut = e.text[:0], false
	return text
}

// escaped is text that still has its references. Most output is of tests that passed, and is never decoded.
type escaped string

// printed gathers a test's streams. Standard error goes last, where a log has its cause.
type printed struct{ out, err escaped }

func (p printed) String() string { return strings.Trim(unescape(string(p.out+"\n"+p.err)), "\n") }
