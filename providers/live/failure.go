package live

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

const maxQuotedRunes = 400

// Errorf describes a failure as "<resource>: <server> <what it did>".
func (h *Hop) Errorf(kind providers.Kind, format string, args ...any) *providers.Error {
	server := h.client.Title
	if OriginOf(h.target) != OriginOf(h.client.Base) {
		server = Clean(h.target.Host)
	}
	failure := h.Ref.Errorf(kind, "%s: %s %s", Clean(h.client.Subject(h.Ref)), server, fmt.Sprintf(format, args...))
	failure.HTTPStatus = h.Status
	return failure
}

// Denied says who was refused and how to get access.
func (h *Hop) Denied(what string) *providers.Error {
	switch {
	case !h.Trusted:
		return h.Errorf(providers.AccessDenied, "%s. The link is private or has expired.", what)
	case h.Credential.Token == "":
		return h.Errorf(providers.AccessDenied, "%s. %s %s", what, h.client.AnonymousHint(h.Ref), h.Credential.Advice)
	}
	return h.Errorf(providers.AccessDenied, "%s. It did not accept %s. %s", what, h.Credential, h.Credential.Advice)
}

func (h *Hop) statusError(header http.Header, aside []byte) *providers.Error {
	what := strings.TrimSpace(fmt.Sprintf("answered %d %s", h.Status, http.StatusText(h.Status)))
	if message := h.Clean(explanation(header, aside)); message != "" {
		what += " (" + message + ")"
	}
	if h.client.Reinterpret != nil {
		if failure := h.client.Reinterpret(h, header, what); failure != nil {
			return failure
		}
	}
	var failure *providers.Error
	switch h.Status {
	case http.StatusNonAuthoritativeInfo:
		failure = h.Denied("answered 203 with a sign-in page")
	case http.StatusUnauthorized, http.StatusForbidden:
		failure = h.Denied(what)
	case http.StatusNotFound, http.StatusNoContent:
		failure = h.Errorf(providers.NotFound, "%s. It does not exist or has expired.", what)
		if h.Status == http.StatusNotFound && h.Trusted && h.Credential.Token == "" {
			failure.Message += " " + h.client.AnonymousHint(h.Ref)
		}
	case http.StatusTooManyRequests:
		failure = h.Errorf(providers.RateLimited, "%s; wait, then try again", what)
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		failure = h.Errorf(providers.Timeout, "%s; try again", what)
	default:
		failure = h.Errorf(providers.TransportError, "%s", what)
	}
	failure.RetryAfterSeconds = RetryAfter(header).Seconds()
	return failure
}

// explanation finds the provider's own words in an error's body. Of blob storage's XML it takes only the code,
// because the rest can repeat a signature.
func explanation(header http.Header, aside []byte) string {
	aside = bytes.TrimPrefix(aside, ByteOrderMark)
	var api struct{ Message string }
	var blob struct{ Code string }
	switch {
	case json.Unmarshal(aside, &api) == nil:
		return api.Message
	case xml.Unmarshal(aside, &blob) == nil:
		return blob.Code
	case MediaType(header) == "text/plain" && !IsHTML(header, aside):
		return string(aside)
	}
	return ""
}

// Clean also removes the token, which a server may echo.
func (h *Hop) Clean(text string) string {
	for _, secret := range h.Credential.secrets() {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return Clean(text)
}

var queryText = text.LazyRegexp(`\?[^\s"'<>]*=[^\s"'<>]*`)

// Clean makes untrusted text one short printable line without URL queries.
func Clean(text string) string {
	text = strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return ' '
		}
		return c
	}, queryText().ReplaceAllString(text, ""))
	return logtext.Shorten(strings.Join(strings.Fields(text), " "), maxQuotedRunes, "…")
}

// Blame makes the failure of a step on the way to ref a failure of ref.
func Blame(ref providers.Ref, err error) error {
	if failure := providers.AsError(err); failure != nil {
		failure.Operation, failure.Resource = ref.Class.Operation, ref.Resource
	}
	return err
}

// StatusOf returns the HTTP status behind an error, or 0.
func StatusOf(err error) int {
	if failure := providers.AsError(err); failure != nil {
		return failure.HTTPStatus
	}
	return 0
}
