package playbook

import (
	"slices"
	"strings"
)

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
