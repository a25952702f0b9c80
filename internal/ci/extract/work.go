package extract

import (
	"slices"
	"strings"
	"sync"
)

// work is what a job was doing when it printed a line, as far as the log says.
type work struct {
	job    string // The name of the job, in a log of several.
	name   string // The name of the step or stage.
	script string // The step's title, or its whole script.
	// command is the latest that was echoed, and caller the script's name that a package manager printed above it.
	command, caller string
	since           int // The order of the command's line.
	shellLine       int // The order of the latest command that a shell echoed, as against a build tool's task.
}

// isSameRun reports that no other run of a program can have started between the two.
func (w work) isSameRun(other work) bool {
	return w.job == other.job && w.name == other.name && w.shellLine == other.shellLine && w.command == other.command
}

// note follows the commands that shells, package managers and build tools echo.
func (w *work) note(v logView) {
	l := v.line(0)
	switch {
	case strings.HasPrefix(l.text, "[Pipeline] { ("):
		w.name = l.text[len("[Pipeline] { ("):]
	case !isCommand(l.text):
	case l.text[0] == '>' && l.order == w.since+1:
		w.command, w.caller, w.since = l.text, w.command, l.order
	case startsWithAny(l.text, "$ ", "+ ", "[command]"):
		w.command, w.caller, w.since, w.shellLine = l.text, "", l.order, l.order
	default:
		w.command, w.caller, w.since = l.text, "", l.order
	}
}

func isCommand(text string) bool {
	if text == "" {
		return false
	}
	switch text[0] {
	case '$', '+':
		return len(text) > 2 && text[1] == ' ' && text[2] != ' '
	case '>':
		return len(text) > 2 && text[1] == ' ' && (!isUpper(text[2]) || strings.HasPrefix(text, "> Task :")) && !isSourceExcerpt(text)
	case '[':
		return startsWithAny(text, "[command]", "[INFO] --- ") || strings.Contains(firstBytes(text, 48), "] RUN ")
	case 'R':
		return strings.HasPrefix(text, "Run ") && !strings.HasSuffix(text, ".") && len(text) > 4 && !isDigit(text[4])
	case '-':
		return strings.HasPrefix(text, "- hook id: ")
	}
	return false
}

// purpose returns the category of failure that the work is there to find, or CategoryUnknown. label is what a wrapper
// put before the line.
func (w work) purpose(label string) Category {
	for _, commands := range []string{w.command, w.caller, label, w.script, w.name} {
		if category := scriptPurpose(commands); category != CategoryUnknown {
			return category
		}
	}
	return CategoryUnknown
}

// checksLinks reports work in which a server's refusal or absence is a finding about the project's pages.
func (w work) checksLinks() bool {
	said := strings.ToLower(w.command + " " + firstBytes(w.script, 2000) + " " + w.name)
	return containsAny(said, "lychee", "linkcheck", "link-check", "link check", "check links", "linkinator", "proofer")
}

// scriptPurpose is that of a script's commands, if they agree. Installing what they need does not count against them.
func scriptPurpose(script string) Category {
	found := map[Category]bool{}
	for line := range strings.Lines(firstBytes(script, 2000)) {
		for command := range strings.SplitSeq(line, "&&") {
			found[commandPurpose(command)] = true
		}
	}
	delete(found, CategoryUnknown)
	if len(found) > 1 {
		delete(found, CategoryDependency)
	}
	for category := range found {
		if len(found) == 1 {
			return category
		}
	}
	return CategoryUnknown
}

// purposeWords are the names of tools and tasks, by what they do.
type purposeWords struct{ managers, installs, lints, tests, builds, checks wordSet }

var purposes = sync.OnceValue(func() purposeWords {
	return purposeWords{
		managers: setOf(`npm pnpm yarn bun pip pip3 pipenv poetry uv pdm conda mamba bundle bundler gem composer apt apk dnf yum brew
			choco nuget dotnet pod pub cpanm mod deps dependencies packages requirements`),
		installs: setOf(`install ci sync restore download get add update upgrade`),
		lints: setOf(`lints linter linters linting format formatting formatter prettier biome ruff flake8 black isort pycodestyle pyflakes
			mypy pyright bandit rubocop standardrb phpcs phpstan psalm pint checkstyle spotless spotbugs pmd detekt clippy vet staticcheck
			goimports tidy shellcheck spell spelling spellcheck codespell cspell typos vale lychee linkcheck links htmlproofer
			precommit hook audit govulncheck trivy gitleaks semgrep sonar credo dialyzer analyze style critic perlcritic cppcheck
			knip license licenses`),
		tests: setOf(`test tests testing unittest unittests pytest jest vitest mocha karma ava playwright cypress rspec phpunit pest ctest
			nextest gotestsum surefire failsafe spec specs e2e prove bats behave cucumber`),
		builds: setOf(`build builds compile compiler assemble tsc typecheck webpack vite rollup esbuild cmake ninja meson xcodebuild
			msbuild javac gcc clang sass sphinx mkdocs hugo jekyll latexmk pdflatex javadoc`),
		checks: setOf(`check checks validate`),
	}
})

// commandPurpose reads the words of a command or a step's name, without its flags and folders.
func commandPurpose(command string) Category {
	p := purposes()
	var manager, lint, test, build, check, isMake bool
	install := slices.ContainsFunc(strings.Fields(command), p.installs.has) && !strings.Contains(command, " run ")
	for _, word := range commandWords(command) {
		manager = manager || p.managers[word]
		lint = lint || p.lints[word] || endsWithAny(word, "lint", "fmt")
		test, build, check = test || p.tests[word], build || p.builds[word], check || p.checks[word]
		isMake = isMake || word == "make" || word == "cargo"
	}
	switch {
	case manager && install:
		return CategoryDependency
	case lint:
		return CategoryLint
	case test && !containsAny(command, "ompile"):
		return CategoryTest
	case build:
		return CategoryBuild
	case check && !isMake:
		return CategoryLint
	}
	return CategoryUnknown
}

// commandWords returns the words in lower case, with "checkFormat" as two.
func commandWords(command string) (found []string) {
	command = strings.ReplaceAll(command, "pre-commit", "precommit")
	for field := range strings.FieldsSeq(command) {
		if field == "#" || field == "echo" {
			break
		}
		// An absolute path, an address and a variable say where the work is done, and not what it is.
		isFlag := field[0] == '-' && len(field) > 1 && field != "--build"
		if isFlag || strings.ContainsAny(field, "=$") || isRooted(field) && !hasExtension(field) {
			continue
		}
		for word := range words(baseName(field)) {
			start := 0
			for i := 1; i <= len(word); i++ {
				if i == len(word) || isUpper(word[i]) && !isUpper(word[i-1]) {
					found, start = append(found, strings.ToLower(word[start:i])), i
				}
			}
		}
	}
	return found
}
