package providers_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
)

var classes = slices.Concat(azdo.Classes(), helix.Classes())

func TestEveryResourceHasOneKeyThatLeadsBackToIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	words := []string{"", "/", "%", "%2F", "..", "a", "B", " ", "é", "\x00", "\xff", "files", "console", "members", "{org}", "+"}
	text := func() string { return words[random.IntN(len(words))] + words[random.IntN(len(words))] }
	for range 100 {
		ids := providers.Resource{
			Org: text(), Project: text(), TimelineID: text(), Outcomes: text(), MemberPath: text(), JobID: text(), WorkItem: text(),
			FileName: text(), Query: text(), BuildID: random.Int64(), LogID: 1, RunID: 2, ResultID: 3, ArtifactID: 4, AttachmentID: 5, Page: 6,
		}
		for _, class := range classes {
			ref := class.Of(ids)
			key, err := providers.ParseKey(string(ref.Key()))
			if back, resolveErr := providers.Resolve(classes, key); err != nil || resolveErr != nil || back != ref {
				t.Fatalf("%s resolves to %+v: %v, %v", ref.Key(), back, err, resolveErr)
			}
		}
	}
}

func TestOtherSpellingsOfAKeyAreRefused(t *testing.T) {
	for _, text := range []string{"", "/a", "a b", "a/%2f", "a/%41", "a/%", "a/é", "a/" + strings.Repeat("x", providers.MaxKeyBytes)} {
		if _, err := providers.ParseKey(text); err == nil {
			t.Errorf("%.20q parses", text)
		}
	}
	for _, key := range []providers.Key{"azdo/Acme/web/builds/1", "azdo/acme/web/builds/01", "azdo/acme/web/builds/x", "azdo/acme", ""} {
		if _, err := providers.Resolve(classes, key); err == nil {
			t.Errorf("%q resolves", key)
		}
	}
}

func FuzzParseKey(f *testing.F) {
	for _, seed := range []string{"azdo/acme/web/builds/42/logs/9", "helix/jobs/a/workitems/x%2Fy/files/%C3%A9", "a/%", "//"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := providers.NewKey("p", text).Segments(); !slices.Equal(got, []string{"p", text}) {
			t.Fatalf("the segment comes back as %q", got)
		}
		key, err := providers.ParseKey(text)
		if err == nil && (providers.NewKey(key.Segments()...) != key || strings.ContainsAny(text, " \n!+")) {
			t.Fatal("it parses, and is not a key's one spelling")
		}
		if ref, resolveErr := providers.Resolve(classes, providers.Key(text)); resolveErr == nil && (err != nil || ref.Key() != key) {
			t.Fatalf("it resolves to %s: %v", ref.Key(), err)
		}
	})
}

func TestMatchName(t *testing.T) {
	for pattern, want := range map[string]bool{"": true, "BUILD": true, "*.binlog": true, "logs_*": true, "l?gs*log": true, "*.bin": false, "b*": false} {
		if providers.MatchName(pattern, "Logs_Build.binlog") != want {
			t.Errorf("%q should give %t", pattern, want)
		}
	}
}

func TestTimesAreWrittenInUTC(t *testing.T) {
	for given, want := range map[string]string{
		`"2026-01-02T03:04:05.12"`: `"2026-01-02T03:04:05.12+00:00"`, `"2026-01-02T03:04:05-02:00"`: `"2026-01-02T05:04:05+00:00"`,
		`"0001-01-01T00:00:00"`: "null", `""`: "null", "null": "null",
	} {
		var at providers.Time
		err := json.Unmarshal([]byte(given), &at)
		if got, _ := json.Marshal(at); err != nil || string(got) != want {
			t.Errorf("%s became %s, %v", given, got, err)
		}
	}
}

func TestDecodeRefusesWhatIsNotJSON(t *testing.T) {
	source, ref := testenv.Source{}, azdo.ClassBuild.Of(providers.Resource{Org: "a", Project: "b", BuildID: 1})
	source.Put(ref, "7")
	if got, err := providers.Read[int](t.Context(), source, ref); got != 7 {
		t.Errorf("got %d, %v", got, err)
	}
	for _, text := range []string{"", "<html>", strings.Repeat("[", 1e6)} {
		source.Put(ref, text)
		if _, err := providers.Read[any](t.Context(), source, ref); !providers.IsKind(err, providers.InvalidResponse) {
			t.Errorf("%.9q gave %v", text, err)
		}
	}
}

func TestRecoveryQuotesWhatAShellWouldRead(t *testing.T) {
	recovery := providers.NewRecovery("k", []string{"--key", "it's $(x)", ""})
	want := map[string]string{"posix": `hlx --key 'it'\''s $(x)' ''`, "powershell": `hlx --key 'it''s $(x)' ''`}
	if recovery.Command != want[recovery.ExecutionHost] {
		t.Error(recovery.Command)
	}
}
