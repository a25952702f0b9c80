package cache

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hlx/hlx/providers"
)

func TestFreshness(t *testing.T) {
	const s, h, week = time.Second, time.Hour, 7 * 24 * time.Hour
	const item, attachments = jobKey + "/workitems/w", "azdo/acme/web/testruns/1/results/2/subresults/0/attachments"
	for key, lasts := range map[providers.Key][2]time.Duration{
		buildKey: {15 * s, 2 * time.Minute}, timelineKey: {0, 4 * h}, buildKey + "/timelines/old": {15 * s, 4 * h},
		buildKey + "/logs": {15 * s, 4 * h}, logKey(1): {15 * s, 4 * h}, buildKey + "/artifacts": {15 * s, 4 * h},
		buildKey + "/changes/pages/0": {4 * h, 4 * h}, pageKey(0): {15 * s, h}, buildKey + "/testruns/1/results/2": {15 * s, h},
		attachments: {h, h}, archiveKey: {h, week}, jobKey: {15 * s, 4 * h}, jobKey + "/workitems": {15 * s, 4 * h},
		item: {15 * s, 4 * h}, item + "/files": {30 * s, 4 * h}, item + "/console": {0, week}, item + "/files/f": {4 * h, week},
	} {
		for i, epoch := range []string{"", "ended"} {
			t.Run(string(key)+" "+epoch, func(t *testing.T) {
				w := newWorld(t)
				w.epoch = epoch
				w.read(w.open(Options{}), key)
				other := w.open(Options{})
				if lasts[i] > 0 {
					w.pass(lasts[i] - s)
					if w.read(other, key); w.asked(key) != 1 {
						t.Errorf("it was fetched again within %s", lasts[i])
					}
					w.pass(s)
				}
				if w.read(other, key); w.asked(key) != 2 {
					t.Errorf("it was served after %s", lasts[i])
				}
			})
		}
	}
}

func TestACopyFromTheFutureIsNotFresh(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.expect(c, logKey(1), 1)
	w.pass(-time.Minute)
	w.expect(c, logKey(1), 2)
}

func TestARunningLogIsAppendedToAndReadWholeAtTheEnd(t *testing.T) {
	w := newWorld(t)
	c, key := w.open(Options{}), logKey(1)
	w.texts[buildKey+"/logs"] = ""
	w.epoch, w.texts[buildKey], w.texts[key] = "", "", strings.Repeat("an early line\n", 100_000)
	w.expect(c, key, 1)
	w.sent, w.texts[key] = 0, w.texts[key]+"a late line\n"
	w.pass(time.Minute)
	if w.expect(c, key, 2); w.sent != len("a late line\n") {
		t.Errorf("%d bytes were sent", w.sent)
	}
	w.epoch, w.texts[key] = "ended", "rewritten\n"
	w.pass(time.Minute)
	w.expect(c, key, 3)
	w.pass(time.Hour)
	w.expect(c, key, 3)
}

func TestAPrivateKeyStaysMaskedAcrossAnAppend(t *testing.T) {
	w := newWorld(t)
	c, key, secret := w.open(Options{}), logKey(1), strings.Repeat("MIIEvQIBADANBgkq", 4)+"\n"
	w.epoch, w.texts[key] = "", "-----BEGIN PRIVATE KEY-----\n"+secret
	w.read(c, key)
	w.texts[key] += secret + "-----END PRIVATE KEY-----\n"
	w.pass(time.Minute)
	if got := w.read(c, key); strings.Contains(got, "MIIE") || strings.Count(got, "\n") != 4 {
		t.Errorf("got %q", got)
	}
}

func TestOnceABuildIsSeenToEndNothingOfItsRunIsServed(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.epoch = ""
	w.read(c, buildKey)
	w.pass(10 * time.Second)
	w.expect(c, logKey(1), 1)
	w.epoch, w.texts[logKey(1)] = "ended", "the error\n"
	w.pass(6 * time.Second)
	w.expect(c, buildKey, 2)
	w.expect(c, logKey(1), 2)
}

func TestARetryOutdatesWhatAFinishedBuildOwns(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.expect(c, timelineKey, 1)
	w.pass(time.Hour)
	w.expect(c, timelineKey, 1)
	for i, epoch := range []string{"", "second", "third"} {
		w.epoch, w.texts[timelineKey] = epoch, "attempt "+epoch
		w.pass(2 * time.Minute)
		w.expect(c, timelineKey, 2+i)
	}
}

func TestAFinalCopyOutlivesAnOutageButNotARefusal(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.expect(c, logKey(1), 1)
	w.pass(time.Hour)
	w.failures[buildKey] = providers.TransportError
	w.expect(c, logKey(1), 1)
	w.failures[buildKey] = providers.AccessDenied
	w.expect(c, logKey(1), 2)
}

