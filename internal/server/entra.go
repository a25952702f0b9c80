package server

import (
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// Microsoft Entra ID has two names for one API, and two for each of its scopes. A client asks for
// api://<application>/ci.read. The token then has only ci.read, and its audience is the application's id, or in a
// version 1 token perhaps the URI.

const (
	applicationScheme = "api://"
	// everyScope asks for whatever the client has been granted, and is never in a token.
	everyScope = ".default"
)

// spellingsOf returns an audience with the other name that it implies, if any.
func spellingsOf(audience string) []string {
	id := audience[strings.LastIndex(audience, "/")+1:]
	switch {
	case !text.IsGUID(id):
	case id == audience:
		return []string{audience, applicationScheme + audience}
	case strings.HasPrefix(audience, applicationScheme):
		return []string{audience, strings.ToLower(id)}
	}
	return []string{audience}
}

// splitScope parts a scope that is a URI into its API and its name. Any other scope has no API.
func splitScope(scope string) (api, name string) {
	at := strings.LastIndex(scope, "/")
	if at < 0 || at == len(scope)-1 || !strings.Contains(scope[:at], "://") {
		return "", scope
	}
	return scope[:at], scope[at+1:]
}

// scopeInTokens returns the short name of a scope that Entra ID would shorten. Other issuers' URIs stay whole, so that
// a role called read does not pass for https://example.com/scopes/read.
func scopeInTokens(scope string, audiences []string) string {
	api, name := splitScope(scope)
	isThisAPI := strings.HasPrefix(api, applicationScheme) || slices.Contains(audiences, api)
	if isThisAPI || slices.ContainsFunc(audiences, text.IsGUID) {
		return name
	}
	return scope
}
