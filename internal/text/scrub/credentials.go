package scrub

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minCredential is the length under which masking a credential would mostly hit innocent text.
const minCredential = 6

var percentEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[0-9A-F]{2}`) })

// credentialRule masks every spelling of the given credentials.
func credentialRule(credentials []string) rule {
	var triggers []string
	for _, credential := range credentials {
		// Line by line, so that no mask swallows a line break.
		for _, line := range strings.FieldsFunc(credential, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if line = strings.TrimSpace(line); len(line) >= minCredential {
				triggers = append(triggers, spellings(line)...)
			}
		}
	}
	var pieces []string
	for _, trigger := range triggers {
		pieces = append(pieces, split(trigger)...)
	}
	slices.Sort(pieces)
	match := func(h hit) []span { return whole(h.text, h.start, h.end) }
	return rule{name: ruleCredential, triggers: slices.Compact(pieces), match: match}
}

// split halves a trigger until its pieces fit the text that a rule can see.
func split(trigger string) []string {
	if len(trigger) <= lookAhead/2 {
		return []string{trigger}
	}
	return append(split(trigger[:len(trigger)/2]), split(trigger[len(trigger)/2:])...)
}

func spellings(secret string) []string {
	var all []string
	for _, plain := range append(basicForms(secret), secret) {
		quoted, _ := json.Marshal(plain) // A string always encodes.
		query := url.QueryEscape(plain)
		all = append(all,
			plain,
			query,
			percentEscape().ReplaceAllStringFunc(query, strings.ToLower),
			url.PathEscape(plain),
			string(quoted[1:len(quoted)-1]),
			html.EscapeString(plain),
			strings.ReplaceAll(plain, "/", `\/`),
			strings.ReplaceAll(plain, "+", `\u002B`),
		)
	}
	return all
}

// basicForms returns the base64 of the usual user and password pairs, and the part that any other pair has.
func basicForms(secret string) []string {
	var forms []string
	for _, pair := range []string{secret, ":" + secret, secret + ":", "x-access-token:" + secret} {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(pair)))
	}
	return append(forms, base64Cores(secret)...)
}

// base64Cores returns the characters that text alone decides when it is encoded as part of something longer, at each
// of the three alignments that it can have.
func base64Cores(text string) (cores []string) {
	for shift := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, shift), text...))
		cores = append(cores, encoded[(shift*8+5)/6:(shift+len(text))*8/6])
	}
	return cores
}
