package githublive

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/hlx/hlx/providers/live"
)

func TestGitHubChain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for gh is a shell script")
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "gh"), "#!/bin/sh\necho \"for-$4\"\n")
	t.Setenv("PATH", dir)
	const enterprise, gitea = "https://git.example/api/v3", "https://git.example/api/v1"
	for _, c := range []struct {
		variables  env
		base, want string
	}{
		{env{"GH_TOKEN": " 'first' ", "GITHUB_TOKEN": "second"}, "", "first"},
		{env{"GH_TOKEN": "${{ secrets.TOKEN }}", "GITHUB_TOKEN": "second"}, "", "second"},
		{env{"GH_ENTERPRISE_TOKEN": "own", "GITEA_TOKEN": "own"}, "", "for-github.com"},
		{env{"GH_ENTERPRISE_TOKEN": "own", "GITHUB_TOKEN": "hosted"}, "https://api.acme.ghe.com", "hosted"},
		{env{"GH_ENTERPRISE_TOKEN": "first", "GITHUB_ENTERPRISE_TOKEN": "second", "GH_TOKEN": "hosted"}, enterprise, "first"},
		{env{"GITHUB_ENTERPRISE_TOKEN": "second", "GITHUB_TOKEN": "hosted"}, enterprise, "second"},
		{env{"GH_TOKEN": "hosted"}, enterprise, "for-git.example"},
		{env{"GH_TOKEN": "hosted", "GITHUB_TOKEN": "ghp_own"}, enterprise, "ghp_own"},
		{env{"GITHUB_TOKEN": "ghs_hosted", "GITHUB_SERVER_URL": "https://github.com"}, enterprise, "for-git.example"},
		{env{"GITHUB_TOKEN": "ghs_own", "GITHUB_SERVER_URL": "https://git.example"}, enterprise, "ghs_own"},
		{env{"GITHUB_TOKEN": "ghp_hosted"}, "https://github-proxy.example", "ghp_hosted"},
		{env{"GITEA_TOKEN": "first", "GITHUB_TOKEN": "0123abcd"}, gitea, "first"},
		{env{"GH_TOKEN": "gho_hosted", "GITHUB_TOKEN": "0123abcd"}, gitea, "0123abcd"},
		{env{"GITHUB_TOKEN": "github_pat_hosted", "GH_ENTERPRISE_TOKEN": "own"}, gitea, ""},
		{nil, "", "for-github.com"},
		{nil, "https://git.example/api/v3", "for-git.example"},
		{nil, "https://api.acme.ghe.com", "for-acme.ghe.com"},
		{nil, "http://127.0.0.1:9", ""},
	} {
		if got := credentialOf(t, NewCredentials(c.variables.get, c.base)).Token; got != c.want {
			t.Errorf("%v at %q: got %q, want %q", c.variables, c.base, got, c.want)
		}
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
