package providers

import (
	"reflect"
	"strings"
)

// Resource holds the identifiers of one resource. Which are set depends on its Class.
type Resource struct {
	Org          string `json:"org,omitempty"`
	Project      string `json:"project,omitempty"`
	BuildID      int64  `json:"buildId,omitempty"`
	TimelineID   string `json:"timelineId,omitempty"`
	LogID        int64  `json:"logId,omitempty"`
	RunID        int64  `json:"runId,omitempty"`
	ResultID     int64  `json:"resultId,omitempty"`
	SubResultID  int64  `json:"subResultId,omitempty"`
	Outcomes     string `json:"outcomes,omitempty"`
	ArtifactID   int64  `json:"artifactId,omitempty"`
	AttachmentID int64  `json:"attachmentId,omitempty"`
	MemberPath   string `json:"memberPath,omitempty"`
	JobID        string `json:"jobId,omitempty"`
	WorkItem     string `json:"workItem,omitempty"`
	FileName     string `json:"fileName,omitempty"`
	// RepoOwner, Repo, Attempt and Job are GitHub's. Its jobs have numbers, where Helix's JobID is text.
	RepoOwner string `json:"owner,omitempty"`
	Repo      string `json:"repo,omitempty"`
	Attempt   int64  `json:"attempt,omitempty"`
	Job       int64  `json:"job,omitempty"`
	// Path is relative to a GitOps checkout. The others name what a cluster holds, or what a program is to do.
	Path       string `json:"path,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	ObjectType string `json:"objectType,omitempty"`
	Name       string `json:"name,omitempty"`
	Container  string `json:"container,omitempty"`
	Program    string `json:"program,omitempty"`
	Action     string `json:"action,omitempty"`
	// Query is the canonical text of the filter that defines a list.
	Query string `json:"query,omitempty"`
	// Page counts from 0.
	Page int64 `json:"page,omitempty"`

	Key      Key       `json:"key,omitempty"`
	Recovery *Recovery `json:"recovery,omitempty"`
}

// fieldIndex has the place of each of Resource's fields, by its name in JSON.
var fieldIndex = func() map[string]int {
	places := map[string]int{}
	for i, field := range reflect.VisibleFields(reflect.TypeFor[Resource]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		places[name] = i
	}
	return places
}()

// field returns the text or number that a pattern names.
func (r *Resource) field(name string) reflect.Value {
	place, known := fieldIndex[name]
	if !known {
		panic("a key's pattern has {" + name + "}, which is no field of Resource")
	}
	return reflect.ValueOf(r).Elem().Field(place)
}

// ignoresCase reports whether providers treat the named identifier alike in any letter case.
func ignoresCase(name string) bool {
	return name == "org" || name == "project" || name == "timelineId" || name == "jobId" || name == "owner" || name == "repo"
}
