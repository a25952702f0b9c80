package extract

import "strings"

// gradleParser reads failed and retried tests, failed tasks, the Kotlin compiler, and Gradle's closing account.
var gradleParser = logParser{
	name: "gradle", parse: parseGradle,
	cues: []string{" FAILED", " PASSED", "* What went wrong:", "e: file:", "e: /"},
}

func parseGradle(v logView) (logMatch, bool) {
	body := v.body(0)
	if body == "* What went wrong:" {
		return gradleAccount(v), true
	}
	if place, ok := strings.CutPrefix(body, "e: "); ok {
		file, line, rest, located := cutLocation(strings.TrimPrefix(place, "file://"))
		return logMatch{category: CategoryBuild, file: file, line: line, message: rest}, located
	}
	subject, failed := strings.CutSuffix(body, " FAILED")
	if failed && strings.Contains(subject, "> Task :") {
		return logMatch{category: CategoryUnknown, likely: CategoryBuild, message: body, weight: relayWeight, guessed: true, relay: true}, true
	}
	subject, passed := strings.CutSuffix(subject, " PASSED")
	class, test, nested := strings.Cut(subject, " > ")
	if passed {
		// "[1] true" is a case of any parametrised method of the class.
		return logMatch{effect: effectPassesRetry, class: class, test: test}, nested && !strings.HasPrefix(test, "[")
	}
	// Gradle's closing lines go to standard error, and a runner may put one in between.
	m := logMatch{category: CategoryTest, class: class, test: test, length: v.indented(40)}
	if m.length == 0 && isEpilogue(v.body(1)) && v.line(2).indent() > 0 {
		m.length = 1 + v.from(1).indented(40)
		m.message = v.join(2, m.length)
	}
	if failed && nested {
		m.class = withPackage(v, m)
	}
	return m, failed && nested
}

// withPackage returns a test's class as a report has it, if the stack trace shows that.
func withPackage(v logView, m logMatch) string {
	if full := classInTrace(v, m); strings.HasSuffix(full, "."+m.class) {
		return full
	}
	return m.class
}

// gradleAccount reads the tree of causes, in which each is indented further after a ">".
func gradleAccount(v logView) logMatch {
	m := logMatch{category: CategoryBuild, message: v.body(1), weight: 0.9}
	m.length = v.until(40, "* Try:", "* Exception is:", "BUILD FAILED", "======")
	deepest := 0
	for i := 2; i <= m.length; i++ {
		if !strings.HasPrefix(v.body(i), "> ") {
			continue
		}
		if deepest > 0 && v.line(i).indent() <= v.line(deepest).indent() {
			break // Another branch.
		}
		deepest = i
	}
	for i := 1; i <= deepest; i++ {
		if s := v.line(i).symptom; s != nil && s.category == CategoryDependency {
			m.category = CategoryDependency
		}
	}
	cause := strings.TrimPrefix(v.body(deepest), "> ")
	switch task := strings.HasPrefix(m.message, "Execution failed for task"); {
	case deepest == 0:
	case task && m.category == CategoryBuild:
		if purpose := commandPurpose(m.message); purpose == CategoryLint || purpose == CategoryTest {
			m.category = purpose
		}
		m.message += " > " + cause
	default:
		m.message = cause
	}
	if _, task, quoted := strings.Cut(v.body(1), "'"); quoted && strings.Contains(cause, "There were failing tests") {
		m.failedTask = upTo(task, "'")
	}
	m.relay = containsAny(cause, "There were failing tests", "Compilation failed", "Compilation error", "non-zero exit value",
		"See the report")
	return m
}
