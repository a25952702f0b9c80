// Package playbook names the kind of a deployment's problem from its text, and says which tools locate each kind.
// It does no I/O.
package playbook

import (
	"fmt"
	"strings"
)

// Pattern is a kind of problem.
type Pattern string

// The patterns.
const (
	ArgoCDOutOfSync    Pattern = "argocd_out_of_sync"
	CrashLoop          Pattern = "crashloop_backoff"
	ImagePull          Pattern = "image_pull_backoff"
	ServiceUnreachable Pattern = "service_unreachable"
	IngressRouting     Pattern = "ingress_routing_failure"
	GatewayBackend     Pattern = "gateway_backend_failure"
	ProbeFailure       Pattern = "probe_failure"
	HelmValues         Pattern = "helm_values_mismatch"
	NamespaceMismatch  Pattern = "namespace_mismatch"
	PortMismatch       Pattern = "port_mismatch"
	RBACDenial         Pattern = "rbac_denial"
)

// Patterns lists them in the order that breaks a tie.
func Patterns() []Pattern {
	return []Pattern{
		ArgoCDOutOfSync, CrashLoop, ImagePull, ServiceUnreachable, IngressRouting, GatewayBackend, ProbeFailure, HelmValues,
		NamespaceMismatch, PortMismatch, RBACDenial,
	}
}

// Parse reads a pattern's id in any letter case, with hyphens, spaces or nothing between its words.
func Parse(id string) (Pattern, error) {
	var ids []string
	for _, p := range Patterns() {
		if joined(string(p)) == joined(id) {
			return p, nil
		}
		ids = append(ids, string(p))
	}
	return "", fmt.Errorf("%.60q is not a pattern; use one of %s", id, strings.Join(ids, ", "))
}

func joined(id string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToLower(id))), "")
}
