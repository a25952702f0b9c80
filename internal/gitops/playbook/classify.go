package playbook

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// fullShare is the share of a pattern's keywords that gives full confidence.
const fullShare = 0.4

// Classification is the evidence for one pattern.
type Classification struct {
	Pattern Pattern `json:"pattern"`
	// Confidence counts keywords alone, so it is 0 where only a signal matched.
	Confidence float64 `json:"confidence"`
	// Signals name the decisive messages that were recognised.
	Signals         []string `json:"signals"`
	MatchedKeywords []string `json:"matched_keywords"`

	weight weight
}

// Classify returns the patterns that a text shows any sign of, the likeliest first: by their weightiest signal, and
// then by confidence.
func Classify(words Words) []Classification {
	found := []Classification{}
	for _, pattern := range Patterns() {
		if c := classify(pattern, words); len(c.Signals)+len(c.MatchedKeywords) > 0 {
			found = append(found, c)
		}
	}
	text.Sort(found, func(a, b Classification) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.Confidence, a.Confidence))
	})
	return found
}

func classify(pattern Pattern, words Words) Classification {
	c := Classification{Pattern: pattern, Signals: []string{}}
	for _, s := range signals()[pattern] {
		if s.matches(words) {
			c.Signals, c.weight = append(c.Signals, s.name), max(c.weight, s.weight)
		}
	}
	c.MatchedKeywords = slices.DeleteFunc(slices.Clone(keywords[pattern]), func(keyword string) bool { return !words.hasKeyword(keyword) })
	if len(c.Signals) == 0 && slices.Equal(c.MatchedKeywords, []string{exitCode1}) && !words.HasAny("pod", "container", "kubelet") {
		c.MatchedKeywords = nil
	}
	share := float64(len(c.MatchedKeywords)) / (fullShare * float64(len(keywords[pattern])))
	// Halves go to the even digit, so two keywords of eight are 0.62.
	c.Confidence = math.RoundToEven(100*min(share, 1)) / 100
	return c
}

// exitCode1 is how any program fails, so it tells of a crash loop only among words about a container.
const exitCode1 = "exit code 1"

var keywords = map[Pattern][]string{
	ArgoCDOutOfSync:    {"argocd", "outofsync", "out of sync", "sync failed", "sync error", "comparisonerror", "app degraded"},
	CrashLoop:          {"crashloopbackoff", "crash loop", "back-off restarting", "container restart", "oomkilled", "exit code 137", exitCode1},
	ImagePull:          {"imagepullbackoff", "errimagepull", "image pull", "manifest unknown", "pull access denied", "repository does not exist"},
	ServiceUnreachable: {"dial tcp", "connection refused", "upstream connect error", "no endpoints", "service has no endpoints", "service unreachable"},
	IngressRouting:     {"ingress", "default backend", "backend not found", "host not found", "404 not found", "no matching rule"},
	GatewayBackend:     {"gateway", "httproute", "parentref", "no matching parent", "backendref", "backendrefinvalid", "refnotpermitted"},
	ProbeFailure:       {"probe failed", "unhealthy", "startup probe failed", "readiness probe failed", "liveness probe failed"},
	HelmValues:         {"helm", "values", "values.yaml", "override", "nil pointer", "template error", "render error"},
	NamespaceMismatch:  {"namespace", "namespaceselector", "wrong namespace", "namespace mismatch", "not found in namespace"},
	PortMismatch:       {"port", "containerport", "targetport", "wrong port", "port mismatch", "connection refused"},
	RBACDenial:         {"rbac", "forbidden", "unauthorized", "serviceaccount", "rolebinding", "clusterrolebinding", "cannot get", "cannot list"},
}

// idiomsOf returns the words that, just before or just after a keyword, make it part of a phrase about something else.
func idiomsOf(keyword string) (before, after []string) {
	switch keyword {
	case "gateway":
		return []string{"bad ", "bad-"}, []string{" timeout", " time-out", " time out", "-timeout"}
	case exitCode1:
		return []string{"process completed with ", "command failed with ", "job failed: ", "job failed: command terminated with "}, nil
	case "nil pointer":
		return nil, []string{" dereference"}
	case "forbidden":
		return nil, []string{": exceeded quota", ": failed quota", ": violates podsecurity", ": updates to", ": pod updates"}
	}
	return nil, nil
}

func (w Words) hasKeyword(keyword string) bool {
	before, after := idiomsOf(keyword)
	for start, end := range w.find(keyword) {
		if !slices.ContainsFunc(before, func(words string) bool { return strings.HasSuffix(string(w[:start]), words) }) &&
			!slices.ContainsFunc(after, func(words string) bool { return strings.HasPrefix(string(w[end:]), words) }) {
			return true
		}
	}
	return false
}
