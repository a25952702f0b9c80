package collect

import (
	"cmp"
	"context"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/download"
	"github.com/hlx/hlx/providers/helix"
)

const phaseBytes = "azdo_bytes"

func (w *walker) FetchFiles(ctx context.Context) bool {
	w.downloadHelixFiles(ctx)
	if w.wantsArtifactBytes() {
		w.downloadArtifacts(ctx)
	}
	if w.options.DownloadTestAttachments != "" {
		w.downloadAttachments(ctx)
	}
	return w.wantsArtifactBytes() || w.options.DownloadTestAttachments != ""
}

func (w *walker) wantsArtifactBytes() bool {
	o := w.options
	return w.DownloadArtifacts != "" || o.DownloadArtifactMembers != "" || o.ArtifactByteScope != scopeAuto || o.ArtifactByteMode != scopeAuto
}

func (w *walker) downloadHelixFiles(ctx context.Context) {
	text.Sort(w.failedItems, func(a, b providers.Resource) int {
		return cmp.Or(cmp.Compare(a.JobID, b.JobID), cmp.Compare(a.WorkItem, b.WorkItem))
	})
	for _, item := range w.failedItems {
		job := helix.Reader{Source: w.Held, JobID: item.JobID}
		// The list was read once already, and verify reports one that has been lost since.
		files, _ := job.Files(context.WithoutCancel(ctx), item.WorkItem)
		for _, file := range files {
			s := helixStep("file-download", helix.ClassFile, item)
			s.ID, s.Phase, s.Ref = s.ID+":"+file.Name, "helix_files", job.FileRef(item.WorkItem, file.Name)
			s.Settled = true
			s.Optional = w.options.DownloadHelixFiles == "" || !providers.MatchName(w.options.DownloadHelixFiles, file.Name)
			w.Once(s.ID, func() { w.Download(ctx, s, "download-helix-files") })
		}
	}
}

func (w *walker) downloadArtifacts(ctx context.Context) {
	o := w.options
	selected := o.ArtifactByteScope == scopeSelected || o.ArtifactByteScope == scopeAuto && w.DownloadArtifacts != ""
	var selection download.Selection
	if o.DownloadArtifactMembers != "" || o.ArtifactByteMode == modeMembers || o.ArtifactByteMode == scopeAuto && !selected {
		selection.MemberGlob = cmp.Or(o.DownloadArtifactMembers, "**/Build.binlog")
	}
	held := w.reader(w.Held)
	artifacts, err := held.Artifacts(ctx)
	if err != nil {
		// The list's own attempt, or the stop of the collection, is the gap.
		return
	}
	if !selected {
		timeline, _, _ := held.Timeline(ctx, "")
		artifacts = logsOfFailedJobs(timeline, artifacts, o.Plan)
	}
	d := w.newDownloads("artifacts", azdo.ClassArtifact, scopeAuto)
	for _, artifact := range artifacts {
		if providers.MatchName(cmp.Or(w.DownloadArtifacts, "*"), artifact.Name) {
			d.run(ctx, download.Artifact(w.ref, artifact), selection)
		}
	}
	d.finish(selected || w.DownloadArtifacts != "" || o.DownloadArtifactMembers != "")
}

func logsOfFailedJobs(timeline azdo.Timeline, artifacts []azdo.Artifact, options azdo.PlanOptions) []azdo.Artifact {
	const prefix = "Logs_Build_"
	options.ArtifactPattern, options.ArtifactJobPrefix, options.JobResults = prefix+"*", cmp.Or(options.ArtifactJobPrefix, prefix), nil
	plan, matched := azdo.NewPlan(timeline, artifacts, options), map[int64]bool{}
	for _, entry := range plan.Entries {
		for _, candidate := range entry.Candidates {
			matched[candidate.ArtifactID] = matched[candidate.ArtifactID] || !slices.Contains(plan.MonitorRecordIDs, entry.JobID)
		}
	}
	return slices.DeleteFunc(artifacts, func(artifact azdo.Artifact) bool { return !matched[artifact.ID] })
}

// downloadAttachments walks the attachments of every run and of every failed result, whatever the test scope.
func (w *walker) downloadAttachments(ctx context.Context) {
	if w.TestScope == providers.ScopeNone {
		w.testRuns = w.listTestRuns(ctx)
		w.Wait()
	}
	d := w.newDownloads("attachments", azdo.ClassAttachment, w.options.AttachmentContentKind)
	for _, run := range w.testRuns {
		ids := w.ref.IDs()
		ids.RunID = run.ID
		d.runAttachments(ctx, run, ids)
		for result, err := range w.reader(w.Held).TestResults(ctx, run.ID, azdo.FailureOutcomes()) {
			if err != nil {
				break
			}
			ids.ResultID, ids.SubResultID = result.ID, 0
			d.runAttachments(ctx, run, ids)
			if !wantsSubResults(result) {
				continue
			}
			for _, sub := range w.fetchFailedSubResults(ctx, run, ids) {
				ids.SubResultID = sub.ID
				d.runAttachments(ctx, run, ids)
			}
		}
	}
	d.finish(true)
}

func (d *downloads) runAttachments(ctx context.Context, run *testRun, owner providers.Resource) {
	w := d.walker
	w.fetchAttachmentList(ctx, run, owner, false)
	attachments, _ := azdo.Attachments(ctx, w.Held, owner)
	for _, attachment := range attachments {
		target := download.Attachment(owner, attachment)
		if !providers.MatchName(w.options.DownloadTestAttachments, attachment.FileName) {
			continue
		}
		var selection download.Selection
		if target.IsZip() {
			selection.MemberGlob = w.options.DownloadAttachmentMembers
		}
		d.run(ctx, target, selection)
	}
}
