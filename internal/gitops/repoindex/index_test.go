package repoindex

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
)

type texts map[string]string

func checkoutOf(files texts) *evidence.Checkout {
	source := testenv.Source{}
	checkout := &evidence.Checkout{Source: source}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		source.Put(evidence.FileRef(name), files[name])
		checkout.Files = append(checkout.Files, evidence.File{Path: name, Digest: newDocument([]byte(files[name])).digest, Size: int64(len(files[name]))})
	}
	return checkout
}

func search(t *testing.T, store *Store, checkout *evidence.Checkout, text string) Result {
	t.Helper()
	query, err := ParseQuery(text)
	if err != nil {
		t.Error(err)
	}
	index, err := store.Load(t.Context(), checkout)
	if err != nil {
		t.Error(err)
		return Result{}
	}
	result, err := index.Search(t.Context(), query, 10)
	if err != nil {
		t.Error(err)
	}
	return result
}

func pathsOf(result Result) (paths []string) {
	for _, hit := range result.Hits {
		paths = append(paths, hit.File.Path)
	}
	return paths
}

func TestNamesMatchWholeAndByPart(t *testing.T) {
	for text, c := range map[string]struct{ found, absent string }{
		"targetPort: 80":                     {"targetPort targetport TARGET_PORT target-ports port target 80", "get 8"},
		"kind: HTTPRoute":                    {"httproute httproutes http route", "https"},
		"externalIPs: []":                    {"external ips externalips", "ps"},
		"image: ghcr.io/acme/web-api:1.2.3.": {"ghcr.io/acme/web-api:1.2.3 ghcr.io/acme/web-api ghcr.io web-api api 1.2.3", "12.3 ghcr.io/acme/web-api:1.2.4"},
		"url: https://shop.example.com/cart": {"shop.example.com example cart", "http"},
		"name: web-1-2":                      {"web_1_2 web", "web-12"},
		"NetworkPolicy and Ingress":          {"policies ingresses", "ingres"},
		"import größe 部署失败":                  {"GRÖßE 失败", "port"},
	} {
		checkout, store := checkoutOf(texts{"f.yaml": text}), NewStore(MaxBytes)
		for word := range strings.FieldsSeq(c.found) {
			if result := search(t, store, checkout, word); result.Matched != 1 || result.Absent != nil {
				t.Errorf("%q is not found whole in %q", word, text)
			}
		}
		for word := range strings.FieldsSeq(c.absent) {
			if !slices.Equal(search(t, store, checkout, word).Absent, []string{word}) {
				t.Errorf("%q is found whole in %q", word, text)
			}
		}
	}
}

