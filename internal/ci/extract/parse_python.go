package extract

import (
	"strings"

	"github.com/hlx/hlx/internal/text"
)

const (
	pythonTraceback = "Traceback (most recent call last):"
	// chainParserName marks the last exception of a chain. The lines before its traceback are the earlier ones.
	chainParserName = "python-chain"
)

var unittestFailure = text.LazyRegexp(`^(?:FAIL|ERROR): (\S+)(?: \(([\w.]+)\))?`)

// pythonParser reads tracebacks, with the heading that unittest gives them.
var pythonParser = logParser{name: "python", cues: []string{pythonTraceback, "FAIL: ", "ERROR: "}, parse: parsePython}

func parsePython(v logView) (logMatch, bool) {
	m, start := logMatch{category: CategoryCrash, weight: 0.8}, 0
	if v.body(0) != pythonTraceback {
		if !strings.HasPrefix(v.body(-1), "======") {
			return m, false
		}
		groups := v.capture(unittestFailure)
		if groups == nil {
			return m, false
		}
		m = logMatch{category: CategoryTest, test: groups[1], class: strings.TrimSuffix(groups[2], "."+groups[1])}
		if start = v.until(3, pythonTraceback) + 1; v.body(start) != pythonTraceback {
			m.length = v.paragraph(30)
			return m, true
		}
	}
	m.length = start + tracebackLength(v.from(start))
	for i := m.length; i > start && m.file == ""; i-- {
		if strings.HasPrefix(v.body(i), "File ") {
			m.file, m.line = locate(v.body(i))
		}
	}
	if last := v.line(m.length + 1); last.marker == markerNone && last.body != "" {
		m.message = last.body
		m.length++
	}
	if m.test == "" && v.line(m.length).relay { // A script that ran a command, whose own output has the cause.
		m.weight, m.guessed, m.relay = relayWeight, true, true
	}
	if between, ok := chainLink(v.from(m.length)); ok {
		m.length, m.leadsOn = m.length+between, true
	}
	return m, true
}

// tracebackLength counts the frames under the heading in view. What the program wrote to standard output may come between.
func tracebackLength(v logView) int {
	const maxStrayLines = 5
	indent, length := v.line(0).indent(), v.indented(lookAhead-10)
	for stray := length + 1; stray <= length+maxStrayLines && !namesException(v.body(stray)) && v.line(stray).marker == markerNone; stray++ {
		more := v.from(stray).while(lookAhead-10-stray, func(l *logLine) bool { return l.indent() > indent })
		if more > 0 && namesException(v.body(stray+more+1)) {
			return stray + more
		}
	}
	return length
}

func isChainLink(body string) bool {
	return startsWithAny(body, "During handling of the above exception", "The above exception was the direct cause")
}

// chainLink counts the lines between the exception in view and the traceback of one that it led to: the rest of its
// message, and the sentence that links the two.
func chainLink(v logView) (between int, ok bool) {
	const maxMessageLines, maxBlankLines = 6, 2
	skipBlanks := func(at int) int {
		for end := at + maxBlankLines; at < end && v.body(at) == "" && v.line(at).marker == markerNone; {
			at++
		}
		return at
	}
	link := skipBlanks(1 + v.while(maxMessageLines, func(l *logLine) bool {
		return l.body != "" && l.body != pythonTraceback && !isChainLink(l.body)
	}))
	next := skipBlanks(link + 1)
	return next - 1, isChainLink(v.body(link)) && v.body(next) == pythonTraceback
}

// exceptionChain is what the earlier exceptions of a chain pass on to the last, which is the one that went unhandled.
type exceptionChain struct {
	// start and next are the orders of the chain's first line, and of the line at which it goes on.
	start, next int
	test, class string
	// cause is the latest exception that gave a reason, for a chain that ends in a mere relay.
	cause logMatch
}

// follow makes one failure of a chain, of any length. An earlier exception is only worth showing.
func (c *exceptionChain) follow(l *logLine, m logMatch) logMatch {
	continues := l.order == c.next
	if !continues {
		if !m.leadsOn {
			return m
		}
		*c = exceptionChain{start: l.order, test: m.test, class: m.class}
	}
	if !m.relay {
		c.cause = m
	}
	if m.leadsOn {
		c.next = l.order + m.length + 1
		m.aside, m.test, m.class, m.file, m.weight = true, "", "", "", m.weight*0.95
		return m
	}
	m.parser, m.before = chainParserName, min(l.order-c.start, lookBehind-contextBefore)
	if c.test != "" {
		m.category, m.test, m.class, m.weight, m.guessed, m.relay = CategoryTest, c.test, c.class, 1, false, false
	} else if cause := c.cause; m.relay && cause.message != "" {
		m.message, m.file, m.line, m.weight, m.guessed, m.relay = cause.message, cause.file, cause.line, sureWeight, false, false
	}
	return m
}

// earlierExceptions returns the lines of a chain without its frames.
func earlierExceptions(lines []logLine) string {
	var out strings.Builder
	indent := -1
	for i := range lines {
		switch l := &lines[i]; {
		case l.body == pythonTraceback:
			indent = l.indent()
		case l.body != "" && l.indent() <= indent:
			out.WriteString(l.text + "\n")
		}
	}
	return out.String()
}