func TestPagesOfTwoReadingsAreNeverSpliced(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	list := func() string { return w.read(c, pageKey(0)) + w.read(c, pageKey(1)) + w.read(c, pageKey(2)) }
	w.read(c, pageKey(0))
	w.pass(50 * time.Minute)
	if got := list(); got != strings.Repeat("reading 1", 3) {
		t.Error(got)
	}
	// Only the first page has expired.
	w.pass(20 * time.Minute)
	if got := list() + list(); got != strings.Repeat("reading 2", 6) || w.asked(pageKey(2)) != 2 {
		t.Error(got, w.requests)
	}
	w.pages = 1
	w.pass(time.Hour)
	w.read(c, pageKey(0))
	if _, err := c.Open(t.Context(), pageKey(1)); !providers.IsKind(err, providers.TransportError) {
		t.Errorf("a page past the end gave %v", err)
	}
}

func TestALaterPageLeadsBackToTheFirstWithinBounds(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	for _, page := range []int{-1, 1 << 30} {
		if _, err := c.Open(t.Context(), pageKey(page)); err == nil {
			t.Errorf("page %d opens", page)
		}
	}
	w.read(c, pageKey(2))
	w.same(w.requests, buildKey, pageKey(0), pageKey(1), pageKey(2))
}

func TestFailuresAreNeverServedLive(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	for i, kind := range providers.Kinds()[:6] {
		w.failures[logKey(i)] = kind
		for range 2 {
			if _, err := c.Open(t.Context(), logKey(i)); !providers.IsKind(err, kind) {
				t.Errorf("got %v, want %s", err, kind)
			}
		}
	}
	// Those that would recur are kept for an export.
	w.same(w.listed(c, buildKey+"/logs"), logKey(0), logKey(1), logKey(5))
	clear(w.failures)
	for i := range 6 {
		w.expect(c, logKey(i), 3)
	}
}

func TestPartitions(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.expect(c, buildKey, 1)
	w.identity.Subject, w.identity.Secrets = "someone", []string{"first-token"}
	w.expect(c, buildKey, 2)
	w.identity.Secrets = []string{"renewed-token"}
	w.expect(c, buildKey, 2)
	w.identity.Subject = "someone else"
	w.expect(c, buildKey, 3)
	w.identity.BaseURL = "http://127.0.0.1:1"
	w.expect(c, buildKey, 4)
	w.expect(w.open(Options{KeepSecretShapes: true}), buildKey, 5)
	w.identity = providers.Identity{BaseURL: "https://ci.example"}
	w.expect(c, buildKey, 5)
	if status, err := c.Status(); err != nil || len(status.Partitions) != 5 || status.Entries != 5 {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestNoCredentialIsStored(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{Secrets: []string{"other-secret"}})
	w.identity.Subject, w.identity.Secrets = "secret-subject", []string{"own-secret"}
	w.texts[logKey(1)], w.failures[logKey(2)] = "own-secret other-secret", providers.AccessDenied
	_, err := c.Open(t.Context(), logKey(2))
	if got := w.read(c, logKey(1)); got != "*** ***" || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %q and %v", got, err)
	}
	w.check(c.flush())
	index, err := os.ReadFile(w.files("partitions/*/index.db")[0])
	if w.check(err); strings.Contains(string(index), "secret") {
		t.Error("the index holds a secret")
	}
}

func TestACacheThatIsOffServesOnlyAnArchiveInUseTwice(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{Off: true})
	for i := range 2 {
		w.expect(c, logKey(1), 1+i)
		w.expect(c, archiveKey, 1)
	}
	w.pass(downloadGrace)
	w.expect(c, archiveKey, 2)
	w.check(c.Close())
	if _, err := os.Stat(c.Root()); err == nil || len(w.files("*")) > 0 {
		t.Error("it left files")
	}
}

func TestConcurrentCallsMakeOneRequest(t *testing.T) {
	errBudget := errors.New("the leader's budget is spent")
	for name, c := range map[string]struct {
		leader, followers error
		cancel            bool
		requests          int
	}{
		"success":          {requests: 1},
		"provider failure": {leader: &providers.Error{Kind: providers.RateLimited}, followers: &providers.Error{}, requests: 1},
		"cancelled leader": {cancel: true, requests: 2},
		"leader's budget":  {leader: errBudget, requests: 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			// A running build's timeline is never fresh, so only sharing can save a request.
			w.epoch = ""
			synctest.Test(t, func(t *testing.T) {
				cache, answers := w.open(Options{}), make(chan error)
				// A session's timer belongs to the bubble.
				defer func() { w.check(cache.flush()) }()
				w.read(cache, buildKey)
				w.during = func(ctx context.Context, _ providers.Key) error {
					select {
					case err := <-answers:
						return err
					case <-ctx.Done():
						return &providers.Error{Kind: providers.Timeout}
					}
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var calls sync.WaitGroup
				calls.Go(func() { _, _ = readAll(ctx, cache, timelineKey) })
				synctest.Wait()
				for range 8 {
					calls.Go(func() {
						if got, err := readAll(t.Context(), cache, timelineKey); (err != nil) != (c.followers != nil) || err == nil && got != w.text(timelineKey) {
							t.Errorf("a follower got %q, %v", got, err)
						}
					})
				}
				synctest.Wait()
				if c.cancel {
					cancel()
				} else {
					answers <- c.leader
				}
				synctest.Wait()
				close(answers)
				if calls.Wait(); w.asked(timelineKey) != c.requests {
					t.Errorf("%d requests", w.asked(timelineKey))
				}
			})
		})
	}
}
