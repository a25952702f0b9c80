package extract

import "strings"

// Resign returns today's signature for a failure that the first release described so, or "" if its signature stands.
// test is qualified by its class.
func Resign(test, message string, category Category) string {
	message = strings.TrimPrefix(message, flakyPrefix)
	if test != "" {
		return testSignature(test, message)
	}
	f := failure{message: message, category: category, symptom: markedLine(message).symptom}
	f.category = categoryWith(logMatch{category: category, symptom: f.symptom}, message)
	if f.liesElsewhere() && (f.symptom == nil || !f.symptom.whole) {
		return signatureOf(failureIdentity(f))
	}
	return ""
}

// UnqualifiedSignatures returns what Resign gives for the same failure of a test if the first release read it from a log,
// where it did not find Python's module, Go's package or MSTest's class.
func UnqualifiedSignatures(test, message string) (signatures []string) {
	message = strings.TrimPrefix(message, flakyPrefix)
	class, name, titled := strings.Cut(test, " › ")
	if !titled {
		class, name = splitTestName(test)
	}
	if class == "" {
		return nil
	}
	if inner := withoutModule(class, name); inner != class {
		return []string{testSignature(qualifiedTest(inner, name), message)}
	}
	if titled {
		return nil
	}
	return []string{testSignature(name, message)}
}
