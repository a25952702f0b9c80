package extract

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// onLeg fills a template with what differs between the legs of a build.
func onLeg(random *rand.Rand, template string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	root := pick("/__w/1/s/", `D:\a\_work\7\s\`, "/Users/runner/work/3/s/", "/mnt/vss/_work/12/s/")
	return strings.NewReplacer(
		"{root}", root, "{src}", pick(root, "")+pick("src/shop/", `src\shop\`),
		"{tfm}", pick("net8.0", "net472", "netstandard2.0", "net9.0-windows"), "{config}", pick("Debug", "Release"),
		"{rid}", pick("win-x86", "linux-musl-arm64", "osx-x64"), "{line}", fmt.Sprint(1+random.IntN(2000)),
		"{machine}", pick("Azure Pipelines ", "NetCore-Public ", "fv-az")+fmt.Sprint(random.IntN(900)),
		"{guid}", fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", random.Uint32(), random.IntN(1<<16), random.IntN(1<<16), random.IntN(1<<16),
			random.Int64N(1<<48)),
		"{sha}", fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()), "{address}", fmt.Sprintf("0x%012x", random.Int64N(1<<47)),
		"{ip}", fmt.Sprintf("10.%d.%d.4:%d", random.IntN(256), random.IntN(256), 1024+random.IntN(60000)),
		"{time}", fmt.Sprintf("2026-03-%02dT%02d:15:%02dZ", 1+random.IntN(28), random.IntN(24), random.IntN(60)),
		"{ms}", fmt.Sprint(random.IntN(3000)), "{pid}", fmt.Sprint(2+random.IntN(40000)),
	).Replace(template)
}

var distinctFailures = []string{
	"{src}Cart.cs({line},7): error CS0103: The name 'total' does not exist [{root}Shop.csproj::TargetFramework={tfm}]",
	"{src}Cart.cs({line},7): error CS0103: The name 'count' does not exist [{root}Shop.csproj::TargetFramework={tfm}]",
	"{src}Till.cs({line},7): error CS0103: The name 'total' does not exist [{root}Shop.csproj::TargetFramework={tfm}]",
	"{src}Cart.cs({line},7): error CS1002: ; expected",
	"{src}Cart.cs({line},7): error CS1513: } expected",
	"{src}cart.c:{line}:3: error: expected ';' here",
	"{src}cart.c:{line}:3: error: expected ')' here",
	"{src}cart.c:{line}:3: error: unknown type name 'int32'",
	"{src}cart.c:{line}:3: error: unknown type name 'int64'",
	"{src}cart.c:{line}:3: error: unknown type name 'sha256'",
	"{src}cart.c:{line}:3: error: unknown type name 'sha512'",
	"CSC : error CS0006: Metadata file '{root}bin/{config}/{tfm}/Tax.dll' could not be found",
	"CSC : error CS0006: Metadata file '{root}bin/{config}/{tfm}/Till.dll' could not be found",
	`{src}a.proj(9,5): error MSB3073: The command "{root}make.cmd {config} rid {rid} commit {sha}" exited with code 1.`,
	`{src}a.proj(9,5): error MSB3073: The command "{root}make.cmd {config} rid {rid} commit {sha}" exited with code 9.`,
	"{src}a.targets(7,5): error : Work item {guid}/Shop.Tests in job {guid} has failed.",
	"{src}a.targets(7,5): error : Work item {guid}/Till.Tests in job {guid} has failed.",
	"{src}A.csproj : error NU1202: Package Tax 1.0.0 is not compatible with {tfm}",
	"  Failed Shop.CartTests.Adds(n: 1) [{ms} ms]\n  Error Message:\n   No answer from {ip} at {time} in {ms} ms for order {guid}",
	"  Failed Shop.CartTests.Adds(n: 2) [{ms} ms]\n  Error Message:\n   No answer from {ip} at {time} in {ms} ms for order {guid}",
	"  Failed Shop.CartTests.Adds(n: 2) [{ms} ms]\n  Error Message:\n   The cart at {address} is locked",
	"--- FAIL: TestAdds (0.{ms}s)\n    cart_test.go:{line}: open /tmp/TestAdds{pid}/001/cart.db: locked",
	"We stopped hearing from agent {machine}. Verify the agent machine is running.",
	"The job running on agent {machine} ran longer than the maximum time of 60 minutes.",
	"{root}run.sh: line {line}: {pid} Segmentation fault (core dumped) {root}shop",
	"error: the feed answered 401",
	"error: the feed answered 404",
	"error: the call failed with 0x80070005",
	"error: the call failed with 0x80070002",
}

func TestSignatureJoinsLegsAndPartsFailures(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	owners := map[string]string{}
	for _, template := range distinctFailures {
		var legs []Signal
		for range 40 {
			text := onLeg(random, template)
			issue, ok := FromMessage(text)
			if !ok {
				t.Fatalf("%q is taken for noise", text)
			}
			legs = append(legs, issue)
			legs = append(legs, scanText(t, "building\n"+text+"\n##[error]Bash exited with code '1'.\n").Signals...)
		}
		folded := Fold(legs)
		if len(folded) != 1 || folded[0].Count != 80 {
			t.Errorf("%q gives %d signatures:\n%s", template, len(folded), describeSignals(folded[:min(3, len(folded))]))
		}
		if other, taken := owners[folded[0].Signature]; taken {
			t.Errorf("%q and %q share a signature", template, other)
		}
		owners[folded[0].Signature] = template
	}
}

func TestResultAndConsoleShareASignature(t *testing.T) {
	logs := sampleLogs(t)
	for name, result := range map[string]Signal{
		"dotnet-test/xunit.log": FromTest("Shop.CartTests.Adds(count: 2)", "Shop.CartTests",
			"Assert.Equal() Failure: Values differ\r\nExpected: 2\r\nActual:   3", ""),
		"dotnet-test/german.log": FromTest("BuchtEingang", "Lager.Tests.BestandTests",
			`Fehler bei "Assert.AreEqual". Erwartet:<12>. Tatsächlich:<11>.`, ""),
		"maven/surefire.log": FromTest("adds", "shop.CartTest", "expected: <2> but was: <3>", ""),
	} {
		if console := scanText(t, logs[name]).Signals[0]; console.Signature != result.Signature {
			t.Error(describeSignals([]Signal{console, result}))
		}
	}
}

// Each report beside a log is of the same run.
func TestReportAndLogShareTheirSignatures(t *testing.T) {
	failures := func(path string) (signatures []string) {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		result, err := Extract(t.Context(), file)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range result.Signals {
			if !s.Flaky {
				signatures = append(signatures, s.Signature)
			}
		}
		return slices.Sorted(slices.Values(signatures))
	}
	reports, _ := filepath.Glob("testdata/cases/*/*.xml")
	for _, report := range reports {
		if want, got := failures(report), failures(strings.TrimSuffix(report, "xml")+"log"); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s has %v, and its log %v", report, want, got)
		}
	}
	if len(reports) < 10 {
		t.Errorf("only %d reports", len(reports))
	}
}

func TestTestsThatOnlyShareANameDiffer(t *testing.T) {
	seen := map[string]string{}
	for _, test := range [][2]string{
		{"shop.CartTest", "adds"}, {"shop.TillTest", "adds"}, {"till.CartTest", "adds"}, {"web.test_cart", "test_adds"},
		{"tests.test_cart", "test_adds"}, {"tests.test_till", "test_adds"},
		{"example.test/shop/cart", "TestAdds"}, {"example.test/shop/till", "TestAdds"}, {"src/cart.test.ts", "adds"},
		{"src/till.test.ts", "adds"},
		{"", "cart.total.half"}, {"", "till.total.half"}, {"", "TestAdds/a.b"}, {"", "TestAdds/c.b"}, {"", "adds(-1)"}, {"", "adds(1)"},
	} {
		s := FromTest(test[1], test[0], "it is wrong", "")
		if other, taken := seen[s.Signature]; taken {
			t.Errorf("%s and %s share a signature", s.Test(), other)
		}
		seen[s.Signature] = s.Test()
	}
}

func TestOnlyWhatSaysNothingIsGeneric(t *testing.T) {
	for text, want := range map[string]bool{
		"make: *** [Makefile:3: all] Error 2": true, "Error: 3 tests failed": true, "Segmentation fault (core dumped)": true,
		"The job running on runner r7 has exceeded the maximum execution time of 60 minutes.": true,
		"error: the theme is invalid": false, "a.c:1:1: error: failed": false, "cp: No space left on device": false,
	} {
		if s, ok := FromMessage(text); !ok || s.Generic != want {
			t.Errorf("%q: generic is %t", text, s.Generic)
		}
	}
}

func TestFromMessageCategories(t *testing.T) {
	for text, want := range map[string]Category{
		"": "", "Bash exited with code '2'.": "", "Cmd.exe exited with code '1'.": "", "Process completed with exit code 1.": "",
		"The process '/usr/bin/python' failed with exit code 1":                   "",
		"(NETCORE_ENGINEERING_TELEMETRY=Build) Build failed.":                     "",
		"An error occurred while provisioning resources (Error Type: Disconnect)": CategoryInfrastructure,
		"The runner has received a shutdown signal.":                              CategoryInfrastructure,
		"The task has timed out.":                                                 CategoryTimeout,
		"Please add a line to the change log":                                     CategoryUnknown,
	} {
		if s, ok := FromMessage(text); s.Category != want || ok != (want != "") {
			t.Errorf("%q: %q, %v", text, s.Category, ok)
		}
	}
}

func TestFromTestChoosesAMessage(t *testing.T) {
	for _, c := range []struct {
		message, stack, want string
		category             Category
	}{
		{"[\n {\"a\": 1}\n]", "> 8 | expect(found).toEqual([]);", "expect(found).toEqual([]);", CategoryTest},
		{"", "\n  boom\n  at f (a.js:1:2)", "boom", CategoryTest},
		{"Test timeout of 30000ms exceeded.", "", "Test timeout of 30000ms exceeded.", CategoryTimeout},
		{"Expected TimeoutException", "", "Expected TimeoutException", CategoryTest},
		{"", "", "Failed without a message", CategoryTest},
	} {
		if s := FromTest("t", "", c.message, c.stack); s.Message != c.want || s.Category != c.category {
			t.Errorf("%q: got %s %q", c.message, s.Category, s.Message)
		}
	}
}
