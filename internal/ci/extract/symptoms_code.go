package extract

var lintSymptoms = []symptom{
	{name: "threshold", category: CategoryLint, alarm: 0.85, phrases: []string{
		"does not meet global threshold", `does not meet "global" threshold`, "does not meet threshold", "%) not met", "coverage failure",
		"not reached. total coverage", "below the expected minimum coverage", "coverage is below", "% is below", "rule violated for",
		"size limit has exceeded", "exceeded maximum budget", "quality gate has failed", "quality gate status: failed",
	}},
	{name: "format", category: CategoryLint, alarm: 0.8, phrases: []string{
		"would be reformatted", "incorrectly sorted", "not properly formatted", "not formatted", "formatting violations",
		"format violations", "code should be clang-formatted", "needs formatting", "modified by this hook",
	}},
	{name: "audit", category: CategoryLint, alarm: 0.7, phrases: []string{"leaks found: ", "vulnerability #", ">> issue: ["}},
}

var testSymptoms = []symptom{
	{name: "assertion", category: CategoryTest, alarm: 0.85, phrases: []string{
		"assertionerror", "assertionfailederror", "expect(received)", ": test failed at",
	}},
}

var buildSymptoms = []symptom{
	{name: "compiler", category: CategoryBuild, alarm: 0.75, phrases: []string{
		"module not found:", "can't resolve '", `could not resolve "`, "could not resolve entry module", "failed to resolve import",
		"is not exported by", "type error:", "module parse failed", "error occurred prerendering", "cannot find -l",
		"library not found for", "multiple definition of", "duplicate symbol", "unresolved external symbol", "latex error:",
		"undefined control sequence",
	}},
}
