package azdolive

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hlx/hlx/providers/live"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func jwt(claims string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
}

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

// fakeAz is the only program on PATH.
type fakeAz struct {
	t   *testing.T
	dir string
}

func newFakeAz(t *testing.T) fakeAz {
	if runtime.GOOS == "windows" {
		t.Skip("the fake az is a shell script")
	}
	az := fakeAz{t, t.TempDir()}
	t.Setenv("PATH", az.dir)
	return az
}

func (az fakeAz) runs(script string) {
	write(az.t, filepath.Join(az.dir, "az"), fmt.Sprintf("#!/bin/sh\necho \"$@\" >>'%s/calls'\n%s\n", az.dir, script))
}

func (az fakeAz) gives(token string, expires time.Time) {
	az.runs(fmt.Sprintf(`echo '{"accessToken":%q,"expires_on":%d}'`, token, expires.Unix()))
}

func (az fakeAz) calls() int {
	calls, _ := os.ReadFile(filepath.Join(az.dir, "calls"))
	return strings.Count(string(calls), "--resource 499b84ac-1321-427f-aa17-267ca6975798\n")
}

func TestAzdoVariables(t *testing.T) {
	az := newFakeAz(t)
	az.gives("from-az", time.Now().Add(time.Hour))
	for _, c := range []struct {
		env           env
		token, source string
		scheme        live.Scheme
		warnings      int
	}{
		{env{"AZDO_TOKEN": "pat", "SYSTEM_ACCESSTOKEN": "job"}, "pat", "AZDO_TOKEN (PAT)", live.SchemeBasic, 0},
		{env{"AZDO_TOKEN": "\ufeff \"pat\"\r\n"}, "pat", "AZDO_TOKEN (PAT)", live.SchemeBasic, 0},
		{env{"AZDO_TOKEN": "'Bearer a.b.c'"}, "a.b.c", "AZDO_TOKEN (Bearer)", live.SchemeBearer, 0},
		{env{"AZDO_TOKEN": "a.b.c", "AZDO_TOKEN_TYPE": "PAT"}, "a.b.c", "AZDO_TOKEN (PAT)", live.SchemeBasic, 0},
		{env{"AZDO_TOKEN": "pat", "AZDO_TOKEN_TYPE": "Bearer"}, "pat", "AZDO_TOKEN (Bearer)", live.SchemeBearer, 0},
		{env{"AZDO_TOKEN": "a.b.c.d", "AZDO_TOKEN_TYPE": "oauth"}, "a.b.c.d", "AZDO_TOKEN (PAT)", live.SchemeBasic, 1},
		{env{"AZDO_TOKEN": " ", "SYSTEM_ACCESSTOKEN": "job"}, "job", "SYSTEM_ACCESSTOKEN (Bearer)", live.SchemeBearer, 0},
		{env{"AZDO_TOKEN": "${env:TOKEN}", "SYSTEM_ACCESSTOKEN": "job"}, "job", "SYSTEM_ACCESSTOKEN (Bearer)", live.SchemeBearer, 1},
		{env{"AZDO_TOKEN": jwt(`{"exp":5}`)}, jwt(`{"exp":5}`), "AZDO_TOKEN (Bearer)", live.SchemeBearer, 1},
	} {
		chain := NewCredentials(c.env.get, "")
		got, status := credentialOf(t, chain), chain.Status(t.Context())
		if got.Token != c.token || got.Scheme != c.scheme || got.Ambient || !status.Authenticated ||
			status.Path != "environment variable" || status.Source != c.source || len(status.Warnings) != c.warnings {
			t.Errorf("%v: got %#v, %+v", c.env, got, status)
		}
	}
	if az.calls() != 0 {
		t.Error("az ran although a variable had a token")
	}
}

func TestSubjectsSurviveRotationAndTellPeopleApart(t *testing.T) {
	subject := func(token string) string {
		return credentialOf(t, NewCredentials(env{"AZDO_TOKEN": token}.get, "")).Subject
	}
	if subject(jwt(`{"iss":"i","sub":"s","exp":1}`)) != subject(jwt(`{"iss":"i","sub":"s","exp":2}`)) {
		t.Error("a renewed token has another subject")
	}
	seen := map[string]bool{"": true}
	for _, token := range []string{
		jwt(`{"iss":"i","sub":"s"}`), jwt(`{"iss":"i","sub":"t"}`), jwt(`{"iss":"j","sub":"s"}`),
		jwt(`{"iss":"i","exp":1}`), jwt(`{"iss":"i","exp":2}`), "x.y.z", "pat-one", "pat-two",
	} {
		if seen[subject(token)] || strings.Contains(subject(token), token) {
			t.Errorf("%s has the subject %q", token, subject(token))
		}
		seen[subject(token)] = true
	}
}

