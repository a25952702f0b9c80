package runtimetools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// PodParams name a pod.
type PodParams struct {
	Name string `json:"name" required:"true" doc:"Exact name of the pod"`
	NamespaceParam
}

type logInput struct {
	PodParams
	Container string `json:"container" doc:"Container or init container; the pod's default one if blank"`
}

func podTools() []tools.Tool {
	return []tools.Tool{
		define("kubectl_describe_pod", tools.ReadsProvider, cluster.Prefix(evidence.ClassPodDescription),
			"Describe one pod in the cluster: its containers, probes, mounts, conditions and events. Secret values in its environment are masked.", describePod),
		define("kubectl_logs", tools.ReadsProvider, cluster.Prefix(evidence.ClassLog),
			"Get the end of a container's log. After a crash, the cause is usually in kubectl_logs_previous.",
			logReader{evidence.ClassLog, "Log"}.read),
		define("kubectl_logs_previous", tools.ReadsProvider, cluster.Prefix(evidence.ClassPreviousLog),
			"Get the end of the log that a container wrote before its last restart.", logReader{evidence.ClassPreviousLog, "Previous log"}.read),
	}
}

// target is a pod that was asked for. What its list says is answered from the list, so that a snapshot, which holds no
// log that does not exist, answers as the cluster does.
type target struct {
	namespace, name string
	list            evidence.Output
	// pod is nil if the list cannot be read, as by someone who may only get pods.
	pod *cluster.Pod
}

func (c call) findPod(ctx context.Context, in PodParams) (target, error) {
	namespace, err := c.namespace(ctx, in.NamespaceParam)
	if err != nil {
		return target{}, err
	}
	t := target{namespace: namespace, name: strings.TrimPrefix(strings.TrimPrefix(objectName(in.Name), "pod/"), "pods/")}
	if _, err := cluster.PodRef(evidence.ClassPodDescription, t.namespace, t.name, ""); err != nil {
		return t, err
	}
	list, err := c.list(ctx, "pods", namespace)
	if failure := cluster.AsFailure(err); failure != nil && failure.Output.Status != evidence.StatusTimeout || providers.IsKind(err, providers.NotInSnapshot) {
		return t, nil
	}
	if err != nil {
		return t, err
	}
	found, err := list.named("pod", t.name)
	if err != nil {
		return t, err
	}
	t.list = list.output
	if err := decodeShown(found.raw, &t.pod); err != nil {
		return t, list.unreadable(err)
	}
	return t, nil
}

// show answers with a pod's description, or with the end of a container's log.
func (c call) show(ctx context.Context, class *providers.Class, t target, container, result string) (infra.Answer[Run], error) {
	ref, err := cluster.PodRef(class, t.namespace, t.name, container)
	if err != nil {
		return infra.Answer[Run]{}, err
	}
	output, err := evidence.Run(ctx, c.Source, ref)
	if err == nil && output.Status != evidence.StatusOK {
		err = &cluster.Failure{Output: output}
	}
	if err != nil {
		return failed(c, err, bare)
	}
	run, cut := c.runOf(output), keepEnd
	if class == evidence.ClassPodDescription {
		cut = keepEnds
	}
	run.setStdout(output.Stdout, cut)
	lines := len(slices.Collect(strings.Lines(output.Stdout)))
	if result += ": " + text.Count(lines, "line"); run.Truncated {
		result += ", not all shown"
	}
	return infra.Answered(result, nil, run), nil
}

func bare(run Run) Run { return run }

func describePod(ctx context.Context, c call, in PodParams) (infra.Answer[Run], error) {
	t, err := c.findPod(ctx, in)
	if err != nil {
		return failed(c, err, bare)
	}
	return c.show(ctx, evidence.ClassPodDescription, t, "", "Description of pod "+t.namespace+"/"+t.name)
}

type logReader struct {
	class *providers.Class
	title string
}

func (r logReader) read(ctx context.Context, c call, in logInput) (infra.Answer[Run], error) {
	container := objectName(in.Container)
	t, err := c.findPod(ctx, in.PodParams)
	if err == nil && t.pod != nil {
		container = cmp.Or(container, t.pod.DefaultContainer)
		err = r.lacksLog(t, container)
	}
	if err != nil {
		return failed(c, err, bare)
	}
	which := cmp.Or(container, "the default container")
	return c.show(ctx, r.class, t, container, fmt.Sprintf("%s of %s in pod %s/%s%s", r.title, which, t.namespace, t.name, t.besides(container)))
}

func (r logReader) lacksLog(t target, name string) error {
	container, found := t.pod.Container(name)
	var message string
	switch {
	case !found:
		message = fmt.Sprintf("container %.80q not found in pod %s%s", name, t.name, offering(t.containersBut(""), name))
	case !container.Started():
		why := cmp.Or(container.State.Waiting, &cluster.StateDetail{Reason: "the pod is " + t.pod.Phase})
		message = fmt.Sprintf("container %s of pod %s%s has not started, so it has no log: %s; see kubectl_get_events",
			name, t.name, t.besides(name), text.Join(": ", why.Reason, why.Message))
	case r.class == evidence.ClassPreviousLog && !container.Restarted():
		message = fmt.Sprintf("container %s of pod %s%s has not restarted, so it has no previous log; see kubectl_logs", name, t.name, t.besides(name))
	default:
		return nil
	}
	return &absence{t.list, message}
}

func (t target) containersBut(name string) (names []string) {
	for _, container := range t.pod.Containers {
		if container.Name != name {
			names = append(names, container.Name)
		}
	}
	return names
}

// besides names the pod's other containers, since the fault may be in one of them.
func (t target) besides(name string) string {
	if t.pod == nil || len(t.pod.Containers) < 2 {
		return ""
	}
	return " (which also has " + strings.Join(few(t.containersBut(name)), ", ") + ")"
}
