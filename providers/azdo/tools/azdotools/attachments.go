package azdotools

import (
	"context"
	"errors"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// TestAttachmentsInput is the input of azdo_test_attachments.
type TestAttachmentsInput struct {
	RunID       int64  `json:"runId" required:"true" min:"1"`
	ResultID    int64  `json:"resultId" min:"0" doc:"Omit for the run's own files"`
	SubResultID int64  `json:"subResultId" min:"0"`
	Project     string `json:"project" doc:"Default public"`
	Org         string `json:"org" doc:"Default dnceng-public; a build URL gives org and project"`
	Top         int    `json:"top" default:"100" min:"1" doc:"Most rows"`
}

// AttachmentRow is one attachment.
type AttachmentRow struct {
	ID          int64          `json:"id"`
	FileName    tools.Null     `json:"fileName"`
	Size        *int64         `json:"size"`
	Comment     tools.Null     `json:"comment"`
	URL         tools.Null     `json:"url"`
	CreatedDate providers.Time `json:"createdDate"`
}

// TestAttachments handles azdo_test_attachments.
func TestAttachments(ctx context.Context, env *tools.Env, in TestAttachmentsInput) (List[AttachmentRow], error) {
	return firstRows(ctx, env, in, in.Top, AttachmentRows)
}

// AttachmentRows returns the whole list, whatever Top is.
func AttachmentRows(ctx context.Context, env *tools.Env, in TestAttachmentsInput) (Rows[AttachmentRow], error) {
	if in.SubResultID != 0 && in.ResultID == 0 {
		return Rows[AttachmentRow]{}, errors.New("subResultId needs the resultId that it belongs to; azdo_test_results shows both")
	}
	project, err := azdo.SiteIn(env.Providers).ParseProject(in.Org, in.Project)
	ids := providers.Resource{Org: project.Org, Project: project.Name, RunID: in.RunID, ResultID: in.ResultID, SubResultID: in.SubResultID}
	attachments := unpaged(func() ([]azdo.Attachment, error) { return azdo.Attachments(ctx, env.Source, ids) })
	return rowsOf(azdo.ClassAttachments.Of(ids), attachments, attachmentRow), err
}

func attachmentRow(attachment azdo.Attachment) AttachmentRow {
	return AttachmentRow{
		ID: attachment.ID, FileName: tools.Shown(attachment.FileName), Size: attachment.Size,
		Comment: tools.Shown(attachment.Comment), URL: tools.Shown(attachment.URL), CreatedDate: attachment.CreatedDate,
	}
}
