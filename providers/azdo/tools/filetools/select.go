package filetools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/download"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

// DownloadParams are the parameters that both downloads have.
type DownloadParams struct {
	Pattern             string `json:"pattern" doc:"Name glob or substring"`
	MemberPath          string `json:"memberPath" doc:"One file in the zip"`
	MemberPattern       string `json:"memberPattern" doc:"Such as **/*.binlog"`
	MemberOffset        int    `json:"memberOffset" default:"0" min:"0"`
	MemberLimit         int    `json:"memberLimit" default:"10" min:"1"`
	ContentKind         string `json:"contentKind" default:"auto" enum:"auto,logs,binlog,dump,other"`
	Offset              int    `json:"offset" default:"0" min:"0"`
	Limit               int    `json:"limit" default:"10" min:"1"`
	ViewID              string `json:"viewId" doc:"Needed with an offset"`
	MaxFileBytes        *int64 `json:"maxFileBytes" min:"1"`
	MaxArchiveBytes     *int64 `json:"maxArchiveBytes" min:"1"`
	MaxTotalBytes       *int64 `json:"maxTotalBytes" min:"1"`
	MaxTotalStreamBytes *int64 `json:"maxTotalStreamBytes" min:"1"`
	AllowLarge          bool   `json:"allowLarge" default:"false" doc:"Waive the byte caps"`
	All                 bool   `json:"all" default:"false" doc:"Select and list every row"`
	AllMembers          bool   `json:"allMembers" default:"false" doc:"List every match"`
	Delivery            string `json:"delivery" default:"auto" enum:"auto,inline,file,chunked"`
	Resume              bool   `json:"resume" default:"true"`
	MaxResponseBytes    int    `json:"maxResponseBytes" default:"12288"`
}

// DownloadArtifactsInput is the input of azdo_download_artifacts.
type DownloadArtifactsInput struct {
	azdotools.BuildParam
	ArtifactName string `json:"artifactName"`
	// ArtifactID picks one of several that a re-run gave the same name.
	ArtifactID int64 `json:"artifactId" min:"1"`
	DownloadParams
}

// DownloadAttachmentsInput is the input of azdo_download_test_attachments.
type DownloadAttachmentsInput struct {
	RunID        int64  `json:"runId" required:"true" min:"1"`
	ResultID     int64  `json:"resultId" min:"0" doc:"Omit for the run's own"`
	SubResultID  int64  `json:"subResultId" min:"0"`
	AttachmentID int64  `json:"attachmentId" min:"1"`
	Org          string `json:"org" doc:"Or a build URL"`
	Project      string `json:"project"`
	DownloadParams
}

// request is a call of either tool, once its resources are listed.
type request struct {
	DownloadParams
	// list is the resource that named the targets.
	list    providers.Ref
	targets []download.Target
	// selected is false when the caller chose nothing, so that the targets are only listed.
	selected bool
	// action repeats the call with other parameters, and for one target alone unless that is nil.
	action func(DownloadParams, *download.Target) *tools.Action
}

// DownloadArtifacts handles azdo_download_artifacts.
func DownloadArtifacts(ctx context.Context, env *tools.Env, in DownloadArtifactsInput) (DownloadOutput, error) {
	in.ArtifactName = strings.TrimSpace(in.ArtifactName)
	exact := in.ArtifactName != "" || in.ArtifactID != 0
	reader, err := in.Reader(env)
	if err = errors.Join(err, in.validate(exact, "artifactName")); err != nil {
		return DownloadOutput{}, err
	}
	artifacts, err := reader.Artifacts(ctx)
	if err != nil {
		return DownloadOutput{}, err
	}
	in.BuildParam = in.Short(env, reader.BuildRef)
	r := request{DownloadParams: in.DownloadParams, list: azdo.ClassArtifacts.Of(reader.IDs()), action: in.action}
	var names []string
	for _, artifact := range artifacts {
		names = append(names, artifact.Name)
		if (in.ArtifactID == 0 || in.ArtifactID == artifact.ID) &&
			(in.ArtifactName == "" || strings.EqualFold(in.ArtifactName, artifact.Name)) && providers.MatchName(in.Pattern, artifact.Name) {
			r.targets = append(r.targets, download.Artifact(reader.BuildRef, artifact))
		}
	}
	if exact && len(r.targets) == 0 {
		return DownloadOutput{}, r.list.Errorf(providers.NotFound, "Build %d has no artifact %s; azdo_artifacts lists those that it has.",
			reader.ID, in.wanted(names))
	}
	return r.run(ctx, env, exact)
}

