package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/text"
)

// Event is an event, whether it was written through the core API or through events.k8s.io.
type Event struct {
	Metadata              Metadata
	InvolvedObject        struct{ Kind, Namespace, Name, UID, APIVersion, ResourceVersion, FieldPath string }
	Type, Reason, Message string
	Source                struct{ Component string }
	ReportingComponent    string

	Count                                    int
	FirstTimestamp, LastTimestamp, EventTime time.Time
	Series                                   struct {
		Count            int
		LastObservedTime time.Time
	}
}

// LastSeen is when the event last happened.
func (e Event) LastSeen() time.Time {
	created, _ := time.Parse(time.RFC3339, e.Metadata.CreationTimestamp) // Without one the time stays zero.
	return cmp.Or(e.Series.LastObservedTime, e.LastTimestamp, e.EventTime, e.FirstTimestamp, created)
}

// Times is how often it happened.
func (e Event) Times() int { return cmp.Or(e.Series.Count, e.Count, 1) }

// fields are those by which an API server selects events.
func (e Event) fields() map[string]string {
	object := e.InvolvedObject
	return map[string]string{
		"metadata.name": e.Metadata.Name, "metadata.namespace": e.Metadata.Namespace, "reason": e.Reason, "type": e.Type,
		"source": cmp.Or(e.Source.Component, e.ReportingComponent), "reportingComponent": e.ReportingComponent,
		"involvedObject.kind": object.Kind, "involvedObject.namespace": object.Namespace, "involvedObject.name": object.Name,
		"involvedObject.uid": object.UID, "involvedObject.apiVersion": object.APIVersion,
		"involvedObject.resourceVersion": object.ResourceVersion, "involvedObject.fieldPath": object.FieldPath,
	}
}

// EventSelector is requirements on an event's fields that must all hold.
type EventSelector []fieldRequirement

type fieldRequirement struct {
	field, value string
	equal        bool
}

// fieldTerm matches a field, an operator, a value in which a backslash escapes \ , and =, and what ends it.
var fieldTerm = text.LazyRegexp(`^([^!=,]*)(!=|==|=)((?:[^\\,=]|\\[\\,=])*)(?:,|$)`)

// ParseEventSelector reads the grammar of kubectl's --field-selector. Unlike kubectl it ignores spaces around a term's parts.
func ParseEventSelector(text string) (EventSelector, error) {
	var selector EventSelector
	known, unescape := Event{}.fields(), strings.NewReplacer(`\\`, `\`, `\,`, ",", `\=`, "=")
	for rest := strings.TrimLeft(text, ", "); rest != ""; {
		match := fieldTerm().FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("%.200q is not a field selector; one looks like type=Warning,involvedObject.name!=web", text)
		}
		field := strings.TrimSpace(match[1])
		if _, ok := known[field]; !ok {
			return nil, fmt.Errorf("events cannot be selected by %.80q; use %s", field, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		selector = append(selector, fieldRequirement{field: field, value: unescape.Replace(strings.TrimSpace(match[3])), equal: match[2] != "!="})
		rest = strings.TrimLeft(rest[len(match[0]):], ", ")
	}
	return selector, nil
}

// Matches reports whether an event is selected.
func (s EventSelector) Matches(event Event) bool {
	fields := event.fields()
	return !slices.ContainsFunc(s, func(r fieldRequirement) bool { return (fields[r.field] == r.value) != r.equal })
}
