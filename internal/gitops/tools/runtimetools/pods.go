package runtimetools

import (
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

// PodItem is a pod.
type PodItem struct {
	Identity
	Healthy bool `json:"healthy"`
	// Ready counts containers, as in 1/2.
	Ready       string            `json:"ready"`
	Restarts    int               `json:"restarts"`
	Terminating bool              `json:"terminating,omitempty"`
	Reason      string            `json:"reason,omitempty"`
	Message     string            `json:"message,omitempty"`
	Node        string            `json:"node,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	// Conditions are those of an unhealthy pod that are false, such as PodScheduled.
	Conditions []cluster.Condition `json:"conditions,omitempty"`
	Containers []ContainerItem     `json:"containers"`
}

func (item PodItem) troubled() bool { return !item.Healthy }

// ContainerItem is a container. Its Last fields tell how the run before its last restart ended.
type ContainerItem struct {
	Name         string `json:"name"`
	Image        string `json:"image"`
	Init         bool   `json:"init,omitempty"`
	Ready        bool   `json:"ready"`
	Restarts     int    `json:"restarts"`
	State        string `json:"state,omitempty"`
	Reason       string `json:"reason,omitempty"`
	Message      string `json:"message,omitempty"`
	ExitCode     *int   `json:"exit_code,omitempty"`
	LastReason   string `json:"last_reason,omitempty"`
	LastMessage  string `json:"last_message,omitempty"`
	LastExitCode *int   `json:"last_exit_code,omitempty"`
}

type podsInput struct {
	NamespaceParam
	LabelSelector string `json:"label_selector" doc:"As kubectl's --selector, such as app=web,env in (dev,test),!canary"`
}

func getPods(ctx context.Context, c call, in podsInput) (infra.Answer[Listed[PodItem]], error) {
	selector, err := cluster.ParseLabelSelector(in.LabelSelector)
	if err != nil {
		return infra.Answer[Listed[PodItem]]{}, err
	}
	pods := view[cluster.Pod, PodItem]{objectType: "pods", noun: "pod", trouble: "unhealthy", item: podItem, narrowBy: "label_selector"}
	return pods.get(ctx, c, selection[cluster.Pod]{
		NamespaceParam: in.NamespaceParam, matches: func(o cluster.Object, _ cluster.Pod) bool { return selector.Matches(o.Metadata.Labels) },
	})
}

func podItem(o cluster.Object, pod cluster.Pod) PodItem {
	item := PodItem{
		Identity: identityOf(o), Healthy: pod.Healthy(), Terminating: pod.Terminating, Reason: pod.Reason, Message: pod.Message,
		Node: pod.Node, Labels: o.Metadata.Labels, Containers: text.Map(pod.Containers, containerItem),
	}
	item.Phase = tools.Null(pod.Phase)
	if !item.Healthy {
		item.Conditions = slices.DeleteFunc(slices.Clone(pod.Conditions), func(c cluster.Condition) bool { return c.Status != "False" })
	}
	var ready, serving int
	for _, container := range pod.Containers {
		item.Restarts += container.Restarts
		if container.Serves() {
			serving++
			if container.Ready {
				ready++
			}
		}
	}
	item.Ready = fmt.Sprintf("%d/%d", ready, serving)
	return item
}

func containerItem(c cluster.Container) ContainerItem {
	item := ContainerItem{Name: c.Name, Image: c.Image, Init: c.Init, Ready: c.Ready, Restarts: c.Restarts}
	var now cluster.StateDetail
	switch {
	case c.State.Waiting != nil:
		item.State, now = "waiting", *c.State.Waiting
	case c.State.Terminated != nil:
		item.State, now = "terminated", *c.State.Terminated
	case c.State.Running != nil:
		item.State = "running"
	}
	item.Reason, item.Message, item.ExitCode = now.Reason, now.Message, now.ExitCode
	if last := c.LastState.Terminated; last != nil {
		item.LastReason, item.LastMessage, item.LastExitCode = last.Reason, last.Message, last.ExitCode
	}
	return item
}