func (in DownloadArtifactsInput) wanted(names []string) string {
	if in.ArtifactID != 0 {
		return fmt.Sprint(in.ArtifactID)
	}
	if hint := text.Suggest(in.ArtifactName, names); hint != "" {
		return fmt.Sprintf("%.200q (%s)", in.ArtifactName, tools.Shown(hint[1:]))
	}
	return fmt.Sprintf("%.200q", in.ArtifactName)
}

func (in DownloadArtifactsInput) action(params DownloadParams, only *download.Target) *tools.Action {
	if in.DownloadParams = params; only != nil {
		in.ArtifactID, in.ArtifactName, in.Pattern = only.ArtifactID, "", ""
	}
	return tools.ActionFor(DownloadArtifactsTool, in)
}

// DownloadAttachments handles azdo_download_test_attachments.
func DownloadAttachments(ctx context.Context, env *tools.Env, in DownloadAttachmentsInput) (DownloadOutput, error) {
	if in.SubResultID != 0 && in.ResultID == 0 {
		return DownloadOutput{}, errors.New("give the resultId that subResultId belongs to")
	}
	exact := in.AttachmentID != 0
	project, err := azdo.SiteIn(env.Providers).ParseProject(in.Org, in.Project)
	if err = errors.Join(err, in.validate(exact, "attachmentId")); err != nil {
		return DownloadOutput{}, err
	}
	in.Org, in.Project = project.Org, project.Name
	owner := providers.Resource{Org: in.Org, Project: in.Project, RunID: in.RunID, ResultID: in.ResultID, SubResultID: in.SubResultID}
	attachments, err := azdo.Attachments(ctx, env.Source, owner)
	if err != nil {
		return DownloadOutput{}, err
	}
	r := request{DownloadParams: in.DownloadParams, list: azdo.ClassAttachments.Of(owner), action: in.action}
	for _, attachment := range attachments {
		if (!exact || in.AttachmentID == attachment.ID) && providers.MatchName(in.Pattern, attachment.FileName) {
			r.targets = append(r.targets, download.Attachment(owner, attachment))
		}
	}
	if exact && len(r.targets) == 0 {
		return DownloadOutput{}, r.list.Errorf(providers.NotFound,
			"There is no attachment %d on that run or result; azdo_test_attachments lists those that it has.", in.AttachmentID)
	}
	return r.run(ctx, env, exact)
}

func (in DownloadAttachmentsInput) action(params DownloadParams, only *download.Target) *tools.Action {
	if in.DownloadParams = params; only != nil {
		in.AttachmentID, in.Pattern = only.AttachmentID, ""
	}
	return tools.ActionFor(DownloadAttachmentsTool, in)
}

// maxPatternBytes is twice the longest name that a file system takes.
const maxPatternBytes = 512

// validate refuses what needs no request to be seen as wrong. exact says whether the named selector is given.
func (p DownloadParams) validate(exact bool, selector string) error {
	switch {
	case exact && p.Pattern != "":
		return fmt.Errorf("give %s or pattern, not both", selector)
	case len(p.Pattern) > maxPatternBytes:
		return fmt.Errorf("pattern is longer than the limit of %d bytes", maxPatternBytes)
	case (p.Offset > 0 || p.MemberOffset > 0) && p.ViewID == "":
		return errors.New("an offset needs the viewId of the first page; follow next or memberNext")
	case p.All && p.Offset > 0:
		return errors.New("all lists every row, so it takes no offset")
	case p.MemberOffset > 0 && (p.AllMembers || p.members().Whole()):
		return errors.New("memberOffset needs memberPattern, and cannot go with allMembers")
	}
	return p.members().Validate()
}

func (p DownloadParams) members() download.Selection {
	return download.Selection{MemberPath: p.MemberPath, MemberGlob: p.MemberPattern}
}

func (p DownloadParams) limits() providers.Limits {
	value := func(limit *int64) int64 {
		if limit == nil || p.AllowLarge {
			return 0
		}
		return *limit
	}
	return providers.Limits{
		File: value(p.MaxFileBytes), Archive: value(p.MaxArchiveBytes), Total: value(p.MaxTotalBytes), Stream: value(p.MaxTotalStreamBytes),
	}
}
