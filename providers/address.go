package providers

import (
	"net/netip"
	"net/url"
	"strings"
)

// StandsInForHosted reports whether a base URL is a bare loopback address, as a simulator's is. Its port means nothing
// later, so links name the hosted service. A base with a path, such as /api/v3 or /tfs, is a server in its own right.
func StandsInForHosted(baseURL string) bool {
	parsed, err := url.Parse(baseURL)
	return err == nil && IsLoopbackURL(baseURL) && strings.Trim(parsed.Path, "/") == ""
}

// IsLoopbackURL reports whether a URL's host is this machine, as a simulator's is.
func IsLoopbackURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(parsed.Hostname())
	return err == nil && ip.IsLoopback() || strings.EqualFold(parsed.Hostname(), "localhost")
}

// Unpasted removes what comes along when an id or a link is pasted.
func Unpasted(text string) string { return strings.Trim(text, " \t\r\n\u00a0\ufeff<>\"'`") }

// PastedURL reads an http or https link, which may lack its scheme. It returns nil for anything else.
func PastedURL(text string) *url.URL {
	text = Unpasted(text)
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil
	}
	return address
}
