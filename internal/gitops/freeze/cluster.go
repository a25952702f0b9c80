package freeze

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// takeCluster stops at the first sign that there is no cluster to ask, where each further run would wait for its deadline.
func (c *collection) takeCluster(ctx context.Context, graph *kube.Graph) {
	c.takeApplications(ctx, graph)
	current, err := cluster.CurrentContext(ctx, c.spool)
	if err != nil {
		return
	}
	c.held.Context = current.Name
	existing, _, err := cluster.Namespaces(ctx, c.spool)
	if err != nil && !isForbidden(err) {
		return
	}
	namespaces := c.Namespaces
	if c.AllNamespaces {
		namespaces = slices.Concat(namespaces, existing)
	}
	if len(namespaces) == 0 {
		namespaces = append(namespacesIn(graph), current.Namespace)
	}
	c.held.Namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	var lists refList
	for _, namespace := range c.held.Namespaces {
		for _, objectType := range evidence.ObjectTypes() {
			lists.add(cluster.ObjectsRef(objectType, namespace))
		}
	}
	c.take(ctx, lists...)
	c.takePods(ctx)
}

func isForbidden(err error) bool {
	failure := cluster.AsFailure(err)
	return failure != nil && strings.Contains(failure.Output.Stderr, "(Forbidden)")
}

type refList []providers.Ref

// add leaves out a name that is not valid, since no call can ask for it either.
func (l *refList) add(ref providers.Ref, err error) {
	if err == nil {
		*l = append(*l, ref)
	}
}

func namespacesIn(graph *kube.Graph) (namespaces []string) {
	for _, object := range graph.Objects {
		namespaces = append(namespaces, object.Namespace)
		if object.Is("Namespace") {
			namespaces = append(namespaces, object.Name)
		} else if object.Is("Application") {
			namespaces = append(namespaces, object.Text("spec", "destination", "namespace"))
		}
	}
	return slices.DeleteFunc(namespaces, func(name string) bool { return cluster.CheckNamespace(name) != nil })
}

type placedPod struct {
	cluster.Pod
	namespace string
}

// interest puts the pods that an incident is about first: the unhealthy, and then those that have restarted.
func (p placedPod) interest() int {
	switch {
	case !p.Healthy():
		return 0
	case slices.ContainsFunc(p.Containers, cluster.Container.Restarted):
		return 1
	}
	return 2
}

func (c *collection) takePods(ctx context.Context) {
	var pods []placedPod
	for _, namespace := range c.held.Namespaces {
		// A list that failed is a gap of its own.
		listed, _ := cluster.Pods(ctx, c.spool, namespace)
		for _, pod := range listed {
			pods = append(pods, placedPod{pod, namespace})
		}
	}
	text.Sort(pods, func(a, b placedPod) int { return cmp.Compare(a.interest(), b.interest()) })
	if left := int64(len(pods)) - c.MaxPods; left > 0 {
		c.declare(manifest.GapFetchSkipped, "the descriptions and logs of %d of %d pods were left out, the healthiest first; raise --max-pods", left, len(pods))
		pods = pods[:c.MaxPods]
	}
	// A log that cannot exist is asked for too: the server's refusal is then the answer, and no gap.
	var existing, absent refList
	lists := map[bool]*refList{true: &existing, false: &absent}
	for _, pod := range pods {
		existing.add(cluster.PodRef(evidence.ClassPodDescription, pod.namespace, pod.Name, ""))
		for _, container := range pod.Containers {
			lists[container.Started()].add(cluster.PodRef(evidence.ClassLog, pod.namespace, pod.Name, container.Name))
			lists[container.Restarted()].add(cluster.PodRef(evidence.ClassPreviousLog, pod.namespace, pod.Name, container.Name))
		}
	}
	for _, ref := range absent {
		c.mayFail[ref.Key()] = true
	}
	c.take(ctx, slices.Concat(existing, absent)...)
}

// takeApplications asks Argo CD about the applications that the checkout defines, if its program is installed.
func (c *collection) takeApplications(ctx context.Context, graph *kube.Graph) {
	var refs refList
	for _, object := range graph.Objects {
		if c.programs.ArgoCD && object.Is("Application") {
			refs.add(cluster.ApplicationRef(object.Name))
		}
	}
	if len(refs) == 0 {
		return
	}
	if first, err := evidence.Run(ctx, c.spool, refs[0]); err == nil && first.Status == evidence.StatusTimeout && len(refs) > 1 {
		c.declare(manifest.GapFetchSkipped, "Argo CD did not answer, so it was not asked about %d more applications", len(refs)-1)
		return
	}
	c.take(ctx, refs...)
}
