package simci

import (
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

func withLog(t *testing.T) (c client, address string) {
	c = start(t, Options{}, &Build{ID: DefaultBuildID, Logs: map[int64]Content{1: Text("0123456789")}})
	return c, c.build("/logs/1")
}

func TestFaultsSkipAndRunOut(t *testing.T) {
	c, log := withLog(t)
	c.Inject(Fault{Host: Helix})
	c.Inject(Fault{Match: "/logs/1?", Skip: 1, Times: 2, Status: 429, RetryAfter: 1500 * time.Millisecond})
	c.get(log)
	c.get(log + "0")
	blocked := c.expect(429, log)
	contains(t, blocked.body, "TF400733")
	equal(t, "Retry-After", blocked.header.Get("Retry-After"), "2")
	c.expect(429, log)
	c.get(log)
	c.expect(500, c.jobs())
	c.ClearFaults()
	c.get(c.jobs())
}

func TestFaultKinds(t *testing.T) {
	c, log := withLog(t)
	once := func(f Fault) (answer, error) {
		f.Times = 1
		c.Inject(f)
		return c.try(log)
	}
	if got, err := once(Fault{Kind: FaultReset}); err == nil || got.status != 0 {
		t.Errorf("a reset gave %v, %v", got, err)
	}
	if got, err := once(Fault{Kind: FaultCutBody}); err == nil || got.body != "01234" {
		t.Errorf("a cut gave %q, %v", got.body, err)
	}
	got, _ := once(Fault{Kind: FaultSignIn})
	equal(t, "sign-in status", got.status, 203)
	got, _ = once(Fault{Kind: FaultStallHeaders, Stall: time.Millisecond})
	equal(t, "body after a stall", got.body, "0123456789")
}

func TestStalledBody(t *testing.T) {
	for name, release := range map[string]func(*Server){"cleared": (*Server).ClearFaults, "closed": (*Server).Close} {
		c, log := withLog(t)
		c.Inject(Fault{Kind: FaultStallBody})
		response, err := plainHTTP.Get(log)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadFull(response.Body, make([]byte, 5)); err != nil {
			t.Fatal(err)
		}
		release(c.Server)
		rest, err := io.ReadAll(response.Body)
		response.Body.Close()
		if whole := err == nil && string(rest) == "56789"; whole != (name == "cleared") {
			t.Errorf("%s: the rest is %q, %v", name, rest, err)
		}
	}
}

func TestLoopingToken(t *testing.T) {
	c := listed(t, Options{PageSize: 2})
	c.Inject(Fault{Kind: FaultLoopToken})
	first := c.get(c.api("build/builds"))
	token := first.header.Get(continuationHeader)
	second := c.get(c.api("build/builds?continuationToken=%s", url.QueryEscape(token)))
	equal(t, "second page", []string{second.body, second.header.Get(continuationHeader)}, []string{first.body, token})
}

func TestRequestsAreRecordedAndHooked(t *testing.T) {
	c, log := withLog(t)
	c.get(log)
	c.ResetRequests()
	c.SetLatency(time.Millisecond)
	c.OnRequest(func(Request) { c.AppendLog(DefaultBuildID, 1, Text("!")) })
	equal(t, "log", c.get(log+"?name=%20", "Authorization", "Bearer any").body, "0123456789!")
	want := Request{Azdo, strings.TrimPrefix(log, c.AzdoURL), "name=%20", true}
	if got := c.Requests(); !slices.Equal(got, []Request{want}) {
		t.Errorf("requests = %+v, want %+v", got, want)
	}
}
