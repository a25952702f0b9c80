package testreport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

const (
	maxDepth      = 100
	maxAttributes = 100
	maxNameBytes  = 256
	// maxTextBytes is how much of a text or attribute value is kept: more than is shown, even if all of it is escaped.
	maxTextBytes = 16 << 10
)

var errTruncated = errors.New("the report ends before its root element closes, so its counts would be wrong; " +
	"the test run was probably killed while writing it, so read its console log")

// xmlReader walks a document's elements. It stands in for encoding/xml, which holds each text node whole (a test's
// output can be gigabytes) and stops at the control characters that test runners do write.
//
// The first error is sticky: it ends every walk, and finish returns it.
type xmlReader struct {
	in   *bufio.Reader
	open []string // names of the elements that the reader is inside
	err  error

	keepText bool
	kept     []byte
	scratch  []byte
	keepEnds bool
	ends     ends
}

type element struct {
	name  string // without its namespace prefix
	attrs []attribute
	depth int // len(open) while inside it; never reached by an empty element
}

type attribute struct{ name, value string }

func (e element) attr(name string) string {
	for _, a := range e.attrs {
		if a.name == name {
			return unescape(a.value)
		}
	}
	return ""
}

// root reads up to the first element.
func (x *xmlReader) root() (element, error) {
	for x.skipSpace(); x.peek() == '<'; x.skipSpace() {
		if e, ok := x.next(); ok {
			return e, nil
		}
	}
	if x.err == nil || errors.Is(x.err, errTruncated) {
		return element{}, fmt.Errorf("%w: it does not start with an XML element", ErrNotReport)
	}
	return element{}, x.err
}

// finish reads what follows the root element and returns the first error of the whole document.
func (x *xmlReader) finish() error {
	if x.err != nil {
		return x.err
	}
	for x.err == nil {
		if e, ok := x.next(); ok {
			x.malformed("a second root element, %q, follows the first", e.name)
		}
	}
	if errors.Is(x.err, errTruncated) {
		return nil
	}
	return x.err
}

// children yields the child elements of e, which must be the element last read. What the caller leaves unread of one
// is skipped.
func (x *xmlReader) children(e element) iter.Seq[element] {
	return func(yield func(element) bool) {
		for x.err == nil && len(x.open) >= e.depth {
			if child, ok := x.next(); ok && child.depth == e.depth+1 && !yield(child) {
				return
			}
		}
	}
}

// text reads e, the element last read, and returns the start of all the text in it.
func (x *xmlReader) text(e element) string {
	x.keepText, x.kept = true, x.kept[:0]
	for x.err == nil && len(x.open) >= e.depth {
		x.next()
	}
	x.keepText = false
	return string(x.kept)
}

// output reads e, the element last read, and returns the start and the end of all the text in it.
func (x *xmlReader) output(e element) escaped {
	x.keepEnds = true
	for x.err == nil && len(x.open) >= e.depth {
		x.next()
	}
	x.keepEnds = false
	return escaped(x.ends.take())
}

// next reads text and one piece of markup, and returns that if it starts an element.
func (x *xmlReader) next() (element, bool) {
	x.readText("<", unescape)
	switch c := x.peek(); {
	case x.err != nil:
	case c == '/':
		x.endTag()
	case c == '?':
		x.until("?>")
	case c != '!':
		e := x.startTag()
		return e, x.err == nil
	case x.accept("![CDATA["):
		x.readText("]]>", normalizeBreaks)
	case x.accept("!--"):
		x.until("-->")
	case x.accept("!DOCTYPE"):
		x.fail(errors.New("the file has a DTD, which is refused as unsafe; read it as text instead"))
	default:
		x.malformed("<! starts neither a comment nor CDATA")
	}
	return element{}, false
}

func (x *xmlReader) readText(end string, decode func(string) string) {
	switch {
	case x.keepEnds && end == "<":
		x.through(end, x.ends.write)
		return
	case x.keepEnds:
		x.through(end, x.ends.writeEscaped)
		return
	}
	if raw := x.until(end); x.keepText && len(x.kept) < maxTextBytes {
		x.kept = append(x.kept, decode(string(raw))...)
	}
}

func (x *xmlReader) startTag() element {
	name := x.name()
	e := element{name: name[strings.IndexByte(name, ':')+1:], depth: len(x.open) + 1}
	if e.depth > maxDepth {
		x.malformed("elements nest more than %d deep", maxDepth)
	}
	for x.skipSpace(); x.err == nil && !x.accept("/>"); x.skipSpace() {
		if x.accept(">") {
			x.open = append(x.open, name)
			break
		}
		if e.attrs = append(e.attrs, x.attribute()); len(e.attrs) > maxAttributes {
			x.malformed("%q has more than %d attributes", name, maxAttributes)
		}
	}
	return e
}

func (x *xmlReader) attribute() attribute {
	name := x.name()
	x.skipSpace()
	if x.accept("=") {
		x.skipSpace()
		for _, quote := range []string{`"`, `'`} {
			if x.accept(quote) {
				return attribute{name, string(x.until(quote))}
			}
		}
	}
	x.malformed("attribute %q has no quoted value", name)
	return attribute{}
}

func (x *xmlReader) endTag() {
	x.accept("/")
	name := x.name()
	x.skipSpace()
	if last := len(x.open) - 1; x.accept(">") && last >= 0 && x.open[last] == name {
		x.open = x.open[:last]
		return
	}
	x.malformed("the end tag %q does not close the open element", name)
}

func (x *xmlReader) malformed(format string, args ...any) {
	where := ""
	if len(x.open) > 0 {
		where = fmt.Sprintf(" inside %q", x.open[len(x.open)-1])
		if _, err := x.in.Peek(len("![CDATA[")); err != nil { // Markup that is cut short only looks malformed.
			x.fail(err)
		}
	}
	x.fail(fmt.Errorf("the XML cannot be read%s: %s; read the file as text instead", where, fmt.Sprintf(format, args...)))
}

func (x *xmlReader) fail(err error) {
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure, not the end of the input.
		err = errTruncated
	}
	if x.err == nil {
		x.err = err
	}
}
