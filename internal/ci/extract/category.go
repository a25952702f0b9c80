package extract

import (
	"slices"
	"strings"
)

// maxOutageDistance is how many calm lines may follow a complaint about the network that is called the cause. A program
// that went on for longer got over it, and a wrong "infrastructure" tells people to retry.
const maxOutageDistance = 25

// hint is wording that suggests a category, in a line that is known to be the complaint.
type hint struct {
	category Category
	parts    []string
}

// plainHints say more than the command does, and faintHints less.
var (
	plainHints = []hint{
		{CategoryTest, []string{"assertionerror", "assertion failed", "assertion `", "xctassert", "failed asserting", "minitest::", "expect(", ", got ", "but got"}},
		{CategoryLint, []string{
			"lint", "prettier", "formatting", "formatted", "gofmt", "rustfmt", "clang-format", "checkstyle", "code style", "spelling", "misspell",
			"coverage", "license header", "licence header", "copyright header", "vulnerabilit", "broken link", "dead link", "whitespace",
			"uncommitted", "up-to-date", "up to date", "out of date", "out of sync", "regenerate", "and commit", "then commit", "changelog",
			"commit message", "pr title", "pull request title", "offenses", "violation", "compatibility check", "should be `", "size limit",
		}},
		{CategoryConfiguration, []string{
			"secret", "credential", "api key", "api_key", "apikey", "password", "_token", " token is", " token not", "no token", "access token",
			"auth token", "unauthorized", "unauthenticated", "forbidden", "not authorized", "permission", "environment variable", "env var",
			"is not set", "must be set", "not configured", "configuration file", "config file", "provisioning profile", "signing certificate",
			"file command", "been enabled", "not enabled", "submodule", "workflow", "[rejected]", "[remote rejected]",
		}},
		{CategoryDependency, []string{
			"dependenc", "lockfile", "lock file", "err_pnpm_", "peer dep", "manifest for", "pull access denied", "can be installed",
			"installing", "package `", "package '", "404 not found", "returned error: 404",
		}},
		{CategoryCrash, []string{"unhandled", "uncaught"}},
		{CategoryBuild, []string{"compil", "linker", "undefined variable", "undefined control sequence"}},
	}
	faintHints = []hint{
		{CategoryTest, []string{"test", "assert", "but was", "snapshot", "scenario"}},
		{CategoryBuild, []string{"syntax", "parse error", "unexpected token"}},
		{CategoryDependency, []string{" package", "install ", "download", "cannot find module", " gem "}},
		{CategoryConfiguration, []string{
			"config", "is required", "are required", "missing", "not found", "does not exist", "could not find", "couldn't find", "can't find",
			"cannot find", "unable to find", "no such", "invalid", "unknown", "unrecognized", "unsupported", "not supported", "must ", "denied",
			"not allowed", "already exists", "does not contain", "argument", "option", "input", " found (", "fatal: ",
		}},
		{CategoryBuild, []string{"build"}},
	}
)

func hinted(text string, hints []hint) Category {
	text = strings.ToLower(withoutPaths(firstBytes(text, MaxMessage)))
	for _, h := range hints {
		if containsAny(text, h.parts...) {
			return h.category
		}
	}
	return CategoryUnknown
}

// withoutPaths drops the words that are paths or addresses, whose folders may be called anything.
func withoutPaths(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return strings.ContainsAny(word, `/\`) }), " ")
}

// finalCategory adds to what a failure's own shape says the evidence around it: the command that was running, and the
// verdicts of the tools that ran that. It reports whether the category rests on such evidence alone.
func (f *logFinding) finalCategory(ending []logLine) (category Category, inferred bool) {
	head := f.headLine()
	purpose := f.work.purpose(head.quoted[:len(head.quoted)-len(head.text)])
	switch {
	case f.category == CategoryInfrastructure && f.isOutlived():
		return CategoryUnknown, false
	case f.category == CategoryBuild && purpose == CategoryLint && f.file != "" && !isCompilerError(f.message):
		return CategoryLint, false
	case f.category != CategoryUnknown:
		return f.category, false
	case purpose == CategoryLint && f.likely != CategoryCrash:
		return purpose, true
	}
	for _, category := range []Category{
		hinted(f.message, plainHints), verdictCategory(head.body), f.likelyOf(purpose), purpose,
		relayedPurpose(f.lines[f.head:]), relayedPurpose(ending), f.likely, hinted(f.message, faintHints),
	} {
		if category != CategoryUnknown && category != "" {
			return category, true
		}
	}
	return CategoryUnknown, false
}

// likelyOf lets the shape of a finding outrank a command that runs many kinds of check, as "npm test" and "make" do.
func (f *logFinding) likelyOf(purpose Category) Category {
	if f.likely == CategoryLint && purpose != CategoryTest {
		return f.likely
	}
	return CategoryUnknown
}

func (f *logFinding) isOutlived() bool {
	return f.guessed && !f.flagged() && !f.symptom.whole && (f.survived || f.step.calmAtEnd-f.calm > maxOutageDistance)
}

// isCompilerError recognises code that a linter could not even compile.
func isCompilerError(message string) bool {
	return startsWithAny(message, "error[E", "undefined: ", "syntax error", "TS", "CS") || strings.HasSuffix(message, "(typecheck)")
}

// verdictCategory recognises the row of a test in the table of a runner that no parser knows.
func verdictCategory(body string) Category {
	if startsWithAny(body, "FAIL ", "FAIL: ", "FAILED ", "[FAIL]", "✗ ", "✕ ") || endsWithAny(body, " FAIL", " FAILED", "  ERROR", "FAILED ***") {
		return CategoryTest
	}
	return CategoryUnknown
}

// relayedPurpose reads the first verdict that names what failed, as "make: *** [lint] Error 1" and "3 tests failed" do.
func relayedPurpose(lines []logLine) Category {
	for i := range lines {
		l := &lines[i]
		if !l.relay && l.marker != markerFailed {
			continue
		}
		// Every CI calls its whole job a build.
		said := strings.NewReplacer("Build step", "", "uild failed", "", "uild has", "").Replace(l.body)
		if purpose := commandPurpose(said); purpose != CategoryUnknown {
			return purpose
		}
	}
	return CategoryUnknown
}
