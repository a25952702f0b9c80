package testreport

import (
	"cmp"
	"strings"
)

func (p *parser) trx(e element) {
	switch {
	case e.name == "UnitTestResult":
		p.trxResult(e)
	case e.name == "RunInfo" && trxVerdict(e.attr("outcome")) == failed:
		p.addRunError(Failure{Message: p.xml.text(e)})
	case e.name == "UnitTest" && p.opts.Visit != nil:
		for child := range p.xml.children(e) {
			if child.name == "TestMethod" {
				p.classes.define(e.attr("id"), child.attr("className"))
			}
		}
	default:
		for child := range p.xml.children(e) {
			p.trx(child)
		}
	}
}

func (p *parser) trxResult(e element) {
	r := Result{
		TestName: e.attr("testName"),
		// The serializer leaves out an attribute that has its default, which for the outcome is Error.
		Outcome:      cmp.Or(e.attr("outcome"), "Error"),
		Duration:     e.attr("duration"),
		ComputerName: e.attr("computerName"),
	}
	triesBefore, failedBefore := p.tries, p.failedTries
	var output printed
	for child := range p.xml.children(e) {
		switch child.name {
		case "Output":
			output = p.trxOutput(child, &r)
		case "InnerResults":
			p.trx(child)
		}
	}
	// A data-driven test only sums up its rows, unless it failed when none of them did.
	v := trxVerdict(r.Outcome)
	if p.tries > triesBefore && (v != failed || p.failedTries > failedBefore) {
		return
	}
	one := newTry(v, r, Failure{testID: e.attr("testId")})
	one.naming, one.id = trxNaming(e), e.attr("testId")+r.ComputerName
	if one.hasFailed() {
		one.explainBy(output)
		p.classes.want(one.about.testID)
	}
	p.hold(one)
}

// trxNaming does not trust the id of a row. It is made of the name, and arguments that differ can be printed alike.
func trxNaming(e element) naming {
	isRow := e.attr("dataRowInfo") != "" || e.attr("resultType") == "DataDrivenDataRow" || strings.Contains(e.attr("testName"), "(")
	if isRow || e.attr("testId") == "" {
		return sharedName
	}
	return plainName
}

func (p *parser) trxOutput(e element, r *Result) (output printed) {
	hasFailed := trxVerdict(r.Outcome) == failed
	for child := range p.xml.children(e) {
		switch {
		case child.name == "ErrorInfo":
			r.ErrorMessage, r.StackTrace = p.messageAndStack(child, "Message", "StackTrace")
		case child.name == "StdOut" && hasFailed:
			output.out = p.xml.output(child)
		case child.name == "StdErr" && hasFailed:
			output.err = p.xml.output(child)
		}
	}
	return output
}

// messageAndStack reads the text of two children of e.
func (p *parser) messageAndStack(e element, messageName, stackName string) (message, stack string) {
	for child := range p.xml.children(e) {
		switch child.name {
		case messageName:
			message = p.xml.text(child)
		case stackName:
			stack = p.xml.text(child)
		}
	}
	return message, stack
}

func trxVerdict(outcome string) verdict {
	switch strings.ToLower(outcome) {
	case "passed", "passedbutrunaborted", "completed", "warning":
		return passed
	case "failed", "error", "timeout", "aborted":
		return failed
	}
	return skipped
}
