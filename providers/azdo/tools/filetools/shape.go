package filetools

import (
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/download"
)

// envelope describes the downloads, whatever page is shown.
func (j *job) envelope() Envelope {
	limits, budget := j.limits(), tools.NewBudget(j.MaxResponseBytes)
	return Envelope{
		OK: j.tally.Failed == 0, Total: len(j.targets), ViewID: j.viewOf(j.targets...),
		Bytes: j.budget.Kept(), StreamedBytes: j.budget.Streamed(), Planning: j.tally.Planning,
		Headroom: Headroom{TotalBytes: left(limits.Total, j.budget.Kept()), StreamBytes: left(limits.Stream, j.budget.Streamed())},
		Recovery: j.portable(j.recovery()), Cache: CacheKeys{Key: j.list.Key(), CompleteKey: j.list.Key()},
		IncompleteDetails: append([]Detail{}, j.tally.details...), Note: j.note(),
		MaxResponseBytes: budget.Effective, RequestedMaxResponseBytes: budget.Requested,
	}
}

// portable names the build in full where its bare id would mean another project once the snapshot is set aside.
func (j *job) portable(recovery *Recovery) *Recovery {
	build := azdo.BuildOf(j.list.Resource)
	if recovery == nil || recovery.UnsetEnvironment == nil || recovery.Tool != DownloadArtifactsTool || build.Project == azdo.DefaultProject() {
		return recovery
	}
	recovery.Arguments.Set("buildIdOrUrl", azdo.SiteIn(j.env.Providers).WebURL(build))
	recovery.SetArgv(argvOf(&recovery.Action))
	return recovery
}

func left(limit, spent int64) *int64 {
	if limit == 0 {
		return nil
	}
	return new(max(0, limit-spent))
}

func (j *job) note() tools.Null {
	switch {
	case len(j.targets) == 0 && j.Pattern != "":
		return "No name matches pattern, so nothing was fetched."
	case len(j.targets) == 0:
		return "There is nothing to download."
	case j.MemberPattern != "" && j.tally.members == 0 && j.tally.allKept():
		return "No member matches memberPattern. It is case-sensitive, leaves out the artifact's name, and needs **/ to reach into folders."
	}
	return ""
}

// shape returns as much of the page that was asked for as fits, and if no row does, only the way to the report's file.
func (j *job) shape(report delivery.Receipt) DownloadOutput {
	budget := tools.NewBudget(j.MaxResponseBytes)
	out := DownloadOutput{Results: []DownloadRow{}, Envelope: j.envelope()}
	out.Delivery, out.Offset, out.asFile = &report, j.Offset, j.Delivery == "file" || j.Delivery == "chunked"
	if !j.All {
		out.Limit = download.Number(j.Limit)
	}
	for rows := len(j.page); !out.asFile && j.mayShow(rows); rows-- {
		if page := j.withPage(out, j.page[:rows]); budget.Fits(page) {
			return page
		}
	}
	out.Truncated = out.Total > 0
	out.Complete = !out.Truncated
	out.Continuation = ReadAction(report.EvidenceID, j.MaxResponseBytes)
	if out.Note == "" && !out.asFile {
		out.Note = tools.Null("The rows do not fit. Follow continuation" + report.OrPath("open delivery.localPath") + " for all of them, or lower limit and memberLimit.")
	}
	// Very long arguments or messages can fill the budget by themselves. The file has them.
	if !budget.Fits(out) {
		for i := range out.IncompleteDetails {
			out.IncompleteDetails[i].Message = "see the full report"
		}
	}
	if !budget.Fits(out) {
		out.Recovery = nil
	}
	return out
}

// mayShow reports whether the first rows of the page can stand for it. With all there is no next page for the rest.
func (j *job) mayShow(rows int) bool {
	whole := rows == len(j.page) && !j.overflow
	return whole || rows > 0 && !j.All
}

func (j *job) withPage(out DownloadOutput, rows []DownloadRow) DownloadOutput {
	out.Results, out.Returned = rows, len(rows)
	out.Truncated = out.Returned < out.Total || slices.ContainsFunc(rows, func(row DownloadRow) bool { return row.MembersTruncated })
	out.Complete = !out.Truncated && j.tally.allKept()
	if end := j.Offset + out.Returned; end < out.Total {
		params := j.DownloadParams
		params.Offset, params.ViewID = end, out.ViewID
		out.Next = &Next{Offset: end, Limit: j.Limit, ViewID: out.ViewID, Action: *j.action(params, nil)}
	}
	if out.Truncated {
		out.Continuation = ReadAction(out.Delivery.EvidenceID, j.MaxResponseBytes)
	}
	if out.Truncated && out.Note == "" {
		out.Note = tools.Null(fmt.Sprintf("%d of %d rows. Follow next and memberNext, or continuation for the whole report.", out.Returned, out.Total))
	}
	return out
}
