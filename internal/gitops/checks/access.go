package checks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
)

const accountPrefix = "system:serviceaccount:"

// Request is something that a ServiceAccount wants to do. A blank Verb or Resource stands for any.
type Request struct {
	Account, AccountNamespace string
	// Namespace is where it acts, if not in its own.
	Namespace      string
	Verb, Resource string
	// group is that of the resource, if grouped.
	group   string
	grouped bool
}

// NewRequest reads the parts of a denial. The account may be name, namespace/name or as the API server writes it, and
// the resource may be as pods, pods/log or deployments.apps.
func NewRequest(account, verb, resource, namespace string) (Request, error) {
	tidy := func(text string) string { return strings.ToLower(strings.Trim(text, " \t\r\n\"'")) }
	r := Request{Verb: tidy(verb), Namespace: tidy(namespace)}
	switch parts := strings.FieldsFunc(strings.TrimPrefix(tidy(account), accountPrefix), func(c rune) bool { return c == ':' || c == '/' }); len(parts) {
	case 1:
		r.Account = parts[0]
	case 2:
		r.AccountNamespace, r.Account = parts[0], parts[1]
	default:
		return r, errors.New("service_account must be a name, or system:serviceaccount:<namespace>:<name>; verb and resource need it")
	}
	name, subresource, _ := strings.Cut(tidy(resource), "/")
	if name, r.group, r.grouped = strings.Cut(name, "."); !r.grouped {
		if _, singular := groupOf(name + "s"); singular {
			name += "s"
		}
		r.group, r.grouped = groupOf(name)
	}
	r.Resource = strings.TrimSuffix(name+"/"+subresource, "/")
	return r, nil
}

func (r Request) String() string {
	return fmt.Sprintf("%s on %s", cmp.Or(r.Verb, "any verb"), cmp.Or(r.Resource, "any resource"))
}

func (r Request) clusterWide() bool {
	name, _, _ := strings.Cut(r.Resource, "/")
	return slices.Contains([]string{"nodes", "persistentvolumes", "clusterroles", "clusterrolebindings", "customresourcedefinitions", "storageclasses", "ingressclasses"}, name) ||
		name == "namespaces" && slices.Contains([]string{"list", "watch", "create"}, r.Verb)
}

// verdict is what one binding does for a request.
type verdict struct {
	// rank is higher the nearer it comes to granting it.
	rank    int
	object  *kube.Object
	at      *kube.Node
	message string
}

// The ranks of verdicts.
const (
	// rankStranger is a binding that neither reaches the account nor would grant the request.
	rankStranger = iota + 1
	rankNoRule
	rankRoleMisplaced
	rankWrongGroup
	rankNoVerb
	// rankMisbound is a binding that would grant the request, if it reached the account there.
	rankMisbound
	rankUnknown
	rankGranted
)

// Access says which rule grants a request, or which role or binding falls short of it, once for each way in which the
// account is deployed. It returns nothing if the repository does not mention the account.
func Access(graph *kube.Graph, r Request) []*Finding {
	c := &checker{index: newIndex(graph.Objects), graph: graph}
	for _, holder := range c.holders(r) {
		s, r := subject{c, holder, RBAC}, r
		if holder.Is("ServiceAccount") || holder.Pod() != nil {
			r.AccountNamespace = cmp.Or(r.AccountNamespace, holder.Namespace)
		}
		r.Namespace = cmp.Or(r.Namespace, r.AccountNamespace)
		best := verdict{object: holder, message: "no RoleBinding or ClusterRoleBinding in the repository names it"}
		for _, binding := range slices.Concat(c.kinds["RoleBinding"], c.kinds["ClusterRoleBinding"]) {
			if s.closeness(binding, r.Namespace) != apart {
				if v := (subject{c, binding, RBAC}).judge(r); v.rank > best.rank {
					best = v
				}
			}
		}
		severity, outcome := errorIf(best.rank > 0 && best.rank < rankUnknown), "is not granted"
		switch best.rank {
		case rankGranted:
			severity, outcome = Info, "is granted"
		case rankUnknown:
			outcome = "may not be granted"
		}
		finding := subject{c, best.object, RBAC}.report(severity, best.at, "ServiceAccount %s %s %s: %s", r.Account, outcome, r, best.message)
		finding.Target, finding.TargetNamespace = r.Account, r.Namespace
	}
	return c.findings
}

