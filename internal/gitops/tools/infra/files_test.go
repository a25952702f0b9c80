package infra

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/repoindex"
	"github.com/hlx/hlx/internal/tools"
)

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func envAt(dir string) *tools.Env {
	deployment := online.NewDeployment(settings.Settings{RepoPath: dir}, nil)
	return &tools.Env{Source: deployment, Checkout: deployment.Checkout()}
}

func TestFollowingNextReadsAFileWholeWithinEachBudget(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	for range 25 {
		lines := make([]string, 1+random.IntN(100))
		for i := range lines {
			lines[i] = strings.Repeat("ü", random.IntN([]int{2, 20, 150}[random.IntN(3)]))
		}
		write(t, dir, "f.txt", strings.Join(lines, "\r\n")+"\r\n")
		env, budget := envAt(dir), 1+random.IntN(400)
		args := tools.Args{}
		args.Set("path", "f.txt")
		args.Set("max_chars", budget)
		var read []string
		for args != nil {
			result, err := fileTools()[1].Call(t.Context(), env, args)
			if err != nil {
				t.Fatal(err)
			}
			s := result.(Answer[slice]).Data
			if utf8.RuneCountInString(s.Content) > budget || s.StartLine != len(read)+1 || s.EndLine-s.StartLine >= defaultSliceLines {
				t.Fatalf("with %d characters after %d lines: %+v", budget, len(read), s)
			}
			if args, budget = nil, max(budget, s.CutLineChars); s.Next != nil {
				args = s.Next.Arguments
			}
			if s.CutLineChars == 0 {
				read = append(read, strings.Split(s.Content, "\n")...)
			}
		}
		if strings.Join(read, "\n") != strings.Join(lines, "\n") {
			t.Fatalf("read %q, want %q", read, lines)
		}
	}
}

func TestALineThatNoBudgetHoldsIsPassed(t *testing.T) {
	in := sliceInput{Path: "f", StartLine: 1, MaxChars: 10}
	s := in.cut([]string{strings.Repeat("x", maxSliceChars+1), "y"})
	if next := in.next(s); string(next.Arguments["start_line"]) != "2" || !strings.Contains(s.sentence(), "too long") {
		t.Errorf("%s Next: %s", s.sentence(), next.Arguments)
	}
}

func TestPreviewsKeepTheirLimit(t *testing.T) {
	text := strings.Repeat("ä", 100) + strings.Repeat("ö", 100)
	for limit := range 210 {
		if shown, truncated := preview(text, limit); utf8.RuneCountInString(shown) != min(limit, 200) || truncated != (limit < 200) {
			t.Errorf("%d: %q, %t", limit, shown, truncated)
		}
	}
	if shown, _ := preview(text, 103); shown != strings.Repeat("ä", 70)+previewGap+strings.Repeat("ö", 30) {
		t.Errorf("got %q", shown)
	}
}

func TestOutlines(t *testing.T) {
	const service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n"
	for _, c := range []struct{ fileType, text, want string }{
		{"yaml", service, "valid 1 []"},
		{"yaml", "", "valid 0 []"},
		{"yaml", service + "---\na: b: c\n", "invalid 1 [6]"},
		{"yaml", "{{- if .Values.on }}\n" + service + "{{- end }}\n", "template 0"},
		{"json", `{"apiVersion":"v1","kind":"Service","metadata":{"name":"web"}}`, "valid 1 []"},
		{"json", "{\n\t\"a\": \"\\/\"\n}", "valid 0 []"},
		{"json", "{\n\"a\": 1,\n}", "invalid 0 [3]"},
		{"json", "", "invalid 0 [1]"},
		{"terraform", "resource {", "unchecked 0 []"},
	} {
		o := outlineOf(c.fileType, c.text)
		var lines []int
		for _, p := range o.Problems {
			lines = append(lines, p.Line)
		}
		if got := fmt.Sprint(o.Syntax, " ", len(o.Objects), lines); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q: got %s, want %s: %+v", c.text, got, c.want, o)
		}
	}
}

func generatedManifest(app int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: app-%d\n  namespace: team-%d\nspec:\n  template:\n    spec:\n      containers:\n", app, app/50)
	for container := range 4 {
		fmt.Fprintf(&text, "      - name: worker-%d\n        image: registry.example.com/team-%d/app-%d:1.%[1]d.0\n"+
			"        readinessProbe:\n          httpGet: {path: /readyz, port: %d}\n        env:\n", container, app/50, app, 8000+app%900)
		for variable := range 8 {
			fmt.Fprintf(&text, "        - name: SETTING_%d\n          value: value-%x\n", variable, app*7919+container*8+variable)
		}
	}
	return text.String()
}

// BenchmarkSearch5000Files includes listing the checkout on disk, which every search does to see edits.
func BenchmarkSearch5000Files(b *testing.B) {
	dir := b.TempDir()
	for app := range 5000 {
		write(b, dir, fmt.Sprintf("teams/team-%d/app-%d.yaml", app/50, app), generatedManifest(app))
	}
	// A file that was written just now is read again by each listing.
	time.Sleep(2 * time.Second)
	run := func(b *testing.B, env *tools.Env, store *repoindex.Store) {
		query, _ := repoindex.ParseQuery("readiness probe of app-4242")
		checkout, err := evidence.Open(b.Context(), env.Source)
		if err != nil {
			b.Fatal(err)
		}
		index, err := store.Load(b.Context(), checkout)
		if err != nil {
			b.Fatal(err)
		}
		if result, err := index.Search(b.Context(), query, 3); err != nil || !strings.HasSuffix(result.Hits[0].File.Path, "app-4242.yaml") {
			b.Fatal(result, err)
		}
		b.ReportMetric(float64(store.Status().Size)/(1<<20), "index-MiB")
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			run(b, envAt(dir), repoindex.NewStore(repoindex.MaxBytes))
		}
	})
	env, store := envAt(dir), repoindex.NewStore(repoindex.MaxBytes)
	run(b, env, store)
	b.Run("repeated", func(b *testing.B) {
		for b.Loop() {
			run(b, env, store)
		}
	})
	b.Run("edited", func(b *testing.B) {
		for edit := 5000; b.Loop(); edit++ {
			write(b, dir, "teams/team-0/app-0.yaml", generatedManifest(edit))
			run(b, env, store)
		}
	})
}
