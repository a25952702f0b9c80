package extract

import (
	"regexp"
	"strings"
)

// logParser knows one tool's way of reporting a failure.
type logParser struct {
	name string
	// cues are exact texts of four bytes or more. parse sees only lines that hold a cue, or start with a byte of leads.
	cues  []string
	leads string
	parse func(v logView) (logMatch, bool)
}

// logParsers are tried in order, so the particular come before the general. There is room for 64.
var logParsers = []logParser{
	passingParser, consoleParser, usageParser, npmParser,
	tscParser, nugetParser, msbuildParser, dotnetTestParser, mavenParser, gradleParser, terraformParser, sanitizerParser,
	eslintParser, prettierParser, biomeParser, shellcheckParser, bundlerParser, powershellParser,
	jestParser, vitestParser, playwrightParser, nodeTestParser, pytestParser, pythonParser, gotestsumParser, goParser,
	ginkgoParser, nextestParser, cargoParser, pointerParser, swiftParser, dartParser, ctestParser, gccParser,
	minitestParser, numberedParser, tapParser, exceptionParser, diffParser, locatedParser, tallyParser,
}

// effect is what a match says. All but a failure only tell how to read other lines.
type effect uint8

const (
	effectFailure      effect = iota
	effectNone                // The lines are no sign of anything, whatever their words.
	effectOpensTest           // What follows is the output of one test.
	effectPassesTest          // That test passed.
	effectPassesRetry         // A test that may have failed before has passed.
	effectPassesRun           // All the tests of a command passed.
	effectEndsPackage         // The Go tests reported since the last package were of this one.
	effectPassesSource        // The program whose label the line has ended well.
)

// logMatch is what a parser reads at the current line, as a rule a failure.
type logMatch struct {
	parser   string
	effect   effect
	category Category
	// likely is the category to take if nothing else gives one.
	likely      Category
	test, class string
	// message is chosen from the lines that follow if it is empty.
	message string
	// detail tells apart failures whose message is only a title.
	detail string
	file   string
	line   int
	// before and length count the lines ahead of and after the current one that belong to the failure.
	before, length int
	// weight is how surely this is a cause, from 0 to 1. Zero means 1.
	weight float64
	// symptom says most about the failure, and reason is its line if the message lacks that.
	symptom *symptom
	reason  string
	// recap marks a summary of what the tool has already reported in full.
	recap bool
	// retried marks a try of a test that is taken to have passed later, unless its failure is reported too.
	retried bool
	// passesNext marks the last failure of a test whose next try passed.
	passesNext bool
	// final marks the runner's word that a test failed in the end, which no pass undoes.
	final bool
	// failedTask names a task of Gradle that failed for its tests.
	failedTask string
	// relay marks the report that something else failed.
	relay bool
	// guessed marks a match on wording alone, which yields to those on structure.
	guessed bool
	// aside marks a match that is worth showing but is never a signal.
	aside bool
	// leadsOn marks an exception that led to another, which starts on the line after the match.
	leadsOn bool
}

// How far a parser can see from the current line.
const (
	lookBehind = 120
	lookAhead  = 160
)

// logView is the surroundings of the current line.
type logView struct {
	lines []logLine
	at    int
}

// outsideLine stands for what is out of sight. Like a step's marker, it ends every block.
var outsideLine = logLine{marker: markerStart}

func (v logView) line(offset int) *logLine {
	if at := v.at + offset; at >= 0 && at < len(v.lines) && offset >= -lookBehind && offset <= lookAhead {
		return &v.lines[at]
	}
	return &outsideLine
}

func (v logView) body(offset int) string { return v.line(offset).body }

// from returns the view at another line. It sees as far again, but never past the window.
func (v logView) from(offset int) logView { return logView{v.lines, v.at + offset} }

// back counts the lines of the step ahead of the current one, up to limit.
func (v logView) back(limit int) (count int) {
	for count < limit && v.line(-count-1).marker == markerNone {
		count++
	}
	return count
}

// nextText returns the offset of the first line after another that is not blank, looking past two at most.
func (v logView) nextText(after int) int {
	next := after + 1
	for next < after+3 && v.body(next) == "" && v.line(next).marker == markerNone {
		next++
	}
	return next
}

// find returns the offset of the first of some following lines of the step that fits, or 0.
func (v logView) find(limit int, fits func(body string) bool) int {
	for i := 1; i <= limit && v.line(i).marker == markerNone; i++ {
		if fits(v.body(i)) {
			return i
		}
	}
	return 0
}

// mostAlarming returns the offset of the line, among some that follow, that sounds most like a failure, or 0.
func (v logView) mostAlarming(limit int) (offset int) {
	var alarm float32
	for i := 1; i <= limit; i++ {
		if l := v.line(i); l.alarm > alarm && !l.relay {
			offset, alarm = i, l.alarm
		}
	}
	return offset
}

// while counts the following lines of the step that belong, up to limit and without blank ones at the end.
func (v logView) while(limit int, belongs func(*logLine) bool) int {
	length := 0
	for i := 1; i <= limit; i++ {
		l := v.line(i)
		if l.marker != markerNone || !belongs(l) {
			break
		}
		if l.body != "" {
			length = i
		}
	}
	return length
}

// until counts the following lines ahead of the first that starts with one of the prefixes.
func (v logView) until(limit int, prefixes ...string) int {
	return v.while(limit, func(l *logLine) bool { return !startsWithAny(l.body, prefixes...) })
}

// indented counts the following lines that are blank or further right than the current one.
func (v logView) indented(limit int) int {
	indent := v.line(0).indent()
	return v.while(limit, func(l *logLine) bool { return l.body == "" || l.indent() > indent })
}

// paragraph counts the following lines ahead of a blank one.
func (v logView) paragraph(limit int) int {
	return v.while(limit, func(l *logLine) bool { return l.body != "" })
}

// join returns the lines at a range of offsets, both included.
func (v logView) join(first, last int) string {
	var out strings.Builder
	for i := first; i <= last; i++ {
		out.WriteString(v.line(i).text)
		out.WriteByte('\n')
	}
	return out.String()
}

// capture returns the groups of a pattern in the current line, or nil.
func (v logView) capture(pattern func() *regexp.Regexp) []string {
	return pattern().FindStringSubmatch(v.body(0))
}
