package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
)

func checkSelectors(s subject) {
	switch {
	case s.Is("Service"):
		checkServiceSelector(s)
	case s.Is("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Rollout") && s.Pod() != nil:
		checkOwnSelector(s)
	}
}

func podLabels(workload *kube.Object) *kube.Node { return workload.Pod().Get("metadata", "labels") }

// unmet returns the labels of a selector that a set of labels does not have.
func unmet(selector []*kube.Node, labels *kube.Node) []*kube.Node {
	return slices.DeleteFunc(slices.Clone(selector), func(wanted *kube.Node) bool {
		label := labels.Field(wanted.Key)
		return label != nil && (label.Text() == wanted.Text() || kube.IsPlaceholder(label.Text()+wanted.Text()))
	})
}

// unmetBy returns the first part of a label selector that a set of labels fails, or nil.
func unmetBy(selector *kube.Node, label func(key string) (string, bool)) *kube.Node {
	for _, wanted := range selector.Fields("matchLabels") {
		if value, found := label(wanted.Key); !found || value != wanted.Text() {
			return wanted
		}
	}
	for _, expression := range selector.Items("matchExpressions") {
		value, found := label(expression.Text("key"))
		operator := expression.Text("operator")
		if operator == "In" || operator == "NotIn" {
			found = found && slices.Contains(expression.Texts("values"), value)
		}
		if found != (operator == "In" || operator == "Exists") {
			return expression
		}
	}
	return nil
}

func lookIn(labels *kube.Node) func(string) (string, bool) {
	return func(key string) (string, bool) { return labels.Text(key), labels.Field(key) != nil }
}

func pairs(labels []*kube.Node) string {
	return list(text.Map(labels, func(label *kube.Node) string { return label.Key + "=" + label.Text() }))
}

func checkOwnSelector(s subject) {
	selector, labels := s.Get("spec", "selector"), podLabels(s.Object)
	if selector == nil && s.APIVersion == "apps/v1" {
		s.report(errorIf(s.Unit.Form != kube.Text), s.Get("spec"), "spec.selector is required")
	}
	if wanted := unmetBy(selector, lookIn(labels)); wanted != nil {
		part := cmp.Or(wanted.Text("key"), wanted.Key+"="+wanted.Text())
		s.report(Error, wanted, "its selector (%s) does not match its own pod labels (%s), so the API server rejects it", part, pairs(labels.Fields())).
			against(s.Object, s.Pod().Nearest("metadata", "labels", wanted.Key))
	}
}

// serviceSelector leaves out the labels that controllers add to each pod.
func serviceSelector(service *kube.Object) []*kube.Node {
	if service.Text("spec", "type") == "ExternalName" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(service.Fields("spec", "selector")), func(label *kube.Node) bool {
		return hasAny(label.Key, "statefulset.kubernetes.io/", "apps.kubernetes.io/", "batch.kubernetes.io/", "pod-template-hash", "controller-revision-hash", "job-name")
	})
}

// selected returns the workloads whose pods a Service selects.
func (s subject) selected() match {
	selector := serviceSelector(s.Object)
	if len(selector) == 0 {
		return match{}
	}
	candidates := s.workloads
	for _, label := range selector {
		with, open := s.labelled[identity{label.Key, label.Text()}], s.labelled[anyValueOf(label.Key)]
		if len(with)+len(open) < len(candidates) && !kube.IsPlaceholder(label.Text()) {
			candidates = slices.Concat(with, open)
		}
	}
	return s.seek(candidates, s.Namespace, func(w *kube.Object) bool { return len(unmet(selector, podLabels(w))) == 0 })
}

