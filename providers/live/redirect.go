package live

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

func isRedirect(status int) bool {
	return slices.Contains([]int{
		http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
	}, status)
}

func (c *Client) firstTarget(call Call) (*url.URL, error) {
	target, err := url.Parse(call.URL)
	if err != nil {
		return nil, call.Ref.Errorf(providers.InvalidResponse, "the link to %s is not a URL", c.Subject(call.Ref))
	}
	from := c.Base
	if call.Given {
		from = target
	}
	if why := c.Forbids(from, target); why != "" {
		return nil, call.Ref.Errorf(providers.InvalidResponse, "hlx will not fetch %s: %s", Shown(target), why)
	}
	return target, nil
}

func (h *Hop) redirectTarget(call Call, location string) (*url.URL, error) {
	target, err := h.target.Parse(location)
	switch {
	case call.RedirectDenies || err == nil && isSignIn(target):
		return nil, h.Denied("redirected to a sign-in page")
	case err != nil || location == "":
		return nil, h.Errorf(providers.TransportError, "redirected without a usable Location")
	}
	if why := h.client.Forbids(h.target, target); why != "" {
		return nil, h.Errorf(providers.InvalidResponse, "redirected to %s, where hlx will not go: %s", Shown(target), why)
	}
	return target, nil
}

// Forbids says why a link from one address to another must not be followed, or returns "".
func (c *Client) Forbids(from, to *url.URL) string {
	ip, _ := netip.ParseAddr(to.Hostname())
	switch {
	case to.Hostname() == "" || to.Scheme != "https" && to.Scheme != "http":
		return "it is not an http or https URL"
	case IsLoopback(c.Base) && !IsLoopback(to):
		// A simulator serves recordings, whose links lead to the real hosts.
		return c.URLVariable + " is on loopback, so requests stay on this machine"
	case IsLoopback(c.Base):
		return ""
	case ip.IsLinkLocalUnicast() || ip.IsUnspecified() || IsLoopback(to) && !IsLoopback(from):
		return "it is a local address"
	case to.Scheme == "http" && from.Scheme == "https":
		return "it is not https"
	}
	return ""
}

func isSignIn(target *url.URL) bool {
	host, path := "."+strings.ToLower(target.Hostname()), strings.ToLower(strings.TrimRight(target.Path, "/"))
	signInHosts := []string{".login.microsoftonline.com", ".login.live.com", ".vssps.visualstudio.com", ".vssps.dev.azure.com"}
	return slices.ContainsFunc(signInHosts, func(suffix string) bool { return strings.HasSuffix(host, suffix) }) ||
		strings.HasSuffix(path, "/_signin") ||
		slices.Contains([]string{"/login", "/signin", "/account/login", "/account/signin"}, path)
}

// OriginOf returns an address's scheme, host and port in one spelling.
func OriginOf(address *url.URL) string {
	port := "443"
	if address.Scheme == "http" {
		port = "80"
	}
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), port))
}

// Shown returns an address without the parts that can hold a secret.
func Shown(address *url.URL) string {
	return Clean((&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String())
}
