package extract

import (
	"strings"
	"testing"
)

func TestCategories(t *testing.T) {
	step := func(command, output string) string {
		return "##[group]Run " + command + "\n" + command + "\nshell: /bin/bash\n##[endgroup]\n" +
			output + "\n##[error]Process completed with exit code 1.\n"
	}
	for _, c := range []struct {
		log  string
		want Category
	}{
		{"sh: 1: pnpm: not found", CategoryConfiguration},
		{"##[error]Input required and not supplied: token", CategoryConfiguration},
		{"Error: unknown flag: --dry", CategoryConfiguration},
		{"curl: (22) The requested URL returned error: 403", CategoryConfiguration},
		{"[ERROR] Failed to execute goal on project a: Could not resolve dependencies: status code: 401 -> [Help 1]", CategoryConfiguration},
		{"[ERROR] Failed to execute goal on project a: Could not resolve dependencies: status code: 502 -> [Help 1]", CategoryInfrastructure},
		{"[ERROR] Failed to execute goal on project a: Could not resolve dependencies: b:1 was not found -> [Help 1]", CategoryDependency},
		{"cart.c:1:10: fatal error: tax.h: No such file or directory", CategoryBuild},
		{"cart.c:9:3: error: 'ECONNRESET' undeclared", CategoryBuild},
		{"shop/pay.py:2:1: F401 'os' imported but unused", CategoryLint},
		{"ERROR: Coverage for lines (10%) does not meet global threshold (95%)", CategoryLint},
		{"error: connection reset by peer\n" + numberedLines("copied file %d\n", 40), CategoryUnknown},
		{"the oven is too hot: aborting", CategoryUnknown},
		{"##[error]src/oven.ts:42: it is too hot", CategoryUnknown},

		// The words of an outage that are none.
		{"Error: getaddrinfo ENOTFOUND postgres", CategoryConfiguration},
		{"Error: getaddrinfo ENOTFOUND db.example.test", CategoryInfrastructure},
		{"curl: (6) Could not resolve host: Bearer", CategoryConfiguration},
		{"Error: read ECONNRESET 127.0.0.1:3000", CategoryUnknown},
		{"dial tcp: lookup example.test on 127.0.0.53:53: read: connection refused", CategoryInfrastructure},
		{"Error: ENOSPC: System limit for number of file watchers reached", CategoryConfiguration},
		{"FAIL: GET /cart: expected status: 200, got status: 500", CategoryTest},
		{"ERROR: Job failed (system failure): pulling image shop:nope: manifest unknown", CategoryDependency},
		{"ERROR: Job failed (system failure): timed out waiting for pod to start", CategoryInfrastructure},
		{"warning: spurious network error (3 tries remaining): Connection reset\nerror: failed to select a version", CategoryDependency},
		{step("./pack", "curl: (56) Connection reset by peer\nRetrying in 2 seconds\nthe theme has two names"), CategoryUnknown},
		{step("./pack", strings.Repeat("curl: (56) Connection reset by peer\nRetrying in 2 seconds\n", 3)), CategoryInfrastructure},
		{step("lychee .", "[503] https://example.test/a | Service Unavailable"), CategoryLint},

		// A form that says how a program stopped, with words that say why.
		{"Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\nKeyError: 'SHOP_URL'", CategoryConfiguration},
		{"Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\nKeyError: 'url'", CategoryCrash},
		{"Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\nAttributeError: no attribute 'password'", CategoryCrash},
		{"* What went wrong:\nExecution failed for task ':validateSigning'.\n> Keystore file 'a.jks' not found", CategoryConfiguration},
		{"* What went wrong:\nA problem occurred.\n> The plugin requires Java 17 to run.", CategoryDependency},
		{"CMake Error at Find.cmake:9 (message):\n  Could NOT find Tax (missing: TAX_INCLUDE_DIR)", CategoryDependency},
		{"MSBUILD : error MSB1003: Specify a project or solution file.", CategoryConfiguration},
		{step("npx eslint .", "ESLint couldn't find an eslint.config.js file."), CategoryConfiguration},
		{"cart.c:9:3: error: 'password' undeclared", CategoryBuild},
		{step("./scan", "##[error]shop.main calls http.Get\nYour code is affected by 1 vulnerability."), CategoryLint},

		{step("go vet ./...", "cart.go:9:2: unreachable code"), CategoryLint},
		{step("go build ./...", "cart.go:9:2: declared and not used: n"), CategoryBuild},
		{step("golangci-lint run", "cart.go:9:2: undefined: total (typecheck)"), CategoryBuild},
		{step("make fmt-check", "cart.go"), CategoryLint},
		{step("./run-tests.sh", "error: the oven is too hot"), CategoryTest},
		{step("pip install pytest flake8", "error: the oven is too hot"), CategoryDependency},
		{step("./bake --format=json --image ubuntu:latest", "error: the oven is too hot"), CategoryUnknown},
		{"docs\tCheck spelling\t2026-03-04T09:00:00.0000000Z error: the oven is too hot", CategoryLint},
	} {
		if signals := scanText(t, c.log).Signals; len(signals) == 0 || signals[0].Category != c.want {
			t.Errorf("want %s for\n%.300s\ngot\n%s", c.want, c.log, describeSignals(signals))
		}
	}
}

func TestARelayIsNeverFirstWhileACauseExists(t *testing.T) {
	for _, relay := range []string{
		"Makefile:52: recipe for target 'pack' failed", "make[1]: *** [pack] Error 1", "3 tests failed", "Tests failed. See above for details.",
		"##[error]The packer failed with exit code 2", `a.proj(9,5): error MSB3073: The command "pack" exited with code 2.`,
		" ERROR  run failed: command  exited (1)", "ERROR: InvocationError for command pack (exited with code 1)", "> Task :pack FAILED",
		"npm error Lifecycle script `pack` failed with error:\nnpm error code 1", "ninja: build stopped: subcommand failed.",
	} {
		for _, cause := range []string{"pack: cannot open theme.css", "the theme has two names"} {
			if signals := scanText(t, "packing\n"+cause+"\n"+relay+"\n").Signals; len(signals) == 0 || signals[0].Message != cause {
				t.Errorf("%s:\n%s", relay, describeSignals(signals))
			}
		}
	}
}
