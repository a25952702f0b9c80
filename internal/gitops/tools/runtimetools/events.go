package runtimetools

import (
	"context"
	"time"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
)

// EventItem is an event.
type EventItem struct {
	Identity
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Object is what the event is about, as in Pod/web-0.
	Object   string `json:"object"`
	Count    int    `json:"count"`
	LastSeen string `json:"last_seen"`
}

func (item EventItem) troubled() bool { return item.Type == "Warning" }

type eventsInput struct {
	NamespaceParam
	FieldSelector string `json:"field_selector" doc:"As kubectl's --field-selector, such as type=Warning,involvedObject.name=web-0"`
}

func getEvents(ctx context.Context, c call, in eventsInput) (infra.Answer[Listed[EventItem]], error) {
	selector, err := cluster.ParseEventSelector(in.FieldSelector)
	if err != nil {
		return infra.Answer[Listed[EventItem]]{}, err
	}
	events := view[cluster.Event, EventItem]{
		objectType: "events", noun: "event", trouble: "of type Warning", item: eventItem, narrowBy: "field_selector",
		byAge: func(a, b cluster.Event) int { return a.LastSeen().Compare(b.LastSeen()) },
	}
	return events.get(ctx, c, selection[cluster.Event]{
		NamespaceParam: in.NamespaceParam, matches: func(_ cluster.Object, event cluster.Event) bool { return selector.Matches(event) },
	})
}

func eventItem(o cluster.Object, event cluster.Event) EventItem {
	return EventItem{
		Identity: identityOf(o), Type: event.Type, Reason: event.Reason, Message: event.Message,
		Object: text.Join("/", event.InvolvedObject.Kind, event.InvolvedObject.Name), Count: event.Times(),
		LastSeen: event.LastSeen().UTC().Format(time.RFC3339),
	}
}
