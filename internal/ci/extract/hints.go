package extract

import (
	"slices"
	"strings"
)

// hint is wording that suggests a category, in a line that is known to be the complaint.
type hint struct {
	category Category
	parts    []string
}

// setupHints say that a tool could not do its work, and so outrank its form. plainHints say more than the command does,
// and faintHints less.
var (
	setupHints = []hint{
		{CategoryConfiguration, []string{
			"environment variable", "env var", "is not set", "must be set", "api key", "api_key", "credentials", "password", "_token",
			" token is", "token specified", "keystore", "signing config", "signing identity", "not configured", "location not found",
			"load config", "eslint.config", "no pom in this", "msb1003", "msb1011", "repository name must", "gradlewrappermain",
			"paths were not resolved", "not allowed to", "quota",
		}},
		{CategoryDependency, []string{
			"requires java", "unsupported class file", "unsupportedclassversion", "netsdk1045", "err_require_esm", "feature `edition",
			"(missing: ", "minimum supported gradle", "requires a newer",
		}},
	}
	plainHints = []hint{
		{CategoryTest, []string{
			"assertionerror", "assertion failed", "assertion `", "xctassert", "failed asserting", "minitest::", "expect(", ", got ", "but got",
		}},
		{CategoryLint, []string{
			"lint", "prettier", "formatting", "formatted", "gofmt", "rustfmt", "clang-format", "checkstyle", "code style", "spelling", "misspell",
			"coverage", "license header", "licence header", "copyright header", "vulnerabilit", "broken link", "dead link", "whitespace",
			"uncommitted", "up-to-date", "up to date", "out of date", "out of sync", "regenerate", "and commit", "then commit them", "changelog",
			"commit message", "pr title", "pull request title", "offenses", "violation", "compatibility check", "should be `", "size limit",
		}},
		{CategoryConfiguration, []string{
			"secret", "credential", "api key", "api_key", "apikey", "password", "_token", " token is", " token not", "no token", "access token",
			"auth token", "unauthorized", "unauthenticated", "forbidden", "not authorized", "permission", "environment variable", "env var",
			"is not set", "must be set", "not configured", "configuration file", "config file", "provisioning profile", "signing certificate",
			"file command", "been enabled", "not enabled", "submodule", "workflow", "[rejected]", "[remote rejected]",
			"already allocated", "already in use", "eaddrinuse", "authenticat", "certificate", "deprecated version",
		}},
		{CategoryDependency, []string{
			"dependenc", "lockfile", "lock file", "err_pnpm_", "peer dep", "manifest for", "pull access denied", "can be installed",
			"installing", "package `", "package '", "404 not found", "returned error: 404",
		}},
		{CategoryCrash, []string{"unhandled", "uncaught"}},
		{CategoryBuild, []string{"compil", "linker", "undefined variable", "undefined control sequence"}},
	}
	faintHints = []hint{
		{CategoryTest, []string{"test", "assert", "but was:", "but was <", "snapshot", "scenario"}},
		{CategoryBuild, []string{"syntax", "parse error", "unexpected token"}},
		{CategoryDependency, []string{" package", "install ", "download", "cannot find module", " gem "}},
		{CategoryConfiguration, []string{
			"config", "is required", "are required", "missing", "not found", "does not exist", "could not find", "couldn't find", "can't find",
			"cannot find", "unable to find", "no such", "invalid", "unknown", "unrecognized", "unsupported", "not supported", "must ", "denied",
			"not allowed", "already exists", "does not contain", "argument", "option", "input", " found (", "fatal: ",
			"doesn't exist", "specified", "supplied", "provided", "login", "loading key", "ssh key", "bad request", "validation failed",
			"dirty state",
		}},
		{CategoryBuild, []string{"build"}},
	}
)

func hinted(text string, hints []hint) Category {
	text = strings.ReplaceAll(strings.ToLower(withoutPaths(firstBytes(text, MaxMessage))), "latest", "")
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
