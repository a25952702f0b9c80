package testreport

import (
	"cmp"
	"strings"
)

// nunit reads both versions, which differ in their attributes but nest alike.
func (p *parser) nunit(e element) {
	if e.name == "test-case" {
		p.nunitCase(e)
		return
	}
	own := Failure{Class: cmp.Or(e.attr("fullname"), e.attr("name"))}
	failedBefore, errorsBefore := p.failedTries, len(p.report.RunErrors)
	for child := range p.xml.children(e) {
		if child.name == "failure" {
			own.Message, own.StackTrace = p.messageAndStack(child, "message", "stack-trace")
		} else {
			p.nunit(child)
		}
	}
	// A suite's failure only sums up its children's, unless its own set-up, tear-down or loading failed.
	site := e.attr("site")
	if site == "TearDown" || site != "Child" && p.failedTries == failedBefore && len(p.report.RunErrors) == errorsBefore {
		p.addRunError(own)
	}
}

func (p *parser) nunitCase(e element) {
	r := Result{TestName: cmp.Or(e.attr("fullname"), e.attr("name")), Duration: seconds(cmp.Or(e.attr("duration"), e.attr("time")))}
	hasFailure, output := false, printed{}
	for child := range p.xml.children(e) {
		switch {
		case child.name == "output" && hasFailure:
			output.out = p.xml.output(child)
		case child.name == "failure", child.name == "reason" && !hasFailure:
			hasFailure = child.name == "failure"
			r.ErrorMessage, r.StackTrace = p.messageAndStack(child, "message", "stack-trace")
		}
	}
	v := nunitVerdict(e, hasFailure)
	r.Outcome = v.String()
	one := newTry(v, r, Failure{Class: e.attr("classname")})
	// Cases that are named alike have ids of their own. NUnit 2 has none.
	if one.id = e.attr("id"); one.id != "" {
		one.naming = plainName
	}
	one.explainBy(output)
	p.hold(one)
}

// nunitVerdict falls back on the flags that were all that NUnit wrote before 2.5.
func nunitVerdict(e element, hasFailure bool) verdict {
	switch strings.ToLower(e.attr("result")) {
	case "passed", "success", "warning":
		return passed
	case "failed", "failure", "error", "cancelled":
		return failed
	case "skipped", "ignored", "inconclusive", "notrunnable", "explicit":
		return skipped
	}
	switch {
	case strings.EqualFold(e.attr("executed"), "false"):
		return skipped
	case hasFailure || strings.EqualFold(e.attr("success"), "false"):
		return failed
	}
	return passed
}
