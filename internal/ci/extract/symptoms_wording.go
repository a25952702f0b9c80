package extract

// relayWeight puts the report that something failed behind any complaint that could say why.
const relayWeight = 0.4

// relaySymptoms are how a tool passes on the failure of another, or points at what was printed before.
var relaySymptoms = []symptom{{relay: true, alarm: 0.3, phrases: []string{
	"exit status", "exit code", "exitcode", "exited with", "exited-with", "exited (", "with exit", "error code", "non-zero", "nonzero",
	"failed with code", "failed with status", "command failed", "commands failed", "build failed", "build aborted", "build stopped",
	"complete successfully", "run successfully", "exit successfully", "recipe for target", "errors while running", "previous error",
	"encountered an error", "could not compile", "aborting due to", "test failed, to rerun", "lifecycle script", "elifecycle",
	"recursive_run_first_fail", "see above", "logs above", "output above", "errors above", "error above", "above for details",
	"above for more", "failure generated from", "errors were emitted", "due to earlier failure", "failed in branch",
	"failed to push some refs", "failed to clone", "subprocess-exited", "failed building wheel", "invocationerror",
	"failed to run custom build command", "configuring incomplete", "compilation terminated", "failed tasks:", "done linting",
	"lines to the standard error stream", "waiting for unfinished jobs", "*** [", "logging available", "logged to", "log written to",
	"logs can be found", "full log", "described below", "build could not read", "failed test case", "errors have been logged",
	"automatic merge failed", "failed to verify the legitimacy",
	"some tests did not pass", "tests unsuccessful", "errored during testing", "finished with errors", "no output pdf file",
	"did not complete making", "dependencies of derivation", "error affecting", "errors affecting", "index files failed to download",
	"spawn failed", "something's wrong",
}}}

// complaints sound like a failure and do not say of what kind.
var complaints = []symptom{
	{alarm: 0.7, phrases: []string{
		"syntax error", "undefined reference", "assertion failed", "uncaught", "unhandled", "** (", "scons: *** ",
		"[rejected]", "[remote rejected]", "[!] ", "compiler error",
	}},
	{alarm: 0.6, phrases: []string{"✗ ", "✘ ", "✖ ", "❌ ", "✕ ", " × ", "⨯ "}},
	{alarm: 0.55, phrases: []string{
		"error", "fatal", "fail", "failed", "failure", "exception", "panic", "panicked", "traceback", "err!", "aborted", "err_pnpm_",
	}},
	{alarm: 0.45, phrases: []string{
		"errors", "errored", "failures", "failing", "fails", "cannot", "can't", "could not", "couldn't", "unable to",
		"not found", "does not exist", "doesn't exist", "no such", "invalid", "unexpected", "undefined", "denied",
		"mismatch", "violation", "violations", "but got", "but was", "illegal", "unrecognized", "unresolved", "aborting",
		"not allowed", "forbidden", "unauthorized", "rejected", "vulnerability", "vulnerabilities", "never defined", "not defined",
		"no tests found", "no tests ran", "not permitted", "already in use", "did not match", "does not match", "refusing to",
		"only supports", "is unhealthy", "is not set", "must be set",
		"is required", "not installed", "not supported", "not up to date", "not up-to-date", "terminated",
	}},
	{alarm: 0.3, phrases: []string{
		"expected", "missing", "incorrect", "wrong", "broken", "unknown", "unsupported", "must be", "does not", "did not",
		"is not", "are not", "differ", "differs", "too long", "too many", "exceeds", "exceeded", "conflict", "problem",
		"problems", "issues", "offenses", "assert", "assertion", "out of date", "malformed", "duplicate", "unused", "please run",
	}},
}
