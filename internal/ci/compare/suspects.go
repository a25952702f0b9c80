package compare

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/ci/extract"
)

// Nearness is how close a changed file is to what the failures name. It makes a suspect, and proves nothing.
type Nearness int

// The nearnesses, from the least.
const (
	Unrelated Nearness = iota
	// Beside is a file in the folder of one that is named, or a list of dependencies when those moved or failed.
	Beside
	// Namesake is cart.go for cart_test.go or CartTests, or a file whose name is in a message or a stack.
	Namesake
	// Named is the very file in which a failure lies.
	Named
)

// Clues are what some failures name.
type Clues struct {
	files []string
	// stems are those of the files and tests, and mentioned has the words of the messages and stacks.
	stems, mentioned map[string]bool
	dependencies     bool
}

// CluesOf gathers the clues of some failures. versionsMoved makes the lists of dependencies suspect.
func CluesOf(signals []extract.Signal, versionsMoved bool) Clues {
	c := Clues{stems: map[string]bool{}, mentioned: map[string]bool{}, dependencies: versionsMoved}
	partsWords := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	for _, s := range signals {
		c.dependencies = c.dependencies || s.Category == extract.CategoryDependency
		for _, place := range append([]extract.Place{{File: s.File}}, s.Places...) {
			if file := path.Clean(strings.ReplaceAll(place.File, `\`, "/")); place.File != "" {
				c.files, c.stems[stemOf(file)] = append(c.files, file), true
			}
		}
		for part := range strings.FieldsFuncSeq(s.Test(), func(r rune) bool { return strings.ContainsRune("./:#›", r) }) {
			c.stems[stemOf(strings.TrimSpace(part))] = true
		}
		for word := range strings.FieldsFuncSeq(s.Test()+" "+s.Message+" "+s.StackTrace, partsWords) {
			c.mentioned[strings.TrimRight(word, ".")] = true
		}
	}
	return c
}

var (
	// plainStems say nothing of what a file is about.
	plainStems = strings.Fields("index main mod lib init util utils common src readme")
	// dependencyLists are the ends of the names of files that choose versions.
	dependencyLists = strings.Fields(`package.json package-lock.json .lock lock.yaml go.mod go.sum cargo.toml pyproject.toml requirements.txt
		pom.xml .gradle .gradle.kts versions.toml gemfile .csproj .props global.json dockerfile`)
)

// stemOf is a file's name without its extensions and the marks of a test.
func stemOf(file string) string {
	stem, _, _ := strings.Cut(strings.ToLower(path.Base(file)), ".")
	for _, mark := range []string{"tests", "test", "spec"} {
		stem = strings.Trim(strings.TrimSuffix(strings.TrimPrefix(stem, mark), mark), "_-")
	}
	return strings.NewReplacer("_", "", "-", "").Replace(stem)
}

// Nearness judges a path from the repository's root.
func (c Clues) Nearness(file string) Nearness {
	name, stem := path.Base(file), stemOf(file)
	isTelling := len(stem) > 2 && !slices.Contains(plainStems, stem)
	isList := slices.ContainsFunc(dependencyLists, func(end string) bool { return strings.HasSuffix(strings.ToLower(name), end) })
	switch {
	case slices.ContainsFunc(c.files, func(named string) bool { return isSamePath(named, file) }):
		return Named
	case isTelling && (c.stems[stem] || c.mentioned[name] && path.Ext(name) != ""):
		return Namesake
	case c.dependencies && isList,
		path.Dir(file) != "." && slices.ContainsFunc(c.files, func(named string) bool { return isSamePath(path.Dir(named), path.Dir(file)) }):
		return Beside
	}
	return Unrelated
}

// isSamePath allows for a log's paths, which may start at the machine's root or in a subfolder.
func isSamePath(a, b string) bool {
	return strings.HasSuffix("/"+a, "/"+b) || strings.HasSuffix("/"+b, "/"+a)
}

// Nearest returns the first of the nearest of some files, or "" if all are unrelated.
func (c Clues) Nearest(files []string) (nearest string, nearness Nearness) {
	for _, file := range files {
		if own := c.Nearness(file); own > nearness {
			nearest, nearness = file, own
		}
	}
	return nearest, nearness
}