// holders returns an object for each unit that has the account: itself, or else a workload or a binding that names it.
func (c *checker) holders(r Request) []*kube.Object {
	runsAs := slices.DeleteFunc(slices.Clone(c.workloads), func(w *kube.Object) bool {
		return cmp.Or(w.Pod().Text("spec", "serviceAccountName"), w.Pod().Text("spec", "serviceAccount"), "default") != r.Account
	})
	bindings := slices.DeleteFunc(slices.Concat(c.kinds["RoleBinding"], c.kinds["ClusterRoleBinding"]), func(binding *kube.Object) bool {
		return named(binding.Items("subjects"), r.Account) == nil
	})
	accounts := slices.DeleteFunc(slices.Clone(c.providers[identity{"ServiceAccount", r.Account}]), func(o *kube.Object) bool { return o.Unit.Form == kube.Unlisted })
	// Those in the account's very namespace come first, then those that could land there, and bindings last.
	for _, fits := range []func(string) bool{
		func(namespace string) bool { return r.AccountNamespace == "" || namespace == r.AccountNamespace },
		func(namespace string) bool { return namespace == "" },
	} {
		for _, objects := range [][]*kube.Object{accounts, runsAs} {
			if objects = slices.DeleteFunc(slices.Clone(objects), func(o *kube.Object) bool { return !fits(o.Namespace) }); len(objects) > 0 {
				return objects
			}
		}
	}
	return bindings
}

// judge weighs a binding. Its verdict is zero if the binding has nothing to do with the account.
func (s subject) judge(r Request) verdict {
	account, bound := s.subjectFor(r)
	if account == nil {
		return verdict{}
	}
	v := s.judgeRole(r)
	misbound := verdict{rank: rankStranger, object: s.Object}
	switch {
	case !bound && account.Text("name") != r.Account:
		misbound.at, misbound.message = account.Get("name"), "the subject is spelled "+account.Text("name")
	case !bound:
		misbound.at = account.Nearest("namespace")
		misbound.message = fmt.Sprintf("the subject is the %s in namespace %s, not the ServiceAccount in %s", account.Text("kind"), cmp.Or(s.NamespaceAt(account), "any"), cmp.Or(r.AccountNamespace, "its own"))
	case s.Kind == "RoleBinding" && r.clusterWide():
		misbound.at, misbound.message = s.Get("kind"), r.Resource+" are cluster-wide, so they need a ClusterRoleBinding"
	case s.Kind == "RoleBinding" && !meet(s.Namespace, r.Namespace):
		misbound.at, misbound.message = s.Nearest("metadata", "namespace"), fmt.Sprintf("this binding holds only in namespace %s, not in %s", s.Namespace, r.Namespace)
	default:
		return v
	}
	if v.rank >= rankUnknown {
		misbound.rank = rankMisbound
	}
	return misbound
}

// subjectFor returns the subject that is the account, or else one that nearly is.
func (s subject) subjectFor(r Request) (near *kube.Node, bound bool) {
	for _, account := range s.Items("subjects") {
		kind, name := account.Text("kind"), account.Text("name")
		rest, isAccount := strings.CutPrefix(name, accountPrefix)
		namespace, user, _ := strings.Cut(rest, ":")
		switch {
		case kind == "ServiceAccount" && name == r.Account && meet(s.NamespaceAt(account), r.AccountNamespace),
			kind == "User" && isAccount && user == r.Account && meet(namespace, r.AccountNamespace),
			kind == "Group" && slices.Contains([]string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + r.AccountNamespace}, name):
			return account, true
		case name == r.Account || len(s.providers[identity{"ServiceAccount", name}]) == 0 && kube.Nearest(name, []string{r.Account}) != "":
			near = account
		}
	}
	return near, false
}

