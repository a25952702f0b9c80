package server

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/server/tokens"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// Nothing is bound here, so the addresses beyond loopback are only judged.
func TestBeyondLoopbackNeedsAuthentication(t *testing.T) {
	for _, c := range []struct {
		name, ip, key string
		tokenAge      time.Duration
		options       Options
		refused       bool
	}{
		{name: "loopback", ip: "127.0.0.1"},
		{name: "loopback of IPv6", ip: "::1"},
		{name: "no host", refused: true},
		{name: "every address", ip: "0.0.0.0", refused: true},
		{name: "one address", ip: "192.0.2.1", refused: true},
		{name: "behind a proxy", ip: "127.0.0.1", options: Options{PublicURL: "https://hlx.example.com"}, refused: true},
		{name: "a public dashboard", options: Options{PublicDashboard: true}, refused: true},
		{name: "the key", key: "a key"},
		{name: "a blank key", key: " ", refused: true},
		{name: "the key and anonymous callers", key: "a key", options: Options{AllowAnonymous: true}, refused: true},
		{name: "a token", tokenAge: time.Minute},
		{name: "an expired token", tokenAge: 2 * time.Hour, refused: true},
	} {
		c.options.Getenv = func(string) string { return c.key }
		s := &Server{Options: c.options, tokens: tokens.In(t.TempDir())}
		if c.tokenAge > 0 {
			if _, _, err := s.tokens.Create(tokens.Token{Person: "first"}, time.Hour, time.Now().Add(-c.tokenAge)); err != nil {
				t.Fatal(err)
			}
		}
		err := s.configure(t.Context(), &net.TCPAddr{IP: net.ParseIP(c.ip)})
		if (err != nil) != c.refused || err == nil && s.isProtected() != s.site.exposed {
			t.Errorf("%s: %v, protected %t", c.name, err, s.isProtected())
		}
	}
}

func TestTheLimiterRefillsAndForgets(t *testing.T) {
	l, now := newLimiter(2), time.Unix(1e9, 0)
	for i, want := range []time.Duration{0, 0, 30 * time.Second, 30 * time.Second} {
		if got := l.take("first", now); got != want {
			t.Errorf("request %d waits %s, want %s", i, got, want)
		}
	}
	if l.take("second", now) != 0 || l.take("first", now.Add(31*time.Second)) != 0 {
		t.Error("another account, or a later request, had to wait")
	}
	for i := range 2 * maxAccounts {
		l.take(fmt.Sprint(i), now)
	}
	if kept := l.buckets.Len(); kept != maxAccounts {
		t.Errorf("%d accounts are kept", kept)
	}
}

func TestOneCallerCannotTakeEveryTurn(t *testing.T) {
	all := newTurns(8)
	var ends []func()
	for range 4 {
		end, _ := all.take(t.Context(), "first")
		ends = append(ends, end)
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, ok := all.take(gone, "first"); ok {
		t.Error("a caller had a turn too many")
	}
	end, _ := all.take(t.Context(), "second")
	for _, end := range append(ends, end, end) {
		end()
	}
	if len(all.queues)+len(all.all) != 0 {
		t.Errorf("left behind: %v and %d turns", all.queues, len(all.all))
	}
}

type countedCloser int

func (c *countedCloser) Close() error {
	*c++
	return nil
}

func TestADroppedPartitionStaysOpenForItsRequests(t *testing.T) {
	opened, err := openLive(Options{
		Settings: settings.Settings{CacheDir: t.TempDir(), CacheMaxBytes: 1 << 20}, Getenv: func(string) string { return "" }, Log: t.Logf,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.close()
	lease := func(i int) *shared {
		held, err := opened.lease(ownTokens{"azdo": fmt.Sprint("token-", i)})
		if err != nil {
			t.Fatal(err)
		}
		return held
	}
	first, closed := lease(0), new(countedCloser)
	first.closer = closed
	for i := range 2 * maxPartitions {
		lease(i + 1).release()
	}
	if kept := opened.(*liveEvidence).connected.Len(); kept != maxPartitions || *closed != 0 {
		t.Errorf("%d partitions are kept, and the one in use was closed %d times", kept, *closed)
	}
	if first.release(); *closed != 1 {
		t.Errorf("closed %d times", *closed)
	}
}

func TestMinimumVersion(t *testing.T) {
	minimum, _ := parseMinimum("v1.10")
	for agent, refused := range map[string]bool{
		"hlx/1.10.0": false, "hlx/2.0.0-rc.1 (linux)": false, "hlx/1.10.1+dirty": false, "curl/0.1": false, "": false,
		"hlx/1.9.9": true, "hlx/1.10.0-rc.1": true, "hlx/0.0.0-dev": true, "hlx/unknown": true,
	} {
		if (minimum.check(agent) != nil) != refused || release("").check(agent) != nil {
			t.Errorf("%q: want refused %t, and never without a minimum", agent, refused)
		}
	}
}

func TestPathsAreHiddenAndOtherTextIsNot(t *testing.T) {
	data := filepath.Join(string(os.PathSeparator), "data")
	private := newPrivatePaths(settings.Settings{DataDir: data}, "")
	data, _ = filepath.Abs(data)
	file := filepath.Join(data, "history", "index.db")
	for text, want := range map[string]string{
		"open " + file + ": denied":        "open [server path]: denied",
		"rename " + file + " " + file:      "rename [server path] [server path]",
		fmt.Sprintf("%q is full", data):    `"[server path]" is full`,
		"https://example.com/data/x fails": "https://example.com/data/x fails",
		"no member " + data + "base":       "no member " + data + "base",
	} {
		if got := private.hide(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	failure := &providers.Error{Kind: providers.Timeout, Message: file + " is locked"}
	if hidden := private.hideIn(failure); !providers.IsKind(hidden, providers.Timeout) || strings.Contains(hidden.Error(), data) {
		t.Errorf("got %v", hidden)
	}
	gaps := withoutPaths([]manifest.Gap{{Message: `write C:\a\b: full; see https://example.com/x and /mnt/y`}})
	if want := "write [server path]: full; see https://example.com/x and [server path]"; gaps[0].Message != want {
		t.Errorf("got %q", gaps[0].Message)
	}
}
