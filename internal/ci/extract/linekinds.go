package extract

import (
	"strings"
	"sync"
)

// stockWords are those of which a tool builds its verdict, when it has already given its reasons or never will.
var stockWords = sync.OnceValue(func() wordSet {
	return setOf(`a an the of in on to for with and or at by from out is are was were has have had been be not no all some one more
		there this that it its your while during due because after above below following please see check details log logs output
		error errors err errored fail fails failed failing failure failures fatal abort aborted aborting problem problems issue issues
		warning warnings note notes exception violation violations offense offenses serious found detected occurred encountered reported generated
		test tests testing suite suites spec specs example examples case cases file files subtests assertions checks total summary result results
		pass passed passing ok skipped pending ignored todo inconclusive flaky expected unexpected successful unsuccessful successfully
		build builds building built compile compiling compilation job jobs step steps task tasks stage script command process run runs
		ran running execution executed finished completed complete done exit exited exiting code status returned time duration seconds
		s ms sec something went wrong unknown reason rake npm lint linting linted chart hook id deployment info syntax
		dead broken link links`)
})

// saysNothing recognises a verdict or a count: a line in which no word is particular to one failure.
func saysNothing(body string) bool {
	if len(body) > 200 {
		return false
	}
	stock := stockWords()
	for word := range words(body) {
		if unit := skipDigits(word); unit != "" && !stock.has(unit) {
			return false
		}
	}
	return true
}

// isBuildToolRelay recognises make and its like naming the target whose command failed.
func isBuildToolRelay(body string) bool {
	if target, ok := strings.CutPrefix(body, "FAILED: "); ok { // Ninja and Bazel
		return !strings.Contains(target, " ") || containsAny(target, ".o ", "did NOT", "[code=")
	}
	return startsWithAny(body, "make: ***", "make[", "gmake", "mingw32-make") && !strings.Contains(body, "Stop.") ||
		startsWithAny(body, "collect2", "error: Recipe ", "error: recipe ", "ERROR: Exception(", "NX ", "> NX ") ||
		strings.HasSuffix(body, " FAILED **") || strings.HasSuffix(body, "..Failed")
}

// isWarning recognises a complaint that its tool goes on after.
func isWarning(body string) bool {
	return startsWithAny(body, "hint:", "help:", "= help:", "= note:", "SLF4J: ") ||
		containsAny(firstBytes(body, 160), "arning", "WARN", "warn", "DEBUG", "eprecat", "etrying", "(ignored)", "note:", "Hint:", "-- Could NOT")
}

// namesOnlyWhat recognises "The upload failed", which says what and not why.
func namesOnlyWhat(body string) bool {
	if len(body) >= 80 || strings.Contains(body, "ssert") {
		return false
	}
	body = strings.TrimRight(body, ".!")
	return endsWithAny(body, " failed", " Failed") || strings.HasPrefix(body, "Failed to build ") && !strings.Contains(body, ":")
}

// isPassMark recognises a test that passed.
func isPassMark(body string) bool { return startsWithAny(body, "✓", "✔", "√") }

// routineStarts open passing tests, progress and echoed commands.
var routineStarts = prefixesOf(
	"ok ", "ok\t", "PASS", "--- PASS", "--- SKIP", "=== RUN", "=== PAUSE", "Passed ", "[       OK ]", "[ RUN      ]", "$ ", "+ ", "++ ",
	"[command]", "##[debug]", "##[group]", "##[endgroup]", "Download", "Compiling ", "checking ", "Installing ", "Fetching ",
	"Unpacking ", "Setting up ", "Get:", "go: downloading", "XFAIL", "XPASS", "SKIP", "?   \t", "Progress", "Requirement already",
	"Selecting previously", "Preparing to unpack", "-- Performing Test", "-- Looking for", "-- Installing", "libtool: compile",
	"libtool: link", "EXPECTED FAIL", "[Pipeline] ", "# Subtest:", "raise ", "throw new ", "HEAD is now at", "* [new ",
)

// isRoutine recognises passing tests, progress and echoed commands, whatever words they hold.
func isRoutine(body string) bool {
	body = trimIndent(strings.TrimPrefix(strings.TrimPrefix(body, "[INFO]"), "[info]"))
	return isPassMark(body) || routineStarts.open(body) ||
		endsWithAny(body, " ok", " OK", " PASSED", " PASS", ".Passed", " SKIPPED", " started.") ||
		strings.HasPrefix(body, "[") && isCommand(body) || strings.HasPrefix(body, "> [") && strings.Contains(body, "] RUN ") ||
		strings.HasPrefix(body, "make") && containsAny(body, ": Entering directory", ": Leaving directory") ||
		containsAny(body, ".. skipped", ".. ok ", "..   Passed", " XFAIL ", "100% |", " OK (", "✓ Passed", " passed after ") ||
		(strings.HasSuffix(body, "%]") || isCounted(body)) && !containsAny(body, "FAIL", "ERROR", "fail", "rror:")
}

