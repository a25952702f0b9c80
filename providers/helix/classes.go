// Package helix describes the evidence of Helix, the service that runs .NET's tests: its keys and models, typed
// readers over a providers.Source, and what the data means. It does no I/O of its own.
package helix

import (
	"time"

	"github.com/hlx/hlx/providers"
)

// Provider is the first segment of every key here.
const Provider = "helix"

// PublicURL is the public service, which /api/ follows.
const PublicURL = "https://helix.dot.net"

// URLVariable gives the address of another server.
const URLVariable = "HLX_HELIX_URL"

const (
	jobKey  = Provider + "/jobs/{jobId}"
	itemKey = jobKey + "/workitems/{workItem}"

	brief  = 15 * time.Second
	long   = 4 * time.Hour
	stored = 7 * 24 * time.Hour
)

// The resources of Helix. The query of ClassBuildJobs is the jobs' source, as SourceOf makes it.
var (
	ClassJob = &providers.Class{
		Pattern: jobKey, Operation: "get_helix_job", Running: brief, Finished: long,
		Roles: providers.RoleJob | providers.RoleOutlives,
	}
	ClassWorkItems = ofJob(jobKey+"/workitems", "list_helix_work_items", brief, long)
	ClassWorkItem  = ofJob(itemKey, "get_helix_work_item", brief, long).As(providers.RoleLeaf)
	ClassConsole   = ofJob(itemKey+"/console", "get_helix_console_log", 0, stored).As(providers.RoleLog)
	ClassFiles     = ofJob(itemKey+"/files", "list_helix_work_item_files", 2*brief, long)
	ClassFile      = ofJob(itemKey+"/files/{fileName}", "download_helix_file", long, stored).As(providers.RoleFile)
	ClassLink      = &providers.Class{
		Pattern: Provider + "/links/{query}", Operation: "download_helix_file", Running: brief,
		Roles: providers.RoleFile,
	}
	ClassBuildJobs = &providers.Class{
		Pattern: Provider + "/builds/{org}/{project}/{buildId}/{query}", Operation: "list_helix_jobs_by_build",
		Owner: "azdo/{org}/{project}/builds/{buildId}", Finished: long,
	}
)

// Classes lists every resource.
func Classes() []*providers.Class {
	return []*providers.Class{ClassJob, ClassWorkItems, ClassWorkItem, ClassConsole, ClassFiles, ClassFile, ClassLink, ClassBuildJobs}
}

func ofJob(pattern, operation string, running, finished time.Duration) *providers.Class {
	return &providers.Class{Pattern: pattern, Operation: operation, Owner: jobKey, Running: running, Finished: finished}
}