// judgeRole weighs the role of a binding.
func (s subject) judgeRole(r Request) verdict {
	kind, name := s.Text("roleRef", "kind"), s.Text("roleRef", "name")
	roles := s.find(kind, name, roleNamespace(s.Object))
	best := verdict{rank: rankUnknown, object: s.Object, at: s.Nearest("roleRef", "name"), message: fmt.Sprintf("its %s %s is not in the repository", kind, name)}
	switch {
	case len(roles.found) > 0:
	case isBuiltInRole(kind, name):
		best.rank, best.message = judgeBuiltIn(name, r)
		return best
	case roles.misplaced != nil:
		best.rank, best.message = rankRoleMisplaced, fmt.Sprintf("its Role %s is in namespace %s, not in %s", name, roles.misplaced.Namespace, s.Namespace)
		return best
	default:
		_, hint := s.absence(kind, name, roles.unreachable)
		best.message = fmt.Sprintf("its %s %s is %s", kind, name, hint)
		return best
	}
	role := roles.found[0]
	best = verdict{rank: rankNoRule, object: role, at: role.Nearest("rules"), message: fmt.Sprintf("it is bound by %s %s, and no rule here covers that resource", s.Kind, s.Name)}
	if role.Get("aggregationRule") != nil {
		best.rank, best.message = rankUnknown, "this role gathers others, and none of those in the repository grants it"
	}
	for _, role := range slices.Concat(roles.found, s.aggregated(role)) {
		for _, rule := range role.Items("rules") {
			if v := judgeRule(rule, r); v.rank > best.rank {
				best, best.object = v, role
				best.message += fmt.Sprintf(" (bound by %s %s)", s.Kind, s.Name)
			}
		}
	}
	return best
}

// aggregated returns the ClusterRoles whose rules one takes in.
func (s subject) aggregated(role *kube.Object) []*kube.Object {
	return slices.DeleteFunc(slices.Clone(s.kinds["ClusterRole"]), func(other *kube.Object) bool {
		return !slices.ContainsFunc(role.Items("aggregationRule", "clusterRoleSelectors"), func(selector *kube.Node) bool {
			return unmetBy(selector, lookIn(other.Get("metadata", "labels"))) == nil
		})
	})
}

func judgeRule(rule *kube.Node, r Request) verdict {
	covers := func(key string, wanted ...string) bool {
		return slices.ContainsFunc(rule.Texts(key), func(text string) bool { return text == "*" || slices.Contains(wanted, text) })
	}
	_, subresource, _ := strings.Cut(r.Resource, "/")
	inGroup := !r.grouped || covers("apiGroups", r.group)
	switch {
	case r.Resource != "" && (!covers("resources", r.Resource, "*/"+subresource) || !inGroup && !slices.Contains(rule.Texts("resources"), r.Resource)):
		return verdict{}
	case !inGroup:
		return verdict{rank: rankWrongGroup, at: rule.Nearest("apiGroups"), message: fmt.Sprintf("this rule lacks the API group %q", r.group)}
	case r.Verb != "" && !covers("verbs", r.Verb):
		return verdict{rank: rankNoVerb, at: rule.Nearest("verbs"), message: fmt.Sprintf("this rule has only the verbs %s; add %s", list(rule.Texts("verbs")), r.Verb)}
	case len(rule.Items("resourceNames")) > 0:
		return verdict{rank: rankUnknown, at: rule.Get("resourceNames"), message: "this rule holds only for the names " + list(rule.Texts("resourceNames"))}
	}
	return verdict{rank: rankGranted, at: rule, message: fmt.Sprintf("this rule allows %s on %s", list(rule.Texts("verbs")), list(rule.Texts("resources")))}
}

// judgeBuiltIn knows the user-facing roles of Kubernetes for its common resources.
func judgeBuiltIn(role string, r Request) (int, string) {
	_, common := groupOf(r.Resource)
	reads := slices.Contains([]string{"", "get", "list", "watch"}, r.Verb)
	granted := role == "cluster-admin"
	switch {
	case granted:
	case !common || strings.Contains(r.Resource, "/") && r.Resource != "pods/log" || !slices.Contains([]string{"view", "edit", "admin"}, role),
		!reads && slices.Contains([]string{"endpoints", "endpointslices", "namespaces"}, r.Resource) && role != "view":
		return rankUnknown, "that depends on the cluster's own role " + role
	case r.clusterWide() && r.Resource != "namespaces":
	case r.group == "rbac.authorization.k8s.io":
		granted = role == "admin"
	default:
		granted = role != "view" || reads && r.Resource != "secrets" && r.Resource != "leases"
	}
	if granted {
		return rankGranted, "the built-in ClusterRole " + role + " allows it"
	}
	return rankNoRule, "the built-in ClusterRole " + role + " does not allow it"
}
