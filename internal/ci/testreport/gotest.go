package testreport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

const (
	maxEventBytes = 1 << 20
	// maxOpenTests bounds the tests and packages that have started and not ended. Parallel subtests all start at once.
	maxOpenTests = 200_000
	// maxHeldOutput bounds the output kept for all of those together.
	maxHeldOutput = 32 << 20
	// maxFailedPackages bounds those whose runs are counted. In any other, a retry is a test of its own.
	maxFailedPackages = 10_000
)

type goEvent struct {
	Action, Package, Test, Output string
	// ImportPath names the package of a build's output, and FailedBuild the build that kept a package from running.
	ImportPath, FailedBuild string
	Elapsed                 json.Number
}

func parseEvent(line []byte) (e goEvent, ok bool) {
	ok = bytes.HasPrefix(line, []byte("{")) && json.Unmarshal(line, &e) == nil && e.Action != ""
	return e, ok && max(len(e.Package), len(e.Test), len(e.ImportPath)) <= maxTextBytes
}

// isGoTest allows for what the go command writes to stderr, which is often in the same file.
func isGoTest(head []byte) bool {
	// Under a package's heading a compiler or a linker may write anything, but not at the length of a log.
	const maxBuildLines = 40
	// Most input is a plain log, and this spares it the patterns below. The two forms are UTF-8 and UTF-16.
	if !bytes.Contains(head, []byte(`"Action"`)) && !bytes.Contains(head, []byte("A\x00c\x00t\x00i\x00o\x00n")) {
		return false
	}
	events, others, buildLines := 0, 0, 0
	for line, err := range logtext.Redraws(logtext.Decode(bytes.NewReader(head)), SniffBytes) {
		if err != nil {
			break
		}
		switch e, ok := parseEvent(line); {
		case ok && cmp.Or(e.Package, e.Test, e.ImportPath, e.Output) != "":
			events, buildLines = events+1, 0
		case goBuildHeading().Match(line):
			buildLines = maxBuildLines
		case len(line) == 0 || goOwnLine().Match(line):
		case buildLines > 0:
			buildLines--
		default:
			others++
		}
	}
	return events > others
}

// goScope is a test or package that has not ended.
type goScope struct {
	output goOutput
	// explained means that a test inside it has failed.
	explained bool
	tests     map[string]*goScope
	// late is a panic that was filed under a test which did not fail, if no test has started since.
	late goOutput
	// unbuilt means that the package's output says that it was not built.
	unbuilt bool
}

type goParser struct {
	*tally
	packages        map[string]*goScope
	open, openBytes int
	builds          goBuilds
	// failedRuns counts how often each package has run, from its first failure on.
	failedRuns map[string]int
}

func parseGoTest(r io.Reader, t *tally) (Report, error) {
	p := &goParser{tally: t, packages: map[string]*goScope{}, failedRuns: map[string]int{}}
	defer p.settle()
	p.report.Format = FormatGoTest
	for line, err := range logtext.Redraws(logtext.Decode(r), maxEventBytes) {
		if err != nil {
			return Report{}, err
		}
		if e, ok := parseEvent(line); ok {
			p.builds.current = nil
			p.event(e)
		} else {
			p.plainLine(string(line))
		}
		if p.open > maxOpenTests {
			return Report{}, fmt.Errorf("more than %d tests run at once; read the file as text instead", maxOpenTests)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.packages)) {
		p.failPackage(name, p.packages[name], false)
	}
	p.endBuilds()
	p.settle()
	return p.result(), nil
}

func (p *goParser) scope(in map[string]*goScope, name string) *goScope {
	if in[name] == nil {
		in[name] = &goScope{}
		p.open++
		p.openBytes += len(name)
	}
	return in[name]
}

func (p *goParser) drop(in map[string]*goScope, name string) {
	p.open--
	p.openBytes -= len(name) + in[name].output.size() + in[name].late.size()
	delete(in, name)
}

func (p *goParser) event(e goEvent) {
	pkg := p.scope(p.packages, cmp.Or(e.Package, e.ImportPath))
	if pkg.tests == nil {
		pkg.tests = map[string]*goScope{}
	}
	switch v, ends := goVerdicts[e.Action]; {
	case ends && e.Test == "":
		p.endPackage(e, pkg, v)
	case ends:
		p.hold(p.takeTest(e, pkg, v))
	case e.Action == "run":
		p.scope(pkg.tests, e.Test)
		p.keepLate(pkg, goOutput{})
	case e.Test == "" && strings.HasPrefix(e.Output, "FAIL") && goBuildVerdict().MatchString(e.Output):
		pkg.unbuilt = true
	case p.openBytes < maxHeldOutput:
		to := cmp.Or(pkg.tests[e.Test], pkg)
		p.openBytes -= to.output.size()
		to.output.write(e.Output)
		p.openBytes += to.output.size()
	}
}

