package checkout

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

func TestLocate(t *testing.T) {
	r := newRepository(t, files{".hidden/a": "", "a-file": "", "beta/a": "", "Gamma/a": "", "x[1]/a": "", "x1/a": ""})
	for _, c := range []struct{ pattern, name, want, says string }{
		{pattern: "*", want: "Gamma"},
		{pattern: "*", name: " beta ", want: "beta"},
		{pattern: "*", name: "gamma", want: "Gamma"},
		{pattern: "x[1]", want: "x[1]"},
		{pattern: "beta", name: "other", want: "beta"},
		{pattern: "[bG]*", name: "delta", says: "one of: Gamma, beta"},
		{pattern: "a-*", says: "matches no folder"},
		{pattern: "a-file", says: "is not a folder"},
	} {
		got, err := Locate(r.path(c.pattern), c.name)
		if c.says == "" && got != r.path(c.want) || c.says != "" && !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%+v: %s, %v", c, got, err)
		}
	}
}

func TestTreeListsAndWithholds(t *testing.T) {
	r := newRepository(t, files{
		"a/b.yaml": "a: b\n", "a.yaml": "", "in": "-> a", "hop": "-> in/b.yaml", ".git/config": "x", "sub/.git": "gitdir: x", "../outside": "x",
		"out": "-> ../outside", "dangling": "-> nothing", "loop": "-> loop", "git": "-> .git/config", "a/node_modules/x/y": "", ".github/agents/a.md": "",
		"snap/evidence.db": "", "snap/evidence.pack": "", "logo.png": "\x00", "big": "", "terraform.tfstate": "{}",
	})
	must(t, os.Truncate(r.path("big"), MaxFileBytes+1))
	withheld := map[string]string{
		"out": "leads out", "dangling": "leads to nothing", "loop": "leads to nothing", "git": "Git's own", "a/node_modules": "skipped", ".github/agents": "skipped",
		"snap": "snapshot", "logo.png": "binary", "big": "larger than 16 MiB", "terraform.tfstate": "Terraform state",
	}
	// What follows depends on the file system and the user.
	if os.WriteFile(r.path("caf\xe9"), nil, 0o644) == nil && filepath.Separator == '/' {
		withheld[`caf\xe9`] = "UTF-8"
	}
	if socket, err := net.Listen("unix", r.path("s")); err == nil {
		defer socket.Close()
		withheld["s"] = "not a regular file"
	}
	if os.Geteuid() > 0 {
		must(t, os.WriteFile(r.path("locked"), nil, 0))
		must(t, os.Mkdir(r.path("closed"), 0))
		withheld["locked"], withheld["closed"] = "cannot be read", "cannot be listed"
	}
	tree := r.tree()
	for name, says := range withheld {
		if file, _ := tree.Find(name); !strings.Contains(file.Withheld, says) || file.Digest != "" {
			t.Errorf("%s: %+v", name, file)
		}
		r.refuses(evidence.FileRef(name), providers.AccessDenied, says)
	}
	if in, _ := tree.Find("in"); in.Link != "a" || tree.Follow("hop") != "a/b.yaml" || len(tree.Files) != len(withheld)+4 {
		t.Errorf("%+v", tree.Files)
	}
	r.refuses(evidence.FileRef("a/node_modules/x/y"), providers.AccessDenied, "skipped")
	for _, name := range []string{".git/config", "../outside", "a/../a.yaml", "in/b.yaml", "hop", "a", r.path("a.yaml")} {
		r.refuses(evidence.FileRef(name), providers.NotFound, "")
	}
}

func TestTheTreeDescribesTheMaskedText(t *testing.T) {
	const secret, masked = "kind: Secret\r\ndata:\r\n  é: PLANTED\r\n", "kind: Secret\r\ndata:\r\n  é: \"***\"\r\n"
	content := files{"plain.yaml": secret, "bom.yaml": "\uFEFF" + secret}
	for name, order := range map[string]unicode.Endianness{"le.yaml": unicode.LittleEndian, "be.yaml": unicode.BigEndian} {
		content[name], _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(secret)
	}
	r := newRepository(t, content)
	r.scrubber = scrub.New(scrub.Options{KeepSecretShapes: true})
	for _, file := range r.tree().Files {
		body, err := r.Fetch(t.Context(), evidence.FileRef(file.Path))
		must(t, err)
		if r.text(file.Path) != masked || body.Entry().Digest != file.Digest || body.Entry().Size != file.Size || file.Masked != 1 {
			t.Errorf("%+v has %q", file, r.text(file.Path))
		}
	}
}

func TestWhatTheScrubberMasksIsStillYAML(t *testing.T) {
	r := newRepository(t, files{"a.yaml": "id: ghp_" + strings.Repeat("a", 36) + "\n"})
	if got := r.text("a.yaml"); got != "id: \"***\"\n" {
		t.Error(got)
	}
}

