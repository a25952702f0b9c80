package extract

import (
	"cmp"
	"slices"
	"strings"
)

// Test returns the test's name, qualified by its class.
func (s Signal) Test() string { return qualifiedTest(s.TestClass, s.TestName) }

func qualifiedTest(class, name string) string {
	if name == "" || strings.HasPrefix(name, class) {
		return cmp.Or(name, class)
	}
	if strings.ContainsAny(class, " /") || strings.Contains(upTo(name, "("), " ") {
		return class + " › " + name
	}
	return class + "." + name
}

// splitTestName parts "Some.Class.Method(arguments)" at the last dot ahead of the arguments.
func splitTestName(full string) (class, name string) {
	plain, _, _ := strings.Cut(full, "(")
	plain, _, _ = strings.Cut(plain, "[")
	if dot := strings.LastIndexByte(plain, '.'); dot > 0 && !strings.Contains(plain[:dot], " ") {
		return full[:dot], full[dot+1:]
	}
	return "", full
}

// IdentityOfTest is what a runner's console and its report agree on, of a qualified name. It keeps the numbers and
// platforms in arguments, which tell cases apart.
func IdentityOfTest(test string) string {
	if strings.HasSuffix(test, ".py") && !strings.Contains(test, " ") {
		test = cmp.Or(pythonModule(test), test) // A file that pytest could not collect.
	}
	class, name, titled := strings.Cut(test, " › ")
	separator := " "
	if !titled {
		class, name = splitTestName(test)
		separator = "."
	}
	test = agreedName(class, separator, name)
	return rewriteWords(test, func(_, word string) string {
		if word == "›" {
			return ""
		}
		if isRooted(word) {
			word = baseName(word)
		}
		return maskGUIDs(word)
	})
}

// agreedName drops from a class what consoles leave out or spell in another way.
func agreedName(class, separator, name string) string {
	switch {
	case class == "":
		return name
	case strings.Contains(class, " "):
	case strings.Contains(class, "/") && isGoTest(name):
		return baseName(class) + "." + name
	case strings.Contains(class, ".spec."), isRooted(class): // Playwright's report has the file from another folder.
		class = baseName(class)
	case strings.HasPrefix(class, "spec."), class == "test": // RSpec's file, and the class of every test of Node.js.
		return name
	}
	if strings.HasSuffix(name, " "+class) { // Mocha's reports give the end of the title as the class.
		return name
	}
	// Windows parts folders so, and PHP's reports part namespaces with dots.
	return strings.NewReplacer(`\`, ".", "/", ".").Replace(class) + separator + name
}

// isTestModule recognises the name of a Python file of tests.
func isTestModule(part string) bool {
	return strings.HasPrefix(part, "test_") || strings.HasSuffix(part, "_test")
}

func hasModule(class string) bool {
	return slices.ContainsFunc(strings.Split(class, "."), isTestModule)
}

func isGoTest(name string) bool { return startsWithAny(name, "Test", "Example", "Fuzz") }

// withoutModule leaves of "tests.test_cart.TestTotal" the class, which is all that pytest's headings give, and nothing
// of a Go package.
func withoutModule(class, name string) string {
	if isGoTest(name) && strings.ToLower(baseName(class)) == baseName(class) {
		return ""
	}
	parts := strings.Split(class, ".")
	for i, part := range slices.Backward(parts) {
		if isTestModule(part) {
			return strings.Join(parts[i+1:], ".")
		}
	}
	return class
}