var goVerdicts = map[string]verdict{"pass": passed, "bench": passed, "skip": skipped, "fail": failed}

func (p *goParser) keepLate(pkg *goScope, late goOutput) {
	p.openBytes += late.size() - pkg.late.size()
	pkg.late = late
}

// takeTest closes a test. For one that failed in silence, the event's output is the message.
func (p *goParser) takeTest(e goEvent, pkg *goScope, v verdict) try {
	test := p.scope(pkg.tests, e.Test)
	defer p.drop(pkg.tests, e.Test)
	one := try{
		Result:  Result{TestName: strings.TrimPrefix(e.Package+"."+e.Test, "."), Outcome: v.String(), Duration: seconds(e.Elapsed.String())},
		verdict: v, naming: plainName, run: p.failedRuns[e.Package] + 1, subtest: strings.Contains(e.Test, "/"),
	}
	if v != passed {
		one.ErrorMessage, one.StackTrace = test.output.messageAndTrace()
	}
	if v != failed {
		if test.output.isFatal() {
			p.keepLate(pkg, test.output)
		}
		return one
	}
	one.ErrorMessage = cmp.Or(one.ErrorMessage, e.Output)
	one.about = &Failure{Name: e.Test, Class: e.Package}
	test.output.describe(one.about)
	one.about.Message = one.ErrorMessage
	// A parent that fails only through its subtests is counted, as go test does, but is no failure of its own.
	one.explained, pkg.explained = test.explained && one.StackTrace == "", true
	for at, c := range e.Test {
		if c == '/' && pkg.tests[e.Test[:at]] != nil {
			pkg.tests[e.Test[:at]].explained = true
		}
	}
	return one
}

func (p *goParser) endPackage(e goEvent, pkg *goScope, v verdict) {
	name := cmp.Or(e.Package, e.ImportPath)
	switch build := p.packages[e.FailedBuild]; {
	case v != failed:
	case e.FailedBuild != "" && build != nil:
		_, text := build.output.messageAndTrace()
		p.addRunError(notBuilt(name, text))
	case pkg.unbuilt:
		p.addBroken(cut(name, maxName))
	default:
		p.failPackage(name, pkg, true)
	}
	if p.failedRuns[name] > 0 || v == failed && len(p.failedRuns) < maxFailedPackages && len(name) <= maxName {
		p.failedRuns[name]++
	}
	// What is still open in a package that passed is a benchmark, which has no end of its own.
	for test := range pkg.tests {
		p.drop(pkg.tests, test)
	}
	p.drop(p.packages, name)
}

// failPackage reports what its tests do not say of a package that failed, or whose end is not in the report.
func (p *goParser) failPackage(name string, pkg *goScope, ended bool) {
	own := pkg.output
	if pkg.late.panicked && !own.panicked {
		own = pkg.late
	}
	if p.endUnfinished(name, pkg, own) || !own.panicked && (pkg.explained || !ended) {
		return
	}
	message, trace := own.messageAndTrace()
	if message == "" && slices.ContainsFunc(p.builds.said, func(build *goBuild) bool { return build.name == name }) {
		p.addBroken(name)
		return
	}
	if message == "" {
		message, trace = p.builds.stray.messageAndTrace()
	}
	p.addRunError(Failure{Class: name, Message: cmp.Or(message, "the package "+name+" failed outside any test"), StackTrace: trace})
}

// endUnfinished fails the tests that a panic, a time-out or a kill cut short, subtests before their parents. A panic is
// filed under whichever test printed last, so those that it names get it too. It reports whether one got the package's own.
func (p *goParser) endUnfinished(name string, pkg *goScope, own goOutput) (taken bool) {
	tests, fatal := slices.Sorted(maps.Keys(pkg.tests)), own
	for _, test := range tests {
		if output := pkg.tests[test].output; !fatal.isFatal() && output.isFatal() {
			fatal = output
		}
	}
	named := fatal.isFatal() && slices.ContainsFunc(tests, fatal.names)
	for _, test := range slices.Backward(tests) {
		if strings.HasPrefix(test, "Benchmark") {
			continue
		}
		scope := pkg.tests[test]
		atFault := named && fatal.names(test) || !named && scope.output.panicked
		if atFault && !scope.explained && !scope.output.panicked {
			p.openBytes += fatal.size() - scope.output.size()
			scope.output, taken = fatal, own.isFatal()
		}
		one := p.takeTest(goEvent{Package: name, Test: test, Output: "the test did not finish"}, pkg, failed)
		one.about.Doubtful = fatal.isFatal() && !atFault
		p.hold(one)
	}
	return taken
}
