package testreport

import (
	"cmp"
	"strings"
	"sync"
)

// junit reads e, which lies in a suite.
func (p *parser) junit(e element, in *junitSuite) {
	switch e.name {
	case "testcase":
		p.junitCase(e, in)
	case "error", "failure":
		message, stack := p.junitDetail(e)
		p.addRunError(Failure{Message: message, StackTrace: stack})
	case "properties":
		in.noteProperties(p.junitProperties(e))
	case "system-out":
		in.printed.out = p.xml.output(e)
	case "system-err":
		in.printed.err = p.xml.output(e)
	default:
		p.junitGroup(e, in)
	}
}

// junitGroup reads a suite. Tests of one name in two suites are two tests: a suite may be there for each platform.
func (p *parser) junitGroup(e element, outer *junitSuite) {
	p.settle()
	suite, failedBefore := outer.enter(e), p.failedTries
	for child := range p.xml.children(e) {
		p.junit(child, &suite)
	}
	output := sync.OnceValue(suite.printed.String)
	for i := range p.held {
		switch one := &p.held[i]; {
		case !one.hasFailed() || one.about.Output != "":
		case p.failedTries == failedBefore+1:
			one.explainBy(suite.printed)
		case one.about.saysNothing():
			one.about.SuiteOutput = output()
		}
	}
	if suite.producer == byGo {
		markExplainedParents(p.held)
	}
	p.settle()
}

func (p *parser) junitProperties(e element) (known propertyNames) {
	for property := range p.xml.children(e) {
		name := property.attr("name")
		known.any, known.goVersion, known.fail = true, known.goVersion || name == "go.version", known.fail || name == "fail"
	}
	return known
}

// junitRecord is what a testcase's children say.
type junitRecord struct {
	worst          verdict
	message, stack string
	// reruns counts the other tries that failed, and rerun is the first of them.
	reruns     int
	rerun      Failure
	printed    printed
	properties propertyNames
}

// readCase takes the worst of what a case records. Surefire's flakyFailure and rerunFailure describe other tries, so
// they decide nothing.
func (p *parser) readCase(e element, in *junitSuite) (c junitRecord) {
	for child := range p.xml.children(e) {
		v := passed
		switch child.name {
		case "failure", "error":
			v = failed
		case "skipped":
			v = skipped
		case "flakyFailure", "flakyError", "rerunFailure", "rerunError":
			if c.reruns++; c.reruns == 1 {
				c.rerun = p.junitRerun(child)
			}
		case "system-out":
			c.printed.out = p.xml.output(child)
		case "system-err":
			c.printed.err = p.xml.output(child)
		case "properties":
			c.properties = p.junitProperties(child)
		case "testcase", "testsuite":
			p.junit(child, in)
		}
		if v > c.worst {
			c.worst = v
			c.message, c.stack = p.junitDetail(child)
		}
	}
	if c.worst == passed {
		c.worst = max(junitStatus(e.attr("status")), junitStatus(e.attr("result")))
	}
	return c
}

func (p *parser) junitCase(e element, in *junitSuite) {
	c := p.readCase(e, in)
	class, name := e.attr("classname"), e.attr("name")
	one := try{
		Result:  Result{TestName: junitName(class, name), Duration: seconds(e.attr("time")), ComputerName: in.host},
		verdict: c.worst, naming: in.naming(class, name), id: e.attr("file") + e.attr("line"), class: class,
		subtest: in.producer == byGo && strings.Contains(name, "/"),
	}
	one.ErrorMessage, one.StackTrace = c.message, c.stack
	if one.about = c.failure(); one.about != nil {
		one.about.Name, one.about.Class = cmp.Or(name, one.TestName), class
		one.about.File, one.about.Line = e.attr("file"), lineNumber(e.attr("line"))
		in.refine(&one, e)
		if one.hasFailed() {
			one.explainBy(c.printed)
		} else {
			one.ErrorMessage, one.StackTrace = one.about.Message, one.about.StackTrace
		}
	}
	one.Outcome = one.verdict.String()
	p.hold(one)
}

// failure returns how the case failed, even if it then passed, or nil.
func (c junitRecord) failure() *Failure {
	switch {
	case c.worst == failed:
		return &Failure{Message: c.message, StackTrace: c.stack, Attempts: c.reruns + 1}
	case c.worst == skipped && (c.message == "Unable to find executable" || c.message == "Required Files Missing"):
		// CTest lists a test that it could not start as skipped, and fails the run for it.
		return &Failure{Message: c.message, StackTrace: lastLines(c.printed.String(), maxStack)}
	case c.worst == skipped:
		return nil
	case c.reruns > 0:
		return &Failure{Message: c.rerun.Message, StackTrace: c.rerun.StackTrace, Attempts: c.reruns, Flaky: true}
	case hasFailureAttachment(string(c.printed.out)) && !c.properties.fail:
		return &Failure{Message: UnrecordedFailure, Attempts: 1, Flaky: true}
	}
	return nil
}

// junitRerun reads one of the other tries. Its text starts with the trace, and goes on to the test's output.
func (p *parser) junitRerun(e element) Failure {
	return Failure{Message: cmp.Or(e.attr("message"), e.attr("type")), StackTrace: strings.TrimSpace(p.xml.text(e))}
}

// junitDetail reads a failure, error or skipped element. Its text stands in for a missing message.
func (p *parser) junitDetail(e element) (message, stack string) {
	body := strings.TrimSpace(p.xml.text(e))
	message = cmp.Or(strings.TrimSpace(e.attr("message")), body, e.attr("type"))
	if message == body && len(body) <= maxMessage {
		return message, ""
	}
	return message, body
}

// junitStatus reads the attributes by which GoogleTest, CTest and others mark a case that has no child to say it.
func junitStatus(status string) verdict {
	switch strings.ToLower(status) {
	case "fail", "failed", "failure", "error", "errored":
		return failed
	case "skipped", "disabled", "notrun", "ignored", "suppressed":
		return skipped
	}
	return passed
}

// junitName qualifies the name by its class, unless the producer already has.
func junitName(class, name string) string {
	rest, qualified := strings.CutPrefix(name, class)
	if class == "" || qualified && (rest == "" || strings.IndexByte(". :/#", rest[0]) >= 0) {
		return name
	}
	if name == "" {
		return class
	}
	return class + "." + name
}
