// Package kubetest makes repositories in memory, for tests of the graph and of what reads it.
package kubetest

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
)

// Files are texts by their paths.
type Files map[string]string

// Source holds the files, their tree, and no rendering.
func (f Files) Source(t testing.TB, withheld ...evidence.File) testenv.Source {
	t.Helper()
	source, tree := testenv.Source{}, evidence.Tree{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		source.Put(evidence.FileRef(name), f[name])
		tree.Files = append(tree.Files, evidence.File{Path: name, Digest: "unused", Size: int64(len(f[name]))})
	}
	tree.Files = append(tree.Files, withheld...)
	Put(t, source, evidence.ClassTree.Of(providers.Resource{}), tree)
	return source
}

// Put stores a value as JSON.
func Put(t testing.TB, source testenv.Source, ref providers.Ref, value any) {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	source.Put(ref, string(data))
}

// Load reads the graph of a Source.
func Load(t testing.TB, source providers.Source) *kube.Graph {
	t.Helper()
	checkout, err := evidence.Open(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	graph, err := kube.Load(t.Context(), checkout)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}