func TestAnonymousSaysWhatWasTried(t *testing.T) {
	az := newFakeAz(t)
	for _, c := range []struct{ script, want string }{
		{"", "az is not on PATH"},
		{"echo 'ERROR: Please run az login' >&2; exit 1", "Please run az login"},
		{"echo junk", "az gave no token"},
		{`echo '{"expires_on":1}'`, "empty token"},
	} {
		if c.script != "" {
			az.runs(c.script)
		}
		chain := NewCredentials(env{"SYSTEM_ACCESSTOKEN": "$(System.AccessToken)"}.get, "")
		got, status := credentialOf(t, chain), chain.Status(t.Context())
		for _, phrase := range []string{c.want, "AZDO_TOKEN is not set", "unexpanded", "Test (read)"} {
			if !strings.Contains(got.Advice, phrase) {
				t.Errorf("%q lacks %q", got.Advice, phrase)
			}
		}
		if got.Token != "" || status.Authenticated || status.Path != "anonymous" || len(status.Warnings) != 1 {
			t.Errorf("got %+v", status)
		}
	}
}

func TestTheCLIIsAskedLazilyAndOnceForAll(t *testing.T) {
	az, expires := newFakeAz(t), time.Now().Add(time.Hour).Truncate(time.Second)
	az.gives("from-az", expires)
	chain := NewCredentials(env{}.get, "")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := chain.Credential(cancelled); !errors.Is(err, context.Canceled) || az.calls() != 0 {
		t.Fatal(err, az.calls())
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if got := credentialOf(t, chain); got.Token != "from-az" || !got.Ambient || got.Scheme != live.SchemeBearer {
				t.Errorf("got %#v", got)
			}
		})
	}
	callers.Wait()
	if status := chain.Status(t.Context()); az.calls() != 1 || status.Path != "AzureCliCredential" || !status.ExpiresAt.Equal(expires) {
		t.Error(az.calls(), status)
	}
}

func TestTheCLITokenIsRenewedBeforeItExpires(t *testing.T) {
	az, start := newFakeAz(t), time.Now()
	chain := NewCredentials(env{}.get, "")
	for _, step := range []struct {
		minute  int
		offered string
		expires int
		want    string
	}{
		{0, "", 0, ""},
		{0, "a", 20, ""},
		{1, "a", 20, "a"},
		{14, "b", 200, "a"},
		{16, "b", 200, "b"},
		{60, "c", 200, "b"},
		{62, "", 0, "b"},
		{64, "c", 200, "c"},
		{201, "", 0, ""},
	} {
		if az.runs("exit 1"); step.offered != "" {
			az.gives(step.offered, start.Add(time.Duration(step.expires)*time.Minute))
		}
		chain.Now = func() time.Time { return start.Add(time.Duration(step.minute) * time.Minute) }
		if got := credentialOf(t, chain).Token; got != step.want {
			t.Errorf("%+v: got %q", step, got)
		}
	}
}

func TestASignInIsOnlyForTheHostedService(t *testing.T) {
	newFakeAz(t).gives("from-az", time.Now().Add(time.Hour))
	for base, want := range map[string]bool{"https://dev.azure.com/": true, "http://127.0.0.1:1": false, "https://tfs.test": false, "%": false} {
		if got := NewCredentials(env{}.get, base).Status(t.Context()); got.Authenticated != want {
			t.Errorf("%s: got %+v", base, got)
		}
	}
}

func TestWhatTheCLIMayAnswer(t *testing.T) {
	az := newFakeAz(t)
	local := time.Date(2030, 1, 2, 3, 4, 5, 6000, time.Local)
	for script, want := range map[string]string{
		`echo '{"accessToken":"a","expiresOn":"2030-01-02 03:04:05.000006"}'`: "a " + local.UTC().String(),
		`echo "{\"accessToken\":\"${PWD##*/}\",\"expires_on\":1}"`:            filepath.Base(az.dir) + " 1970",
		`/bin/sleep 2 & echo '{"accessToken":"b","expires_on":1}'`:            "b 1970",
		`echo '{"accessToken":"","expires_on":1}'`:                            "az gave an empty token",
		`echo '{"accessToken":"secret"}'`:                                     "az gave no token",
		`echo 'secret'`:                                                       "az gave no token",
		`echo secret; echo 'Please run az login' >&2; exit 1`:                 "Please run az login",
	} {
		az.runs(script)
		token, err := askAz(t.Context())
		if got := fmt.Sprintln(token.token, token.expires, err); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %s", script, got)
		}
	}
}
