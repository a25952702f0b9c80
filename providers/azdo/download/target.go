// Package download gets artifacts and test attachments, whole or by archive member, within byte budgets. It reads
// only a providers.Source, so the tools, live or in replay, and the collector share it.
package download

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// Target is one artifact or attachment.
type Target struct {
	providers.Resource
	Name string
	// kind is an artifact's resource type.
	kind string
	// size is an attachment's listed size, or 0.
	size int64
}

// Artifact returns the target for a row of a build's artifact list.
func Artifact(build azdo.BuildRef, artifact azdo.Artifact) Target {
	target := Target{Resource: build.IDs(), Name: artifact.Name, kind: artifact.Resource.Type}
	target.ArtifactID = artifact.ID
	return target
}

// Attachment returns the target for a row of the attachment list of the run, result or sub-result that owner names.
func Attachment(owner providers.Resource, attachment azdo.Attachment) Target {
	owner.AttachmentID = attachment.ID
	target := Target{Resource: azdo.ClassAttachment.Of(owner).Resource, Name: attachment.FileName}
	if attachment.Size != nil {
		target.size = *attachment.Size
	}
	return target
}

func (t Target) isArtifact() bool { return t.BuildID != 0 }

// IsZip reports whether the target should have members: it is an artifact, or an attachment named as a zip.
func (t Target) IsZip() bool { return t.isArtifact() || strings.EqualFold(path.Ext(t.Name), ".zip") }

// Downloadable is false for an artifact that only points elsewhere, such as to a file share.
func (t Target) Downloadable() bool { return !t.isArtifact() || t.singleFileMode() != "" }

func (t Target) singleFileMode() string {
	switch strings.ToLower(t.kind) {
	case "pipelineartifact":
		return "pipeline_file"
	case "container":
		return "container_file"
	}
	return ""
}

// Whole names the target's own bytes.
func (t Target) Whole() providers.Ref { return t.ref(azdo.ClassArtifact, azdo.ClassAttachment) }

// Catalog names the list of its members.
func (t Target) Catalog() providers.Ref {
	return t.ref(azdo.ClassArtifactCatalog, azdo.ClassAttachmentCatalog)
}

// Member names one member.
func (t Target) Member(memberPath string) providers.Ref {
	t.MemberPath = memberPath
	return t.ref(azdo.ClassArtifactMember, azdo.ClassAttachmentMember)
}

func (t Target) ref(ofArtifact, ofAttachment *providers.Class) providers.Ref {
	if t.isArtifact() {
		return ofArtifact.Of(t.Resource)
	}
	return ofAttachment.Of(t.Resource)
}

// root is the top folder that the service puts in an artifact's zip.
func (t Target) root() string {
	if t.isArtifact() {
		return t.Name
	}
	return ""
}

// Identity names the target within its project, such as build:42:artifact:7.
func (t Target) Identity() string {
	if t.isArtifact() {
		return fmt.Sprintf("build:%d:artifact:%d", t.BuildID, t.ArtifactID)
	}
	owner := fmt.Sprintf("run:%d:%s:%d", t.RunID, t.scope(), t.ResultID)
	if t.SubResultID != 0 {
		owner += fmt.Sprintf(":sub:%d", t.SubResultID)
	}
	return fmt.Sprintf("%s:attachment:%d", owner, t.AttachmentID)
}

func (t Target) scope() tools.Null {
	switch {
	case t.isArtifact():
		return ""
	case t.ResultID == 0:
		return "run"
	}
	return "result"
}

// FileName is the name under which the whole target would be saved.
func (t Target) FileName() string {
	if t.isArtifact() {
		return t.Name + ".zip"
	}
	return t.Name
}

// Selection says what to take from a target. Its zero value takes the whole.
type Selection struct {
	// MemberPath is one member's exact path, and MemberGlob a pattern for any number. Give at most one.
	MemberPath, MemberGlob string
}

// Whole reports whether no member is selected.
func (s Selection) Whole() bool { return s == Selection{} }

// Validate refuses a selection that no archive can answer.
func (s Selection) Validate() error {
	switch {
	case s.Whole():
		return nil
	case s.MemberPath != "" && s.MemberGlob != "":
		return errors.New("give memberPath or memberPattern, not both")
	}
	return archive.ValidatePath(cmp.Or(s.MemberPath, s.MemberGlob))
}
