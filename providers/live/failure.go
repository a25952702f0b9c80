package live

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

const maxQuotedRunes = 400

// errorf describes a failure as "<resource>: <server> <what it did>".
func (h *hop) errorf(kind providers.Kind, format string, args ...any) *providers.Error {
	server := h.client.name
	if originOf(h.target) != originOf(h.client.base) {
		server = clean(h.target.Host)
	}
	failure := h.ref.Errorf(kind, "%s: %s %s", clean(h.client.subject(h.ref)), server, fmt.Sprintf(format, args...))
	failure.HTTPStatus = h.status
	return failure
}

// denied says who was refused and how to get access.
func (h *hop) denied(what string) *providers.Error {
	switch {
	case !h.trusted:
		return h.errorf(providers.AccessDenied, "%s. The link is private or has expired.", what)
	case h.credential.Token == "":
		return h.errorf(providers.AccessDenied, "%s. %s %s", what, h.client.anonymousHint(h.ref), h.credential.Advice)
	}
	return h.errorf(providers.AccessDenied, "%s. It did not accept %s. %s", what, h.credential, h.credential.Advice)
}

func (h *hop) statusError(header http.Header, aside []byte) *providers.Error {
	what := strings.TrimSpace(fmt.Sprintf("answered %d %s", h.status, http.StatusText(h.status)))
	if message := h.clean(explanation(header, aside)); message != "" {
		what += " (" + message + ")"
	}
	if h.client.reinterpret != nil {
		if failure := h.client.reinterpret(h, header, what); failure != nil {
			return failure
		}
	}
	var failure *providers.Error
	switch h.status {
	case http.StatusNonAuthoritativeInfo:
		failure = h.denied("answered 203 with a sign-in page")
	case http.StatusUnauthorized, http.StatusForbidden:
		failure = h.denied(what)
	case http.StatusNotFound, http.StatusNoContent:
		failure = h.errorf(providers.NotFound, "%s. It does not exist or has expired.", what)
		if h.status == http.StatusNotFound && h.trusted && h.credential.Token == "" {
			failure.Message += " " + h.client.anonymousHint(h.ref)
		}
	case http.StatusTooManyRequests:
		failure = h.errorf(providers.RateLimited, "%s; wait, then try again", what)
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		failure = h.errorf(providers.Timeout, "%s; try again", what)
	default:
		failure = h.errorf(providers.TransportError, "%s", what)
	}
	failure.RetryAfterSeconds = retryAfter(header).Seconds()
	return failure
}

// explanation finds the provider's own words in an error's body. Of blob storage's XML it takes only the code,
// because the rest can repeat a signature.
func explanation(header http.Header, aside []byte) string {
	aside = bytes.TrimPrefix(aside, byteOrderMark)
	var api struct{ Message string }
	var blob struct{ Code string }
	switch {
	case json.Unmarshal(aside, &api) == nil:
		return api.Message
	case xml.Unmarshal(aside, &blob) == nil:
		return blob.Code
	case mediaType(header) == "text/plain" && !isHTML(header, aside):
		return string(aside)
	}
	return ""
}

// clean also removes the token, which a server may echo.
func (h *hop) clean(text string) string {
	for _, secret := range h.credential.secrets() {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return clean(text)
}

var queryText = regexp.MustCompile(`\?[^\s"'<>]*=[^\s"'<>]*`)

// clean makes untrusted text one short printable line without URL queries.
func clean(text string) string {
	text = strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return ' '
		}
		return c
	}, queryText.ReplaceAllString(text, ""))
	return logtext.Shorten(strings.Join(strings.Fields(text), " "), maxQuotedRunes, "…")
}