// isCounted recognises a build's progress: "[12/40] Building", "[ 7 of 90] Compiling" and "[ 45%] Linking".
func isCounted(body string) bool {
	rest, ok := strings.CutPrefix(body, "[")
	rest = trimIndent(rest)
	if !ok || rest == "" || !isDigit(rest[0]) {
		return false
	}
	count, _, closed := strings.Cut(rest, "] ")
	return closed && containsAny(count, "/", " of ", "%") && strings.Count(count, "/") < 2 && strings.Trim(count, "0123456789,/% of") == ""
}

// isSourceExcerpt recognises a line of code that a tool shows after its number: "> 12 | code".
func isSourceExcerpt(body string) bool {
	numbered := trimIndent(strings.TrimPrefix(body, ">"))
	rest := skipDigits(numbered)
	return len(rest) < len(numbered) && startsWithAny(trimIndent(rest), "|", "│") && !strings.Contains(firstBytes(rest, 12), "| ERROR ")
}

// isTrailer recognises what follows a complaint and is none itself: a rule, a frame, quoted code, a count or a link.
func isTrailer(body string) bool {
	isLink := strings.Contains(body, " http") && startsWithAny(body, "Reference: ", "See ", "More ", "Learn more", "Read more", "For more ")
	return !strings.ContainsFunc(body, isScriptRune) || isEpilogue(body) || isFrame(body) || saysNothing(body) || isSourceExcerpt(body) ||
		isLink || strings.HasPrefix(body, "npm notice") || isNumber(strings.TrimPrefix(body, "Dockerfile:"))
}

// isLibraryFrame recognises a line of a stack trace that is in a runtime, a test framework or an installed package.
func isLibraryFrame(body string) bool {
	return isFrame(withoutLevel(body)) && (isInLibrary(body) || strings.Contains(body, "at System."))
}

// libraryMarks are in the frames of runtimes, test frameworks and installed packages.
var libraryMarks = []string{
	"node_modules", "site-packages", "/lib/python", "importlib", "/gems/", "node:", "(internal/", "at java.", "at jdk.", "at sun.",
	"org.junit", "org.testng", "org.assertj", "org.hamcrest", "at org.gradle", "at org.apache.maven", "at scala.", "at Xunit.",
	"at NUnit.", "/rustc/", "/src/testing/", "/src/runtime/", "/pkg/mod/", "libsanitizer", "compiler-rt", "/sysdeps/",
}

func isInLibrary(frame string) bool {
	return containsAny(frame, libraryMarks...)
}

// withoutLevel drops the label that Maven and sbt put on every line of an error.
func withoutLevel(body string) string {
	text, _ := cutMavenLabel(body)
	return text
}

// makesWarningsFatal recognises a tool saying that it failed because of its warnings.
func makesWarningsFatal(body string) bool {
	return containsAny(body, "Werror", "warning") &&
		containsAny(body, "due to -Werror", "treated as error", "-Werror specified", "too many warnings", "fatal-warnings", "warnings as errors",
			"warnings in strict mode")
}

// isFrame recognises a line of a stack trace.
func isFrame(body string) bool {
	return startsWithAny(body, "at ", "from /", "File \"", "# /", "# ./", "❯ ") && containsAny(body, "(", ":", ", line ") ||
		endsWithAny(body, "'", ">'") && containsAny(body, ":in `", ":in '") && !strings.Contains(body, "': ")
}

// epilogueStarts open the lines that tools print after any failure.
var epilogueStarts = prefixesOf(
	"To see the full stack trace", "Re-run Maven using", "For more information about", "[Help ", "-> [Help ",
	"After correcting the problems", "Total time: ", "mvn <", "BUILD FAILURE", "BUILD FAILED", "FAILURE: Build ", "* Try:",
	"Run with --", "> Run with --", "* Get more help", "> Get more help", "Finished: FAILURE", "Done. Your build exited",
	"Your build has been stopped", "A complete log of this run", "This is probably not a problem with npm", "code ELIFECYCLE", "errno ",
	"Exit status ", "Failed at the ", "Test failed.  See above", "info Visit https://yarnpkg", "error Command failed with exit code",
	"Build failed with exit code", "The operation was canceled", "Test Run Failed.", "Error: The operation was canceled", "Node.js v",
	"note: This error originates from", "Some errors have detailed explanations",
)

// isEpilogue recognises what tools print after any failure: that there was one, and general advice.
func isEpilogue(body string) bool {
	if isExitNotice(body) {
		return true
	}
	body, _ = cutAnyPrefix(withoutTelemetry(body), "[ERROR]", "[error]", "[INFO]", "npm ERR!", "npm error", "Error:  ")
	body = trimIndent(body)
	return body == "" || body == "Build failed." || body == "Build FAILED." || body == "FAIL" ||
		strings.HasSuffix(body, ".log") && strings.Contains(body, "_logs") ||
		epilogueStarts.open(body)
}
