package testreport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// maxBuilds bounds the packages whose plain lines are kept. Those past it are reported without them.
const maxBuilds = 500

var (
	goBuildHeading = text.LazyRegexp(`^# ([^\s\[]+)( \[\S+\])?$`)
	goBuildVerdict = text.LazyRegexp(`^FAIL\s+(\S+) \[(build|setup) failed\]`)
	goCompileError = text.LazyRegexp(`(?m)^(vet: )?\S+\.go:\d+(:\d+)?: (.*)`)
	// goOwnLine matches the plain lines that the go command writes among its events.
	goOwnLine = text.LazyRegexp(`^(go: |# |FAIL\b|ok  \t|\?   \t|\t|\S+\.(go|c|h|cc|cpp|s):\d+:)`)
)

// goBuilds reads the lines that are not events. Before Go 1.24 a compiler's errors are among them, anywhere in the
// file, and before Go 1.20 so is the only word that a package was not built.
type goBuilds struct {
	// said holds the lines under each package's heading, and current those of the last heading until an event comes.
	said    []*goBuild
	current *goBuild
	// broken names the packages that are said not to have been built.
	broken []string
	// stray holds the lines under no heading.
	stray goOutput
}

type goBuild struct {
	name string
	text string
}

func (p *goParser) plainLine(line string) {
	b := &p.builds
	heading := goBuildHeading().FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, "go: downloading "), p.noteBroken(line):
	case heading != nil && len(b.said) < maxBuilds:
		b.current = &goBuild{name: cut(heading[1], maxName)}
		b.said = append(b.said, b.current)
	case heading != nil:
		b.current = nil
	case b.current == nil:
		b.stray.write(line + "\n")
	case len(b.current.text) < maxGoOutput && !goFraming().MatchString(line):
		b.current.text += line[:min(len(line), maxGoOutput)] + "\n"
	}
}

// noteBroken reports whether a line says that a package was not built.
func (p *goParser) noteBroken(line string) bool {
	if !strings.HasPrefix(line, "FAIL") {
		return false
	}
	verdict := goBuildVerdict().FindStringSubmatch(line)
	if verdict != nil {
		p.addBroken(cut(verdict[1], maxName))
	}
	return verdict != nil
}

func (p *goParser) addBroken(name string) {
	switch b := &p.builds; {
	case slices.Contains(b.broken, name):
	case len(b.broken) < maxBuilds:
		b.broken = append(b.broken, name)
	default:
		p.addRunError(notBuilt(name, ""))
	}
}

// endBuilds reports what was not built. A package with no lines of its own is only relaying those of one it imports.
func (p *goParser) endBuilds() {
	b, explained := &p.builds, false
	for _, build := range b.said {
		isBroken := slices.Contains(b.broken, strings.TrimSuffix(strings.TrimSuffix(build.name, ".test"), "_test"))
		if build.text != "" && (isBroken || hasCompileError(build.text)) {
			p.addRunError(notBuilt(build.name, build.text))
			explained = true
		}
	}
	if explained {
		return
	}
	_, stray := b.stray.messageAndTrace()
	for _, name := range b.broken {
		p.addRunError(notBuilt(name, stray))
	}
	if len(b.broken) == 0 && p.failedTries == 0 && len(p.report.RunErrors) == 0 && (b.stray.panicked || hasCompileError(stray)) {
		p.addRunError(Failure{Message: stray, StackTrace: stray})
	}
}

// hasCompileError passes over the warnings of cgo, with which a package is still built.
func hasCompileError(text string) bool {
	return slices.ContainsFunc(goCompileError().FindAllStringSubmatch(text, -1), func(m []string) bool {
		return !strings.HasPrefix(m[3], "warning: ") && !strings.HasPrefix(m[3], "note: ")
	})
}

func notBuilt(name, text string) Failure {
	text = strings.TrimSpace(text)
	message := cmp.Or(text, "the package "+name+" was not built; go test wrote the reason to standard error")
	return Failure{Class: name, Message: message, StackTrace: text, NotBuilt: true}
}
