package testkit_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

const module = "github.com/hlx/hlx/"

// importRule has regular expressions for whole import paths. Those of this module start with a slash.
type importRule struct {
	why string
	// The rule holds for the packages that match from and not exempt.
	from, exempt string
	// They import nothing that matches never, unless it matches except.
	never, except string
	indirectly    bool
}

const (
	oneProvider = `/providers/(azdo|helix|github|folder)(/.*)?`
	toolPackage = `/internal/tools(/.*)?|.*/tools/.*|/providers/.*tools`
)

var importRules = []importRule{
	{
		why:  "replay and the tools reach no provider, credential or program",
		from: `/replay|/internal/app/offline|` + toolPackage, indirectly: true,
		never: `/providers/(live.*|all/dial|folder/disk)|/collector.*|/internal/(app/online|storage/(cache|oci)|gitops/(runner|programs|checkout))` +
			`|.*(sqlite|oras-go).*`,
	},
	{why: "a tool reads a Source", from: toolPackage + `|/internal/gitops/kube`, never: `net/http|os/exec`},
	{why: "the vocabulary needs only the standard library", from: `/providers`, never: `/.*|[^/]*\..*`},
	{why: "text and plumbing know nothing of hlx", from: `/internal/(text.*|storage/(fileio|recent))|/internal/testkit/simci`, never: `/.*`},
	{
		why:  "a provider's readers do no I/O of their own, and know no other provider",
		from: `/providers/(azdo|helix|github|folder)|/internal/gitops/evidence`, never: `net/http|os|/.*`,
		except: `/providers|/providers/helix|/manifest|/internal/(text(/logtext)?|storage/recent)`,
	},
	{why: "stored formats need only the vocabulary", from: `/manifest|/internal/storage/store`, never: `/.*`, except: `/providers|/internal/(text/logtext|storage/fileio)`},
	{why: "a snapshot stands alone", from: `/snapshot`, never: `/.*`, except: `/providers|/manifest|/internal/(storage/(store|fileio|recent)|text(/logtext)?)`},
	{why: "the collector and the cache are given their origins", from: `/collector.*|/internal/storage/cache`, never: `/providers/live.*|` + toolPackage},
	{
		why:  "what is common to providers names none",
		from: `/.*`, exempt: `/providers/.*|/internal/(testkit/.*|cli|app/(demo|dotnetimport|toolsets))`,
		// The guide is pages about .NET's repositories, which the MCP server offers as resources.
		never: oneProvider, except: `/providers/helix/guide`,
	},
	{why: "only the wiring knows which providers there are", from: `/.*`, exempt: `/internal/(app|testkit)/.*`, never: `/providers/all`},
	{why: "CI does not know deployments", from: `/internal/ci/.*`, never: `/internal/gitops/.*`, indirectly: true},
	{
		why:  "deployments do not know CI, but for the history that holds their issues too",
		from: `/internal/gitops/.*`, never: `/internal/ci/.*`, except: `/internal/ci/history`,
	},
	{why: "analysis does not know the tools", from: `/internal/(ci|gitops)/[a-z]+|/internal/config/.*`, never: toolPackage},
	{why: "testkit is for tests", from: `/.*`, exempt: `/internal/testkit/.*|/internal/gitops/kube/kubetest|/internal/app/demo`, never: `/internal/testkit/.*`},
	{why: "cmd/hlx is main alone", from: `/cmd/hlx`, never: `/.*`, except: `/internal/cli`},
}

type listedPackage struct {
	ImportPath, Dir string
	Imports, Deps   []string
}

func listPackages(t *testing.T) (all []listedPackage) {
	t.Helper()
	command := exec.Command("go", "list", "-json=ImportPath,Dir,Imports,Deps", "./...")
	command.Dir = testenv.Root()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			t.Fatal(err)
		}
		// go test caches a result until something that the test itself read has changed.
		if _, err := os.ReadDir(listed.Dir); err != nil {
			t.Fatal(err)
		}
		all = append(all, listed)
	}
	return all
}

func matcher(pattern string) func(string) bool {
	whole := regexp.MustCompile(`^(` + pattern + `)$`)
	return func(path string) bool { return whole.MatchString(strings.Replace(path, module, "/", 1)) }
}

func TestImportRules(t *testing.T) {
	packages := listPackages(t)
	for _, rule := range importRules {
		from, exempt, never, except := matcher(rule.from), matcher(rule.exempt), matcher(rule.never), matcher(rule.except)
		bound := slices.DeleteFunc(slices.Clone(packages), func(p listedPackage) bool { return !from(p.ImportPath) || exempt(p.ImportPath) })
		if len(bound) == 0 {
			t.Errorf("no package is left under the rule that %s", rule.why)
		}
		for _, p := range bound {
			if rule.indirectly {
				p.Imports = p.Deps
			}
			for _, imported := range p.Imports {
				if never(imported) && !except(imported) {
					t.Errorf("%s imports %s, but %s", p.ImportPath, imported, rule.why)
				}
			}
		}
	}
}
