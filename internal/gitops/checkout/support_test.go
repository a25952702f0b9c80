package checkout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// files maps paths to texts. A text that starts with "-> " makes a link.
type files map[string]string

// repository is a checkout with a folder of its own around it, which "../" in a path reaches.
type repository struct {
	*Source
	t testing.TB
}

func newRepository(t testing.TB, content files) repository {
	t.Helper()
	r := repository{New(filepath.Join(t.TempDir(), "repo"), scrub.New(scrub.Options{})), t}
	r.write(content)
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r repository) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

func (r repository) write(content files) {
	r.t.Helper()
	for name, text := range content {
		must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); !isLink {
			must(r.t, os.WriteFile(r.path(name), []byte(text), 0o644))
		} else if err := os.Symlink(target, r.path(name)); err != nil {
			r.t.Skip("links cannot be made here:", err)
		}
	}
}

// age dates files so far back that their times are trusted.
func (r repository) age(names ...string) {
	r.t.Helper()
	for _, name := range names {
		must(r.t, os.Chtimes(r.path(name), time.Time{}, time.Unix(1e9, 0)))
	}
}

func (r repository) tree() evidence.Tree {
	r.t.Helper()
	body, err := r.Fetch(r.t.Context(), treeRef())
	must(r.t, err)
	tree, err := providers.DecodeBody[evidence.Tree](body, treeRef())
	must(r.t, err)
	tree.Digest = body.Entry().Digest
	return tree
}

func (r repository) text(name string) string {
	r.t.Helper()
	text, err := r.fetch(r.t.Context(), evidence.FileRef(name))
	must(r.t, err)
	return string(text)
}

func (r repository) output(ref providers.Ref) evidence.Output {
	r.t.Helper()
	body, err := r.Fetch(r.t.Context(), ref)
	must(r.t, err)
	output, err := providers.DecodeBody[evidence.Output](body, ref)
	must(r.t, err)
	if whole := strings.Join(output.Argv, " ") + output.Stdout + output.Stderr; strings.Contains(whole, filepath.Dir(r.dir)) || strings.Contains(whole, "PLANTED") {
		r.t.Errorf("a path of this machine or a secret is in\n%s", whole)
	}
	return output
}

func (r repository) renders(ref providers.Ref, parts ...string) evidence.Output {
	r.t.Helper()
	output := r.output(ref)
	for _, part := range parts {
		if output.Status != evidence.StatusOK || !strings.Contains(output.Stdout, part) {
			r.t.Errorf("no %q in %+v", part, output)
		}
	}
	return output
}

func (r repository) refuses(ref providers.Ref, kind providers.Kind, says string) {
	r.t.Helper()
	_, err := r.Fetch(r.t.Context(), ref)
	if !providers.IsKind(err, kind) || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "PLANTED") {
		r.t.Errorf("%s: got %v, want %s with %q", ref.Key(), err, kind, says)
	}
}
