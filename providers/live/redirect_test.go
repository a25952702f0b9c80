package live

import (
	"net/url"
	"testing"
)

// These tests put addresses to the rules alone, and make no request.

func parsedURL(t *testing.T, text string) *url.URL {
	t.Helper()
	address, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func TestARemoteServerCannotLeadToPlainOrLocalAddresses(t *testing.T) {
	c := &Client{Base: parsedURL(t, "https://api.test")}
	for _, link := range []struct {
		from, to string
		allowed  bool
	}{
		{"https://api.test", "https://blob.test", true},
		{"http://given.test", "http://blob.test", true},
		{"http://127.0.0.1:1", "http://127.0.0.1:1/next", true},
		{"https://api.test", "http://blob.test", false},
		{"https://api.test", "https://localhost", false},
		{"http://given.test", "http://127.0.0.1", false},
		{"https://api.test", "https://[fe80::1]", false},
		{"https://api.test", "file:///log", false},
	} {
		if why := c.Forbids(parsedURL(t, link.from), parsedURL(t, link.to)); (why == "") != link.allowed {
			t.Errorf("%v: got %q", link, why)
		}
	}
}