func TestRanking(t *testing.T) {
	for name, c := range map[string]struct {
		query string
		files texts
		want  []string
	}{
		"ties go by path":             {"redis", texts{"b.yaml": "redis", "a.yaml": "redis", "c.yaml": "other"}, []string{"a.yaml", "b.yaml"}},
		"a manifest wins a tie":       {"redis", texts{"a.md": "redis", "b.tf": "redis"}, []string{"b.tf", "a.md"}},
		"a far better hit still wins": {"rotate redis password", texts{"a.yaml": "redis x y", "b.md": "rotate redis password"}, []string{"b.md", "a.yaml"}},
		"whole before parts":          {"web-api", texts{"a.yaml": "api web x", "b.yaml": "web-api"}, []string{"b.yaml", "a.yaml"}},
		"the path counts":             {"prod replicas", texts{"dev/v.yaml": "replicas", "prod/v.yaml": "replicas"}, []string{"prod/v.yaml", "dev/v.yaml"}},
		"an empty file has a path":    {"redis", texts{"redis.yaml": ""}, []string{"redis.yaml"}},
		"filler is dropped":           {"where is the probe?", texts{"a.md": "where is the exit", "b.yaml": "probe"}, []string{"b.yaml"}},
		"unless it is all":            {"where", texts{"a.md": "where is the exit"}, []string{"a.md"}},
		"types and folders": {"redis", texts{
			"Dockerfile.ci": "redis", "Kustomization": "redis", "x.TPL": "redis", "x.svg": "redis", "node_modules/x.json": "redis", ".github/agents/x.md": "redis",
		}, []string{"Kustomization", "Dockerfile.ci", "x.TPL"}},
	} {
		if got := pathsOf(search(t, NewStore(MaxBytes), checkoutOf(c.files), c.query)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// Both texts have the mean length, so BM25 leaves ln(3/1.5) for the term that one of them has once.
func TestRelevanceIsBM25(t *testing.T) {
	result := search(t, NewStore(MaxBytes), checkoutOf(texts{"a.md": "one two", "b.md": "one six"}), "two")
	if len(result.Hits) != 1 || result.Hits[0].Relevance != 0.6931 {
		t.Errorf("got %+v", result)
	}
}

func TestEveryLineIsFoundAndShown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		lines := make([]string, 1+random.IntN(80))
		for i := range lines {
			padding := func() string { return strings.Repeat("é ", random.IntN([]int{5, 40, 900}[random.IntN(3)])) }
			lines[i] = fmt.Sprintf("%smark%d %s", padding(), i+1, padding())
		}
		text, store := strings.Join(lines, "\n"), NewStore(MaxBytes)
		unix, windows := checkoutOf(texts{"f.yaml": text}), checkoutOf(texts{"f.yaml": strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"})
		for line := 1; line <= len(lines); line += 3 {
			word := fmt.Sprint("mark", line)
			hit, other := search(t, store, unix, word).Hits[0], search(t, store, windows, word).Hits[0]
			shown := strings.Split(hit.Text, "\n")
			if hit.Line != line || len(shown) != hit.Last-hit.First+1 || !strings.Contains(shown[line-hit.First], word+" ") ||
				utf8.RuneCountInString(hit.Text) > maxSnippetChars || !utf8.ValidString(hit.Text) {
				t.Fatalf("%s: %+v", word, hit)
			}
			if hit.Snippet != other.Snippet || hit.Relevance != other.Relevance {
				t.Fatalf("CRLF changes %+v to %+v", hit, other)
			}
		}
	}
}

func TestOnlyWhatChangedIsIndexedAgain(t *testing.T) {
	store, files := NewStore(MaxBytes), texts{"a.yaml": "alpha", "b.yaml": "beta", "c.yaml": "gamma"}
	search(t, store, checkoutOf(files), "alpha")
	edited := checkoutOf(texts{"a.yaml": "delta", "moved/b.yaml": "beta"})
	if got := pathsOf(search(t, store, edited, "alpha beta gamma")); !slices.Equal(got, []string{"moved/b.yaml"}) {
		t.Errorf("got %q", got)
	}
	if status := store.Status(); status.Misses != 4 || status.Hits != 1 || status.Files != 2 {
		t.Errorf("got %+v", status)
	}
}

func TestASmallStoreAnswersForManyCheckoutsAsAFreshOneDoes(t *testing.T) {
	store := NewStore(3000)
	var callers sync.WaitGroup
	for i := range 12 {
		checkout := checkoutOf(texts{"same.yaml": "redis", "own.yaml": strings.Repeat("redis ", i+2), "other.md": fmt.Sprint("cache ", i)})
		callers.Go(func() {
			want := search(t, NewStore(MaxBytes), checkout, "redis cache")
			for range 20 {
				if got := search(t, store, checkout, "redis cache"); !reflect.DeepEqual(got, want) || store.Status().Size > 3000 {
					t.Errorf("got %+v with %+v, want %+v", got, store.Status(), want)
				}
			}
		})
	}
	callers.Wait()
	for _, text := range []string{strings.Repeat(" ", 301), "little"} {
		if _, err := NewStore(300).Load(t.Context(), checkoutOf(texts{"a.yaml": text})); err == nil || !strings.Contains(err.Error(), "REPO_PATH") {
			t.Errorf("past the limit: %v", err)
		}
	}
}

func TestAnOutdatedTreeSpoilsNoLaterAnswer(t *testing.T) {
	store, files := NewStore(MaxBytes), texts{"a.yaml": strings.Repeat("x\n", 900) + "alpha"}
	outdated := checkoutOf(files)
	outdated.Source.(testenv.Source).Put(evidence.FileRef("a.yaml"), "beta")
	search(t, store, outdated, "alpha")
	if result := search(t, store, checkoutOf(files), "alpha"); result.Matched != 1 || result.Hits[0].Line != 901 {
		t.Errorf("got %+v", result)
	}
	if hit := search(t, store, outdated, "alpha").Hits[0]; hit.Line != 1 || hit.Text != "beta" {
		t.Errorf("a file that has shrunk gives %+v", hit)
	}
}

func TestWhatIsNotSearchedIsCounted(t *testing.T) {
	checkout := checkoutOf(texts{"a.yaml": "alpha", "b.yaml": "beta", "c.svg": "gamma"})
	delete(checkout.Source.(testenv.Source), evidence.FileRef("b.yaml").Key())
	checkout.Files = append(checkout.Files, evidence.File{Path: "d.yaml", Withheld: "is too large"}, evidence.File{Path: "e.png", Withheld: "is binary"},
		evidence.File{Path: "f.yaml", Link: "a.yaml"}, evidence.File{Path: "locked", Withheld: "cannot be listed"})
	index, err := NewStore(MaxBytes).Load(t.Context(), checkout)
	if err != nil || index.Counts != (Counts{Files: 1, Chunks: 1, Others: 2}) || len(index.Withheld) != 2 ||
		len(index.Failures) != 1 || index.Failures[0].Kind != providers.NotInSnapshot {
		t.Errorf("got %+v, %v", index, err)
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewStore(MaxBytes).Load(gone, checkout); err == nil {
		t.Error("a cancelled load gave an index")
	}
}

func TestQueriesThatCannotBeRanked(t *testing.T) {
	var long strings.Builder
	for i := range maxQueryTerms + 1 {
		fmt.Fprint(&long, " w", i)
	}
	for _, text := range []string{"{{ }} --", long.String()} {
		if _, err := ParseQuery(text); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}
