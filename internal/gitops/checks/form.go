package checks

import (
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
)

// checkProblems makes findings of what could not be read or rendered.
func (c *checker) checkProblems(problems []kube.Problem) {
	for _, problem := range problems {
		finding := &Finding{
			Place: kube.Place{File: problem.File, Line: max(problem.Line, 1)}, Severity: Error, Checks: []string{YAML}, Kind: YAML,
			Message: problem.Message, Unit: problem.Unit, Rendering: problem.Rendering, Values: problem.Values,
		}
		if problem.Unit != nil && problem.Unit.Form == kube.Helm {
			finding.Checks, finding.Kind = []string{Helm}, Helm
		}
		switch problem.Cause {
		case kube.Malformed:
			finding.Kind = "yaml-parse"
		case kube.Unexpanded:
			finding.Kind, finding.Severity = "yaml-parse", errorIf(problem.File == "")
			finding.Message += "; it looks like a template, which must be rendered first"
		case kube.Unread:
			finding.Severity = Info
		case kube.ChartFailed:
			if finding.unless(problem.Unit.Doubt); !problem.Unit.Deployed && hasAny(problem.Message, "execution error at", "missing propert", "is required") {
				finding.unless("the chart asks for a value that may be given when it is installed")
			}
			if !problem.Unit.Deployed && strings.Contains(problem.Message, "requires kubeVersion") {
				finding.unless("the cluster's version is not known")
			}
		case kube.KustomizationFailed:
			finding.also(References, ArgoCD)
		}
		c.findings = append(c.findings, finding)
	}
}

// checkForm finds what parses as YAML and is still not what the API server takes.
func checkForm(s subject) {
	for _, key := range s.Repeated {
		s.report(Warning, key, "the key %s is repeated, so its earlier value is lost", key.Key)
	}
	builtIn := s.Pod() != nil || s.Is("Service", "ConfigMap", "Secret", "ServiceAccount", "Ingress", "Gateway", "Role", "RoleBinding") || IsRoute(s.Object)
	if !builtIn {
		return
	}
	whole := errorIf(s.Unit.Form != kube.Text)
	if s.APIVersion == "" {
		s.report(whole, nil, "it has no apiVersion")
	}
	if s.Name == "" && s.Get("metadata", "generateName") == nil {
		s.report(whole, s.Nearest("metadata"), "it has no metadata.name")
	}
	if slices.Contains([]string{"extensions/v1beta1", "apps/v1beta1", "apps/v1beta2", "networking.k8s.io/v1beta1", "batch/v1beta1", "rbac.authorization.k8s.io/v1beta1"}, s.APIVersion) {
		s.report(Warning, s.Get("apiVersion"), "%s is not served by Kubernetes 1.25 or later", s.APIVersion)
	}
	for _, field := range stringFields(s.Object) {
		if field.IsLiteral() {
			s.report(Error, field, "%s is a number or a boolean, where a string is needed; put it in quotes", field.Path())
		}
	}
	for _, other := range s.providers[identity{s.Kind, s.Name}] {
		if other == s.Object || s.Name == "" || s.Unit.Doubt != "" {
			break
		}
		together := other.Unit == s.Unit && (other.File == s.File || s.Unit.Deployed || s.Unit.Form != kube.Folder)
		if together && other.Kind == s.Kind && other.Namespace == s.Namespace && !annotated(other, "helm.sh/hook") {
			s.report(Warning, s.Get("metadata", "name"), "it is defined twice, and one replaces the other").against(other, nil)
			break
		}
	}
}

// stringFields returns the fields that must be strings and are often written without quotes.
func stringFields(o *kube.Object) []*kube.Node {
	fields := slices.Concat(o.Fields("metadata", "labels"), o.Fields("metadata", "annotations"))
	if o.Is("ConfigMap") {
		fields = append(fields, o.Fields("data")...)
	}
	if o.Is("Service") {
		fields = append(fields, o.Fields("spec", "selector")...)
	}
	if !o.Is("Pod") {
		fields = slices.Concat(fields, o.Pod().Fields("metadata", "labels"), o.Pod().Fields("metadata", "annotations"))
	}
	for _, container := range o.Containers() {
		fields = append(fields, settings(container)...)
	}
	return fields
}

// servedKinds are the built-in kinds that other checks read, by the version that serves them.
func servedKinds() []servedVersion {
	return []servedVersion{
		{"v1", []string{"Pod", "Service", "ConfigMap", "Secret", "ServiceAccount", "Namespace", "PersistentVolumeClaim"}},
		{"apps/v1", []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}},
		{"batch/v1", []string{"Job", "CronJob"}},
		{"networking.k8s.io/v1", []string{"Ingress", "IngressClass"}},
		{"rbac.authorization.k8s.io/v1", []string{"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"}},
	}
}

type servedVersion struct {
	name  string
	kinds []string
}

// checkKind finds a slip in kind or apiVersion, which would hide the object from every other check.
func checkKind(s subject) {
	if s.APIVersion == "" || kube.IsPlaceholder(s.APIVersion+s.Kind) || hasAny(s.APIVersion, "alpha", "beta") {
		return
	}
	for _, served := range servedKinds() {
		switch near := kube.Nearest(s.Kind, served.kinds); {
		case near != "" && near != s.Kind && s.APIVersion == served.name:
			s.report(Error, s.Get("kind"), "%s has no kind %s; did you mean %s?", s.APIVersion, s.Kind, near)
		// A custom resource's group must have a dot, so one without is no other project's.
		case near == s.Kind && s.APIVersion != served.name && !strings.Contains(s.Group(), "."):
			s.report(Error, s.Get("apiVersion"), "%s has no kind %s; its apiVersion is %s", s.APIVersion, s.Kind, served.name)
		}
	}
}

// checkContainers finds a workload whose containers are misspelt or misplaced, and so are read by no check.
func checkContainers(s subject) {
	if !s.Is("Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob") || len(s.Pod().Items("spec", "containers")) > 0 {
		return
	}
	keys := "spec.template.spec.containers"
	switch s.Kind {
	case "Pod":
		keys = "spec.containers"
	case "CronJob":
		keys = "spec.jobTemplate." + keys
	}
	// A file that nothing is known to deploy may be a patch.
	whole := s.Unit.Deployed || s.Unit.Rendering != ""
	s.report(errorIf(whole), s.Nearest(strings.Split(keys, ".")...), "it has no %s", keys)
}
