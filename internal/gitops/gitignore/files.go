package gitignore

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const maxIgnoreFileBytes = 16 << 20

// fromFiles reads the ignore files that apply to a folder at or below the top of a work tree, the weakest first.
func fromFiles(top, dir string) (*Rules, error) {
	rules := &Rules{dir: top, name: "."}
	err := cmp.Or(
		rules.read(usersIgnoreFile()),
		rules.read(filepath.Join(top, ".git", "info", "exclude")),
		rules.read(filepath.Join(top, ".gitignore")),
	)
	if err != nil || top == dir {
		return rules, err
	}
	way, err := filepath.Rel(top, dir)
	for base := range strings.SplitSeq(filepath.ToSlash(way), "/") {
		if err != nil {
			break
		}
		rules, err = rules.below(base)
	}
	return rules, err
}

// usersIgnoreFile is where git looks if core.excludesFile is not set.
func usersIgnoreFile() string {
	config := os.Getenv("XDG_CONFIG_HOME")
	if home, err := os.UserHomeDir(); config == "" && err == nil {
		config = filepath.Join(home, ".config")
	}
	if config == "" {
		return ""
	}
	return filepath.Join(config, "git", "ignore")
}

func (r *Rules) below(base string) (*Rules, error) {
	child := &Rules{
		dir: filepath.Join(r.dir, base), name: path.Join(r.name, base),
		patterns: slices.Clip(r.patterns), excluded: r.Ignores(base, true),
	}
	return child, child.read(filepath.Join(child.dir, ".gitignore"))
}

// read adds the patterns of a file, if there is one.
func (r *Rules) read(file string) error {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // a folder that cannot be looked into has no file to show either
	}
	if info.Size() > maxIgnoreFileBytes {
		return fmt.Errorf("%s is larger than %d MiB", path.Join(r.name, info.Name()), maxIgnoreFileBytes>>20)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("%s cannot be read", path.Join(r.name, info.Name()))
	}
	r.patterns = append(r.patterns, parsePatterns(r.name, string(text))...)
	return nil
}

// pattern is one line of an ignore file.
type pattern struct {
	// glob matches paths from the folder of the file, which is prefix.
	prefix, glob         string
	negated, foldersOnly bool
}

// asGlob escapes braces, which mean nothing to git, and spells out the classes that doublestar lacks.
var asGlob = strings.NewReplacer(
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9",
	"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\r\n", "[:blank:]", " \t",
)

// parsePatterns reads the ignore file of a folder, as gitignore(5) describes it.
func parsePatterns(folder, text string) (patterns []pattern) {
	prefix := strings.TrimPrefix(folder+"/", "./")
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = withoutTrailingSpaces(strings.TrimRight(line, "\r\n"))
		if line == "" || line[0] == '#' {
			continue
		}
		p := pattern{prefix: prefix}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.foldersOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		} else if strings.HasSuffix(line, "/**") {
			line += "/*" // It matches what is in a folder, and not the folder.
		}
		p.glob = folded(asGlob.Replace(strings.TrimPrefix(line, "/")))
		if doublestar.ValidatePattern(p.glob) {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func withoutTrailingSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// folded drops letter case where git init would set core.ignoreCase.
func folded(text string) string {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return strings.ToLower(text)
	}
	return text
}

// matches lets the last pattern that fits decide.
func matches(patterns []pattern, name string, isFolder bool) bool {
	for _, p := range slices.Backward(patterns) {
		if (isFolder || !p.foldersOnly) && doublestar.MatchUnvalidated(p.glob, folded(strings.TrimPrefix(name, p.prefix))) {
			return !p.negated
		}
	}
	return false
}
