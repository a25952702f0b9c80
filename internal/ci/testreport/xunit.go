package testreport

import (
	"cmp"
	"strings"
)

func (p *parser) xunit(e element) {
	switch e.name {
	case "test":
		p.xunitTest(e)
	case "error":
		p.addRunError(p.xunitError(e))
	default:
		for child := range p.xml.children(e) {
			p.xunit(child)
		}
	}
}

func (p *parser) xunitTest(e element) {
	v := skipped
	switch strings.ToLower(e.attr("result")) {
	case "pass":
		v = passed
	case "fail":
		v = failed
	}
	r := Result{TestName: e.attr("name"), Outcome: v.String(), Duration: seconds(e.attr("time"))}
	var output printed
	for child := range p.xml.children(e) {
		switch child.name {
		case "output":
			if v == failed {
				output.out = p.xml.output(child)
			}
		case "failure":
			r.ErrorMessage, r.StackTrace = p.messageAndStack(child, "message", "stack-trace")
		case "reason":
			r.ErrorMessage = cmp.Or(r.ErrorMessage, strings.TrimSpace(p.xml.text(child)))
		}
	}
	one := newTry(v, r, Failure{Class: e.attr("type"), File: e.attr("source-file"), Line: lineNumber(e.attr("source-line"))})
	one.explainBy(output)
	p.count(&one)
}

// xunitError describes a failure outside any test, such as that of a fixture's cleanup.
func (p *parser) xunitError(e element) Failure {
	var message, stack string
	for failure := range p.xml.children(e) {
		message, stack = p.messageAndStack(failure, "message", "stack-trace")
	}
	return Failure{Message: cmp.Or(e.attr("name"), e.attr("type"), "error") + ": " + message, StackTrace: stack}
}
