// Package azdo describes Azure DevOps evidence: its keys and models, typed readers over a providers.Source, and what
// the data means. It does no I/O of its own.
package azdo

import (
	"time"

	"github.com/hlx/hlx/providers"
)

// Provider is the first segment of every key here.
const Provider = "azdo"

const (
	projectKey    = Provider + "/{org}/{project}"
	buildKey      = projectKey + "/builds/{buildId}"
	artifactKey   = buildKey + "/artifacts/{artifactId}"
	attachmentsOf = projectKey + "/testruns/{runId}/results/{resultId}/subresults/{subResultId}/attachments"
	attachmentKey = attachmentsOf + "/{attachmentId}"

	brief  = 15 * time.Second
	listed = 30 * time.Second
	hour   = time.Hour
	long   = 4 * time.Hour
	stored = 7 * 24 * time.Hour
	// A finished build can be retried. Its record, which vouches for all else of it, is therefore read again soon.
	recheck = 2 * time.Minute
)

// The resources of Azure DevOps. In attachment keys, result 0 is the run itself and sub-result 0 the result itself.
var (
	ClassBuild           = providers.NewClass(buildKey, "get_build", "", brief, recheck).As(providers.RoleRun)
	ClassTimeline        = ofBuild("/timeline", "get_timeline", 0, long).As(providers.RoleJobList)
	ClassEarlierTimeline = ofBuild("/timelines/{timelineId}", "get_timeline", brief, long).As(providers.RoleJobList)
	ClassLogList         = ofBuild("/logs", "list_build_logs", brief, long)
	ClassLog             = ofBuild("/logs/{logId}", "get_build_log", brief, long).As(providers.RoleLog | providers.RolePartial)
	ClassChanges         = ofBuild("/changes/pages/{page}", "list_build_changes", long, long).As(providers.RoleLeaf)
	ClassArtifacts       = ofBuild("/artifacts", "list_artifacts", brief, long)
	ClassTestRuns        = ofBuild("/testruns/pages/{page}", "list_test_runs", brief, hour).As(providers.RoleOutlives)
	ClassTestResults     = ofBuild("/testruns/{runId}/outcomes/{outcomes}/pages/{page}", "list_test_results", brief, hour).Within(ofAllOutcomes)
	ClassTestResult      = ofBuild("/testruns/{runId}/results/{resultId}", "get_test_result", brief, hour)
	ClassAttachments     = providers.NewClass(attachmentsOf, "list_test_attachments", "", brief, hour)

	ClassArtifact          = download(artifactKey+"/content", "download_bytes", buildKey).As(providers.RoleFile)
	ClassArtifactCatalog   = download(artifactKey+"/members", "catalog_azdo_members", buildKey).Within(archiveOf)
	ClassArtifactMember    = download(artifactKey+"/members/{memberPath}", "download_member", buildKey).As(providers.RoleLeaf).Within(archiveOf)
	ClassAttachment        = download(attachmentKey+"/content", "download_bytes", "").As(providers.RoleFile)
	ClassAttachmentCatalog = download(attachmentKey+"/members", "catalog_azdo_members", "").Within(archiveOf)
	ClassAttachmentMember  = download(attachmentKey+"/members/{memberPath}", "download_member", "").As(providers.RoleLeaf).Within(archiveOf)
)

// The commits that led to a build. The query is an earlier build's id, base...target, or one commit. name is a repository's id.
var (
	ClassChangesSince = ofBuild("/since/{query}", "list_changes_between", long, long).As(providers.RoleLeaf)
	ClassDiff         = ofBuild("/repositories/{name}/diffs/{query}", "diff_commits", long, stored).As(providers.RoleLeaf)
	ClassCommitFiles  = ofBuild("/repositories/{name}/commits/{query}", "list_commit_changes", long, stored).As(providers.RoleLeaf)
)

// The resources of build queries. A list's query is its filter as the provider is sent it, and a set's is a hash.
var (
	ClassDefinitions = ofProject("/definitions/{query}/pages/{page}", "list_definitions").As(providers.RoleLookup)
	ClassBuildList   = ofProject("/buildlists/{query}/pages/{page}", "list_builds").As(providers.RoleRunList)
	ClassBuildSet    = ofProject("/buildsets/{query}", "list_builds").As(providers.RoleSet)
)

// Classes lists every resource.
func Classes() []*providers.Class {
	return []*providers.Class{
		ClassBuild, ClassTimeline, ClassEarlierTimeline, ClassLogList, ClassLog, ClassChanges, ClassArtifacts,
		ClassTestRuns, ClassTestResults, ClassTestResult, ClassAttachments,
		ClassArtifact, ClassArtifactCatalog, ClassArtifactMember,
		ClassAttachment, ClassAttachmentCatalog, ClassAttachmentMember,
		ClassDefinitions, ClassBuildList, ClassBuildSet,
		ClassChangesSince, ClassDiff, ClassCommitFiles,
	}
}

func ofProject(suffix, operation string) *providers.Class {
	return providers.NewClass(projectKey+suffix, operation, "", listed, listed)
}

func ofBuild(suffix, operation string, running, finished time.Duration) *providers.Class {
	return providers.NewClass(buildKey+suffix, operation, buildKey, running, finished)
}

func download(pattern, operation, owner string) *providers.Class {
	return providers.NewClass(pattern, operation, owner, hour, stored)
}

// archiveOf names the archive that a catalogue or member belongs to.
func archiveOf(part providers.Ref) providers.Ref {
	if part.BuildID != 0 {
		return ClassArtifact.Of(part.Resource)
	}
	return ClassAttachment.Of(part.Resource)
}

func ofAllOutcomes(results providers.Ref) providers.Ref {
	results.Outcomes = AllOutcomes().String()
	return results
}