func checkServiceSelector(s subject) {
	if nested := s.Get("spec", "selector", "matchLabels"); nested.IsMapping() {
		s.report(Error, nested, "a Service's selector is a plain map of labels, without matchLabels")
		return
	}
	selector, m := serviceSelector(s.Object), s.selected()
	if len(selector) == 0 || len(m.found) > 0 && m.sure {
		return
	}
	miss := s.nearMiss(selector)
	switch {
	case len(m.found) > 0:
		if miss.meant && miss.near >= inUnit {
			miss.report(s, selector).unless("it does match " + m.found[0].String() + " at " + m.found[0].Place(nil).String())
		}
	case m.misplaced != nil:
		s.reportMisplaced(s.Get("spec", "selector"), "its selected "+m.misplaced.Kind+" "+m.misplaced.Name, s.Namespace, m.misplaced)
	case miss.workload != nil:
		miss.report(s, selector)
	case len(s.graph.Tree().Files) == 0:
		s.report(Info, s.Get("spec", "selector"), "selector %s matches no workload in this text", pairs(selector))
	default:
		s.report(Warning, s.Get("spec", "selector"), "selector %s matches no workload that is deployed with it, so its pods must be created elsewhere", pairs(selector))
	}
}

// miss is a workload that a selector nearly matches.
type miss struct {
	workload *kube.Object
	near     closeness
	unmet    []*kube.Node
	// meant reports that the Service is plainly for this workload.
	meant bool
	score int
}

func (s subject) nearMiss(selector []*kube.Node) (best miss) {
	for _, workload := range s.workloads {
		if !meet(workload.Namespace, s.Namespace) || workload.Kind == "Job" || workload.Kind == "CronJob" {
			continue
		}
		m := s.compare(selector, workload)
		if m.score > best.score {
			best = m
		}
	}
	return best
}

// compare scores a workload as a near miss. The score is 0 if it is none.
func (s subject) compare(selector []*kube.Node, workload *kube.Object) miss {
	labels := podLabels(workload)
	m := miss{workload: workload, unmet: unmet(selector, labels), near: s.closeness(workload, s.Namespace)}
	if len(m.unmet) == 0 || m.near == apart {
		return miss{}
	}
	slips := !slices.ContainsFunc(m.unmet, func(wanted *kube.Node) bool { return !isSlip(wanted, labels) })
	// Operators and leaders label their own pods as they run.
	atRunTime := !slices.ContainsFunc(m.unmet, func(wanted *kube.Node) bool {
		return labels.Field(wanted.Key) != nil || !workload.Is("StatefulSet") && !hasAny(wanted.Key, "role", "leader", "active", "master", "primary")
	})
	namesake := stem(s.Name) == stem(workload.Name)
	m.meant = slips || namesake && !atRunTime
	shared := len(selector) - len(m.unmet)
	if !slips && !namesake && m.near < inHome {
		return miss{}
	}
	if m.score = 100*int(m.near) + shared; m.meant {
		m.score += 1000
	}
	return m
}

// isSlip reports whether a label is there but for a slip in its key or value. Numbers tell versions and shards apart.
func isSlip(wanted, labels *kube.Node) bool {
	if label := labels.Field(wanted.Key); label != nil {
		const digits = "0123456789"
		numbered := strings.TrimRight(wanted.Text(), digits) == strings.TrimRight(label.Text(), digits)
		return !numbered && len(wanted.Text()) > 2 && kube.Nearest(wanted.Text(), []string{label.Text()}) != ""
	}
	key := kube.Nearest(wanted.Key, keysOf(labels.Fields()))
	return key != "" && labels.Text(key) == wanted.Text()
}

// stem is a name without the suffix that says what kind of object has it.
func stem(name string) string {
	for _, suffix := range []string{"-service", "-svc", "-headless", "-deployment", "-deploy"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func (m miss) report(s subject, selector []*kube.Node) *Finding {
	wanted, labels := m.unmet[0], podLabels(m.workload)
	has := fmt.Sprintf("no label %s, only %s", wanted.Key, pairs(labels.Fields()))
	if label := labels.Field(wanted.Key); label != nil {
		has = wanted.Key + "=" + label.Text()
	}
	return s.report(errorIf(m.meant && m.near >= inNamespace), wanted, "selector %s matches no pod, so it would have no endpoints; the nearest is %s %s, whose pods have %s",
		pairs(selector), m.workload.Kind, m.workload.Name, has).against(m.workload, m.workload.Pod().Nearest("metadata", "labels", wanted.Key))
}
