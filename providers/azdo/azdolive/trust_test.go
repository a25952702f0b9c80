package azdolive

import (
	"net/url"
	"testing"

	"github.com/hlx/hlx/providers"
)

// This test puts addresses to the rule alone, and makes no request.

func parsedURL(t *testing.T, text string) *url.URL {
	t.Helper()
	address, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func TestOnlyListedHostsMayHaveTheAzdoToken(t *testing.T) {
	ref := providers.Ref{Resource: providers.Resource{Org: "acme"}}
	for _, base := range []string{"https://dev.azure.com", "https://tfs.test:8443/tfs"} {
		for hop, want := range map[string]bool{
			base + "/acme/web/_apis":                        true,
			"https://DEV.azure.com:443/Acme/_apis":          true,
			"https://vstmr.dev.azure.com/acme/web":          true,
			"https://acme.visualstudio.com/web":             true,
			"https://acme.vstmr.visualstudio.com/web":       true,
			"https://artprod1.artifacts.visualstudio.com/x": true,
			"https://dev.azure.com/acme2/web":               false,
			"https://dev.azure.com/acme/%2e%2e/other":       false,
			"https://dev.azure.com:444/acme/web":            false,
			"http://dev.azure.com/acme/web":                 false,
			"http://a.artifacts.visualstudio.com:443/x":     false,
			"https://other.visualstudio.com/acme":           false,
			"https://x.vsblob.dev.azure.com/acme/":          false,
			"https://x.blob.core.windows.net/acme/":         false,
			"https://a.artifacts.visualstudio.com.test/":    false,
			"https://tfs.test/tfs/acme":                     false,
			"https://sub.tfs.test:8443/tfs/acme":            false,
		} {
			if got := trusts(parsedURL(t, base), ref, parsedURL(t, hop)); got != want {
				t.Errorf("from %s, %s is trusted: %v", base, hop, got)
			}
		}
	}
}
