package helixlive

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hlx/hlx/providers/live"
)

// useGit gives git a home of its own, with that credential helper, and returns the home.
func useGit(t *testing.T, helper string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs git and a shell")
	}
	home := t.TempDir()
	t.Chdir(home)
	for name, value := range (env{
		"HOME": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0",
		"GIT_CONFIG_GLOBAL": filepath.Join(home, "config"),
	}) {
		t.Setenv(name, value)
	}
	write(t, filepath.Join(home, "config"), "[credential]\nhelper = \""+helper+"\"\n")
	return home
}

func TestLoginAndLogout(t *testing.T) {
	home, ctx := useGit(t, "store"), t.Context()
	chain := NewCredentials(env{}.get, "")
	if got := credentialOf(t, chain); chain.HasStored(ctx) || got.Token != "" || !strings.Contains(got.Advice, "hlx login") {
		t.Errorf("got %#v", got)
	}
	for _, pasted := range []string{"old", " 'key'\n"} {
		if err := chain.Store(ctx, pasted); err != nil {
			t.Fatal(err)
		}
	}
	if kept, _ := os.ReadFile(filepath.Join(home, ".git-credentials")); string(kept) != "https://helix-api-token:key@helix.dot.net\n" {
		t.Errorf("git holds %q", kept)
	}
	if got := credentialOf(t, chain); got.Token != "key" || got.Path != "stored-credential" || !chain.HasStored(ctx) {
		t.Errorf("got %#v", got)
	}
	if got := credentialOf(t, NewCredentials(env{"HELIX_ACCESS_TOKEN": "other\n"}.get, "")); got.Token != "other" || got.Path != "environment" {
		t.Errorf("got %#v", got)
	}
	for range 2 {
		if err := chain.Forget(ctx); err != nil || chain.Status(ctx).Authenticated {
			t.Error("still signed in:", err)
		}
	}
	if chain.Store(ctx, " \n") == nil {
		t.Error("an empty token was stored")
	}
}

func TestEachServerHasItsOwnEntry(t *testing.T) {
	useGit(t, "store")
	if err := NewCredentials(env{}.get, "").Store(t.Context(), "public"); err != nil {
		t.Fatal(err)
	}
	for _, base := range []string{"http://127.0.0.1:1/", "https://helix.test"} {
		chain := NewCredentials(env{}.get, base)
		if credentialOf(t, chain).Token != "" {
			t.Errorf("%s has the public token", base)
		}
		if err := chain.Store(t.Context(), "own\nhost=helix.dot.net"); err != nil || !chain.Status(t.Context()).Authenticated {
			t.Error(base, err)
		}
	}
	if got := credentialOf(t, NewCredentials(env{}.get, "")).Token; got != "public" {
		t.Errorf("the public token became %q", got)
	}
}

func TestAHelperThatIgnoresTheHostGivesLoopbackNothing(t *testing.T) {
	useGit(t, "!f() { echo password=public; }; f")
	public, local := NewCredentials(env{}.get, ""), NewCredentials(env{}.get, "http://localhost:1")
	if credentialOf(t, public).Token != "public" || credentialOf(t, local).Token != "" {
		t.Error("the token went to the wrong server")
	}
	if public.Forget(t.Context()) == nil {
		t.Error("a token that remains was reported as removed")
	}
}

func TestWithoutAHelperNothingPromptsAndStoringFails(t *testing.T) {
	askpass := filepath.Join(useGit(t, ""), "askpass")
	write(t, askpass, "#!/bin/sh\necho prompted\n")
	t.Setenv("GIT_ASKPASS", askpass)
	t.Setenv("SSH_ASKPASS", askpass)
	chain := NewCredentials(env{}.get, "")
	if credentialOf(t, chain).Token != "" {
		t.Error("git prompted")
	}
	if err := chain.Store(t.Context(), "key"); err == nil || !strings.Contains(err.Error(), "credential.helper") {
		t.Errorf("got %v", err)
	}
}

func TestWithoutGitTheCallerIsAnonymous(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	chain := NewCredentials(env{}.get, "")
	if got := credentialOf(t, chain); got.Token != "" || !strings.Contains(got.Advice, "git is not on PATH") {
		t.Errorf("got %#v", got)
	}
	if chain.Store(t.Context(), "key") == nil || chain.Forget(t.Context()) != nil {
		t.Error("storing must fail, and forgetting succeed")
	}
}

type env map[string]string

func (e env) get(name string) string { return e[name] }

func credentialOf(t *testing.T, credentials live.Credentials) live.Credential {
	t.Helper()
	credential, err := credentials.Credential(t.Context())
	if err != nil {
		t.Error(err)
	}
	return credential
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}
