package extract

import "strings"

// pytestParser reads the sections under FAILURES and ERRORS, the short summary, and the reruns of pytest-rerunfailures.
var pytestParser = logParser{name: "pytest", cues: []string{"FAILED ", "ERROR ", "RERUN"}, leads: "_", parse: parsePytest}

func pytestTitle(body string) (string, bool) {
	title := strings.Trim(body, "_")
	ok := len(title) > 2 && len(title) < len(body) && title[0] == ' ' && strings.HasSuffix(body, "_") && strings.Trim(title, "_ ") != ""
	return strings.TrimSpace(title), ok
}

func parsePytest(v logView) (logMatch, bool) {
	body := v.body(0)
	if row, ok := cutAnyPrefix(body, "FAILED ", "ERROR "); ok {
		id, message, _ := strings.Cut(row, " - ")
		return pytestRecap(id, message)
	}
	if strings.Contains(body, "RERUN") {
		return pytestRerun(v)
	}
	title, ok := pytestTitle(body)
	if !ok || title == "summary" {
		return logMatch{}, false
	}
	title, _ = cutAnyPrefix(title, "ERROR at setup of ", "ERROR at teardown of ", "ERROR collecting ")
	m := logMatch{category: CategoryTest, test: title}
	if !strings.Contains(title, "/") && !strings.HasSuffix(title, ".py") || strings.HasSuffix(title, "]") {
		m.class, m.test = splitTestName(title)
	}
	m.length = v.while(lookAhead, func(l *logLine) bool {
		_, next := pytestTitle(l.body)
		return !next && !startsWithAny(l.body, "====", "----")
	})
	readPytestSection(v, &m)
	return m, m.message != "" || m.file != ""
}

// readPytestSection takes the last error and place of a section, and the test's module from its first place.
func readPytestSection(v logView, m *logMatch) {
	module := ""
	for i := m.length; i >= 1; i-- {
		if said, ok := strings.CutPrefix(v.body(i), "E  "); ok && !strings.HasPrefix(v.body(i-1), "E") && m.message == "" {
			m.message = said
		} else if file, line, _, ok := cutLocation(v.body(i)); ok {
			module = file
			if m.file == "" || isInLibrary(m.file) {
				m.file, m.line = file, line
			}
		}
	}
	if module = pythonModule(module); hasModule(module) && !strings.HasSuffix(m.test, ".py") {
		m.class = strings.TrimSuffix(module+"."+m.class, ".")
	}
}

// pythonModule names a file as pytest's reports do, if it is in the project.
func pythonModule(file string) string {
	if isRooted(file) || strings.HasPrefix(file, "..") {
		return ""
	}
	return strings.NewReplacer("/", ".", `\`, ".").Replace(strings.TrimSuffix(file, ".py"))
}

// pytestRecap reads "tests/test_cart.py::TestTotal::test_adds".
func pytestRecap(id, message string) (logMatch, bool) {
	file, name, _ := strings.Cut(id, "::")
	m := logMatch{category: CategoryTest, test: file, file: file, message: message, recap: true}
	if name == "" {
		return m, strings.HasSuffix(file, ".py")
	}
	plain := upTo(name, "[")
	m.class, m.test = splitTestName(strings.ReplaceAll(plain, "::", ".") + name[len(plain):])
	if module := pythonModule(file); hasModule(module) {
		m.class = strings.TrimSuffix(module+"."+m.class, ".")
	}
	return m, hasExtension(file)
}

// pytestRerun reads a try that was run again. While tests still run, it counts only if the pass is in sight.
func pytestRerun(v logView) (logMatch, bool) {
	before, after, _ := strings.Cut(v.body(0), "RERUN")
	id := strings.TrimSpace(before)
	if !strings.Contains(id, "::") {
		id = strings.TrimSpace(after)
	}
	m, ok := pytestRecap(id, unseenTry)
	m.retried = true
	passes := func(body string) bool { return strings.Contains(body+" ", id+" ") && strings.Contains(body, "PASSED") }
	if ok && before != "" && v.find(lookAhead, passes) == 0 {
		return logMatch{effect: effectNone}, true
	}
	return m, ok
}
