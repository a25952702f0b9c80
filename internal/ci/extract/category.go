package extract

import (
	"slices"
	"strings"
)

// finalCategory adds to what a failure's own shape says the evidence around it: the command that was running, and the
// verdicts of the tools that ran that. It reports whether the category rests on such evidence alone.
func (f *logFinding) finalCategory(ending []logLine) (category Category, inferred bool) {
	head := f.headLine()
	purpose := f.work.purpose(head.quoted[:len(head.quoted)-len(head.text)])
	setup := f.setupCategory()
	switch {
	case f.category == CategoryInfrastructure && f.isOutlived(), f.isCutShort(ending):
		return CategoryUnknown, false
	case f.category == CategoryBuild && purpose == CategoryLint && f.file != "" && !isCompilerError(f.message),
		f.guessed && strings.Contains(f.message, "://") && f.work.checksLinks():
		return CategoryLint, false
	case setup != CategoryUnknown:
		return setup, f.category == CategoryUnknown
	case f.category != CategoryUnknown:
		return f.category, false
	case purpose == CategoryLint && f.likely != CategoryCrash:
		return purpose, true
	}
	for _, category := range []Category{
		hinted(f.message, plainHints), verdictCategory(head.body), f.likelyOf(purpose), purpose,
		relayedPurpose(f.lines[f.head:]), relayedPurpose(ending), f.likely, hinted(f.message, faintHints),
		f.nearbyCategory(), closingHint(ending),
	} {
		if category != CategoryUnknown && category != "" {
			return category, true
		}
	}
	return CategoryUnknown, false
}

// setupCategory reads the words of a failure whose form says how a program stopped and not why: an unhandled exception, a
// build tool's own account, or a complaint without a place.
func (f *logFinding) setupCategory() Category {
	key, unset := strings.CutPrefix(f.message, "KeyError: '")
	switch {
	case f.symptom != nil || f.relay || startsWithAny(f.message, "AttributeError", "NameError", "TypeError", "ReferenceError"):
		return CategoryUnknown
	case unset && len(key) > 4 && isUpper(key[0]) && key == strings.ToUpper(key):
		return CategoryConfiguration
	case strings.Contains(f.message, "cannot import name") && isInLibrary(f.message):
		return CategoryDependency
	case f.category == CategoryCrash, f.file == "" && f.category != CategoryDependency && f.category != CategoryTest,
		strings.HasPrefix(f.headLine().body, "CMake Error"), strings.HasPrefix(f.message, "NETSDK"):
		return hinted(f.message, setupHints)
	}
	return CategoryUnknown
}

// nearbyCategory is that of the last symptom in the lines around the finding. An outage needs better evidence.
func (f *logFinding) nearbyCategory() Category {
	for _, l := range slices.Backward(f.lines) {
		if l.symptom != nil && l.alarm >= 0.7 && l.symptom.category != CategoryInfrastructure {
			return l.symptom.category
		}
	}
	return CategoryUnknown
}

// isCutShort reports that the finding is only what a program happened to print before its job was cancelled.
func (f *logFinding) isCutShort(ending []logLine) bool {
	return f.parser == lastLineName && slices.ContainsFunc(ending, func(l logLine) bool {
		return l.flagged && strings.HasPrefix(l.body, "The operation was canceled")
	})
}

// closingHint reads the last lines of a failed step, in which a check often says what it is.
func closingHint(ending []logLine) Category {
	const closingLines = 6
	for _, l := range slices.Backward(ending[max(0, len(ending)-closingLines):]) {
		if l.alarm > 0 && hinted(l.body, plainHints) == CategoryLint {
			return CategoryLint
		}
	}
	return CategoryUnknown
}

// likelyOf lets the shape of a finding outrank a command that runs many kinds of check, as "npm test" and "make" do.
func (f *logFinding) likelyOf(purpose Category) Category {
	if f.likely == CategoryLint && purpose != CategoryTest {
		return f.likely
	}
	return CategoryUnknown
}

// isCompilerError recognises code that a linter could not even compile.
func isCompilerError(message string) bool {
	return startsWithAny(message, "error[E", "undefined: ", "syntax error", "TS", "CS") || strings.HasSuffix(message, "(typecheck)")
}

// verdictCategory recognises the row of a test in the table of a runner that no parser knows.
func verdictCategory(body string) Category {
	if startsWithAny(body, "FAIL ", "FAIL: ", "FAILED ", "[FAIL]", "✗ ", "✕ ") ||
		endsWithAny(body, " FAIL", " FAILED", "  ERROR", "FAILED ***") {
		return CategoryTest
	}
	return CategoryUnknown
}

// relayedPurpose reads the first verdict that names what failed, as "make: *** [lint] Error 1" and "3 tests failed" do.
func relayedPurpose(lines []logLine) Category {
	for i := range lines {
		l := &lines[i]
		if startsWithAny(l.body, "FAILED (errors=", "FAILED (failures=") { // unittest
			return CategoryTest
		}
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