func TestEveryCallSeesChanges(t *testing.T) {
	r := newRepository(t, files{"a": "one", "b": "two"})
	seen := map[string]bool{}
	isNew := func(change string) {
		t.Helper()
		digest := r.tree().Digest
		if seen[digest] || r.tree().Digest != digest {
			t.Errorf("%s: the digest is old or unsteady", change)
		}
		seen[digest] = true
	}
	// A time that is ahead of the clock is as little trusted as a recent one, and cannot grow old during the test.
	recent := time.Now().Add(time.Hour)
	for _, text := range []string{"uno", "ein"} {
		r.write(files{"a": text})
		must(t, os.Chtimes(r.path("a"), recent, recent))
		isNew("an edit within one tick of the clock")
	}
	r.age("a", "b")
	r.tree()
	must(t, os.Rename(r.path("b"), r.path("a")))
	if r.text("a") != "two" {
		t.Error("a file that replaced one of the same size and time was missed")
	}
	isNew("a replacement")
	r.write(files{"c/d": ""})
	isNew("an addition")
	must(t, os.Remove(r.path("a")))
	r.refuses(evidence.FileRef("a"), providers.NotFound, "no file")
	isNew("a deletion")
}

func TestAnOldFileIsReadOnce(t *testing.T) {
	r := newRepository(t, files{"a": "one"})
	r.age("a")
	r.tree()
	r.latest.Load().find("a").Masked = 7 // A reading would undo it.
	if r.tree(); r.latest.Load().find("a").Masked != 7 {
		t.Error("the file was read again")
	}
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("files have no change time here")
	}
	r := newRepository(t, files{"a": "one"})
	r.age("a")
	before := r.tree().Digest
	// The change time moves only with a tick of the file system's clock.
	for deadline := time.Now().Add(2 * settleTime); r.tree().Digest == before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the edit was missed")
		}
		r.write(files{"a": "uno"})
		r.age("a")
	}
}

func TestAnEditMakesAnotherFileSecret(t *testing.T) {
	r := newRepository(t, files{"c/Chart.yaml": "name: c\n", "c/values.yaml": "seed: abc\n", "data": "abc", "link": "-> data"})
	r.age("c/values.yaml", "data")
	before := r.tree().Digest
	r.write(files{"c/templates/s.yaml": "kind: Secret\ndata:\n  a: {{ .Values.seed }}\n", "kustomization.yaml": "secretGenerator:\n- files: [link]\n"})
	if tree := r.tree(); tree.Under("c")[2].Masked != 1 || r.text("c/values.yaml") != "seed: \"***\"\n" {
		t.Errorf("%+v", tree)
	}
	r.refuses(evidence.FileRef("data"), providers.AccessDenied, "value of a Secret")
	must(t, os.RemoveAll(r.path("c/templates")))
	must(t, os.Remove(r.path("kustomization.yaml")))
	if r.tree().Digest != before {
		t.Error("the files stayed masked")
	}
}

func TestCallersThatWaitShareAScan(t *testing.T) {
	r := newRepository(t, files{"a": ""})
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			if _, err := r.fetch(t.Context(), evidence.FileRef("a")); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if scans := r.scans.Load(); scans > 8 {
		t.Errorf("%d scans", scans)
	}
}

func TestTooManyFilesAreRefused(t *testing.T) {
	r := newRepository(t, files{"a/b": "", "a/c": "", "d": ""})
	r.maxFiles = 3
	r.refuses(treeRef(), providers.InvalidResponse, "more than 3 files")
	if r.maxFiles = 4; len(r.tree().Files) != 3 {
		t.Error(r.tree())
	}
}

func TestResolve(t *testing.T) {
	r := newRepository(t, files{"a/b": "", "in": "-> a", "out": "-> ..", ".git/config": ""})
	want, err := filepath.EvalSymlinks(r.path("a/b"))
	must(t, err)
	if got, err := r.Resolve(`in\b`); got != want {
		t.Error(got, err)
	}
	for given, kind := range map[string]providers.Kind{"out": providers.AccessDenied, "..": providers.AccessDenied, ".git": providers.AccessDenied, "c": providers.NotFound} {
		if got, err := r.Resolve(given); !providers.IsKind(err, kind) {
			t.Errorf("%s: %s, %v", given, got, err)
		}
	}
}

func TestOnlyTheFolderItselfIsMadeRelative(t *testing.T) {
	got := withoutFolder(`open /repo/a/b: in '/repo', /repo/.x, /repo/ and /repo. Not /repos, /repo.git, /srv/repo or https://host/repo/a`, "/repo")
	if want := `open a/b: in '.', .x, ./ and .. Not /repos, /repo.git, /srv/repo or https://host/repo/a`; got != want {
		t.Error(got)
	}
}

func BenchmarkTree(b *testing.B) {
	r := newRepository(b, nil)
	manifest := strings.Repeat("---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: web\n  labels: {app: web}\ndata:\n  a: YWJj\n"+
		"---\nkind: Service\nspec:\n  ports:\n  - name: http\n    port: 80\n    targetPort: 8080\n  selector:\n    app: web\n", 10)
	for i := range 20_000 {
		name := fmt.Sprintf("apps/%d/%d/%d.yaml", i/400, i/10, i)
		r.write(files{name: manifest})
		r.age(name)
	}
	for name, source := range map[string]func() *Source{"first": func() *Source { return New(r.dir, r.scrubber) }, "again": func() *Source { return r.Source }} {
		r.tree()
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := source().Fetch(b.Context(), treeRef())
				must(b, err)
			}
		})
	}
}
