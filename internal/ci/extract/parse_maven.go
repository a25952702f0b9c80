package extract

import (
	"strings"

	"github.com/hlx/hlx/internal/text"
)

var surefireFailure = text.LazyRegexp(`^(\S.*?)(?:\(([\w$]+\.[\w.$]+)\))? +(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!$`)

// mavenParser reads compiler errors, Surefire's failures and reruns, and the goal that failed. sbt labels its errors alike.
var mavenParser = logParser{
	name: "maven", parse: parseMaven,
	cues: []string{"[ERROR] ", "[error] ", "Error:  ", "<<< FAILURE!", "<<< ERROR!", ": PASS"},
}

func parseMaven(v logView) (logMatch, bool) {
	said, labelled := cutMavenLabel(v.body(0))
	switch {
	case strings.HasSuffix(said, "!") && strings.Contains(said, "<<< "):
		return surefireTest(v, said)
	case strings.HasSuffix(said, ": PASS") && strings.Contains(said, " Run "):
		return surefireRerun(v)
	case !labelled:
		return logMatch{}, false
	case strings.HasPrefix(said, "The build could not read "):
		return unreadProject(v)
	}
	if m, listed := surefireSummary(said); listed {
		return m, true
	}
	m := logMatch{category: CategoryBuild, message: strings.TrimSuffix(said, " -> [Help 1]")}
	switch file, line, rest, located := cutLocation(said); {
	case located && strings.ContainsAny(file, `/\`):
		m.file, m.line, m.message = file, line, rest
		if startsWithAny(rest, "(") || namesRule(rest) {
			m.category = CategoryLint
		}
	case strings.HasPrefix(said, "Failed to execute goal") || m.message != said:
		// Maven's closing line, which a build that runs builds prints for each.
		m.weight, m.relay = 0.85, containsAny(said, "There are test failures", "Compilation failure")
		purpose := commandPurpose(upTo(strings.TrimPrefix(said, "Failed to execute goal"), " on project"))
		if purpose == CategoryLint || purpose == CategoryTest {
			m.category = purpose
		}
	default:
		return m, false
	}
	m.length = v.while(8, func(l *logLine) bool {
		next, _ := cutMavenLabel(l.body)
		_, _, _, located := cutLocation(next)
		return !located && !isEpilogue(l.body) && !startsWithAny(next, "[", "Failed to execute goal")
	})
	for i := 1; i <= m.length; i++ {
		if next, _ := cutMavenLabel(v.body(i)); strings.HasPrefix(next, "symbol:") {
			m.message += " " + next
		}
	}
	return m, true
}

// unreadProject reads the first problem that Maven lists under a project whose model it could not build.
func unreadProject(v logView) (logMatch, bool) {
	project := v.find(4, func(body string) bool { return strings.Contains(body, "The project ") })
	problem, _ := cutMavenLabel(v.body(project + 1))
	return logMatch{category: CategoryBuild, message: upTo(problem, " -> [Help "), length: project + 1}, project > 0 && problem != ""
}

func surefireTest(v logView, row string) (logMatch, bool) {
	if strings.HasPrefix(row, "Tests run:") {
		return logMatch{}, false
	}
	groups := surefireFailure().FindStringSubmatch(row)
	if groups == nil {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest, test: groups[1], class: groups[2]}
	if m.class == "" {
		m.class, m.test = splitTestName(m.test)
	}
	m.length = v.while(lookAhead, func(l *logLine) bool {
		return !startsWithAny(l.body, "[INFO]", "[ERROR]", "[WARN", "Error:  ", "Running ", "Results", "Tests run:") &&
			!strings.Contains(l.body, "<<< ")
	})
	return m, true
}

// surefireSummary reads "CartTest.adds:21 message" in the closing list.
func surefireSummary(row string) (logMatch, bool) {
	subject, message, _ := strings.Cut(row, " ")
	name, line, _ := strings.Cut(upTo(subject, "->"), ":")
	class, test := splitTestName(name)
	m := logMatch{category: CategoryTest, class: class, test: test, message: strings.TrimPrefix(message, "» "), recap: true}
	return m, isNumber(line) && endsWithAny(class, "Test", "Tests", "IT") && !strings.ContainsAny(class, `/\`) && message != "" &&
		test != "java" && test != "kt"
}

// surefireRerun reads "Run 2: PASS" in the list of flakes, where the test's name is above its runs. The same line in the
// list of failures is of another case of a parametrised test.
func surefireRerun(v logView) (logMatch, bool) {
	above := -1
	for strings.Contains(v.body(above), " Run ") {
		above--
	}
	heading := above - 1
	for heading > -lookBehind && !endsWithAny(v.body(heading), "Flakes:", "Flaked tests:", "Failures:", "Errors:") {
		heading--
	}
	m := logMatch{effect: effectPassesRetry}
	name, _ := cutAnyPrefix(v.body(above), "[WARNING]", "Warning: ")
	m.class, m.test = splitTestName(trimIndent(name))
	m.test = strings.TrimSuffix(m.test, "("+m.class+")")
	return m, strings.Contains(v.body(heading), "Flake")
}

// cutMavenLabel knows too how GitHub's page shows the label.
func cutMavenLabel(body string) (said string, labelled bool) {
	said, labelled = cutAnyPrefix(body, "[ERROR] ", "[error] ", "Error:  ")
	return trimIndent(said), labelled
}
