package testkit_test

import (
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

// mayNameProviders matches the files that are about particular providers, or hold what earlier releases wrote.
var mayNameProviders = regexp.MustCompile(`^(` + strings.Join([]string{
	`providers/[^/]+/.*`, `internal/(testkit|app/(demo|dotnetimport))/.*`,
	`internal/cli/(alias|auth|azdo.*|describe|downloads|github|helix.*|reference/.*)\.go`, // The providers' own commands.
	`internal/tools/mcpserver/(prompts|server)\.go`,                                       // Prompts and instructions.
	`manifest/.*`, `internal/ci/history/disk\.go`, // Stored names.
}, "|") + `)$`)

// providerName matches a string that is a provider's name, or starts as its keys, tools and commands do. Prose may name one.
var providerName = regexp.MustCompile("^[\"`](azdo|helix|github)([\"`/_]|-(build|run))")

func TestSharedCodeNamesNoProvider(t *testing.T) {
	for _, listed := range listPackages(t) {
		paths, _ := filepath.Glob(filepath.Join(listed.Dir, "*.go")) // The pattern is sound.
		for _, path := range paths {
			name, _ := filepath.Rel(testenv.Root(), path)
			if strings.HasSuffix(name, "_test.go") || mayNameProviders.MatchString(filepath.ToSlash(name)) {
				continue
			}
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var words scanner.Scanner
			file := token.NewFileSet().AddFile(name, -1, len(source))
			words.Init(file, source, nil, 0)
			for at, kind, word := words.Scan(); kind != token.EOF; at, kind, word = words.Scan() {
				if kind == token.STRING && providerName.MatchString(word) && word != `"github_pat_"` {
					t.Errorf("%s has %.60s; ask the provider, through its Spec or an optional interface", file.Position(at), word)
				}
			}
		}
	}
}
