package azdo

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

// holders finds the builds of Helix jobs and test attachments, whose keys name none. Each of its maps is nil until it
// has been read.
type holders struct {
	in     providers.Evidence
	detail providers.Detail

	mu sync.Mutex
	// senders remembers the answer for each Helix job.
	senders map[string]providers.Key
	// listed and mentioned have the Helix jobs that builds' lists and timelines name. testRuns is by testRunName.
	listed, mentioned, testRuns map[string]providers.Key
}

func (h *holders) of(ctx context.Context, ref providers.Ref) (build providers.Key, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case ref.JobID != "":
		if build, known := h.senders[ref.JobID]; known {
			return build, nil
		}
		if build, err = h.senderOf(ctx, ref.JobID); err == nil {
			h.senders[ref.JobID] = build
		}
	case ref.RunID != 0:
		err = h.read(ctx, &h.testRuns, ClassBuild, h.testRunsOf)
		build = h.testRuns[testRunName(ref.Resource, ref.RunID)]
	}
	return build, err
}

// senderOf goes by a build's list of jobs, then by the job's own properties. Timelines are large, so they come last.
func (h *holders) senderOf(ctx context.Context, jobID string) (providers.Key, error) {
	err := h.read(ctx, &h.listed, helix.ClassBuildJobs, h.jobsListedIn)
	if err != nil || h.listed[jobID] != "" {
		return h.listed[jobID], err
	}
	job, err := helix.Reader{Source: h.in.Source, JobID: jobID}.Job(ctx)
	if ids, ok := namedSender(job); ok {
		return ClassBuild.Of(ids).Key(), nil
	}
	if err = providers.Optional(err); err == nil && h.detail == providers.Causes {
		err = h.read(ctx, &h.mentioned, ClassBuild, h.jobsMentionedBy)
	}
	// A job can name its project and build, and leave out the organisation.
	named := strings.ToLower(job.Property("Project") + "/" + job.Property("BuildId"))
	return cmp.Or(h.mentioned[named], h.mentioned[jobID]), err
}

// nameFinder returns the names that a resource ties to its build. What cannot be read ties nothing.
type nameFinder func(context.Context, providers.Ref) ([]string, error)

// read fills a map from every held resource of a class, unless it has been filled.
func (h *holders) read(ctx context.Context, into *map[string]providers.Key, class *providers.Class, find nameFinder) error {
	if *into != nil {
		return nil
	}
	builds := map[string]providers.Key{}
	prefix, _, _ := strings.Cut(class.Pattern, "/{")
	err := providers.EachHeld(ctx, h.in.Catalog, providers.Key(prefix), []*providers.Class{class}, func(ref providers.Ref) error {
		names, err := find(ctx, ref)
		build := ClassBuild.Of(ref.Resource).Key()
		for _, name := range names {
			builds[strings.ToLower(name)] = build
		}
		return providers.Optional(err)
	})
	if err == nil {
		*into = builds
	}
	return err
}

func (h *holders) jobsListedIn(ctx context.Context, list providers.Ref) (ids []string, _ error) {
	jobs, err := helix.BuildJobs(ctx, h.in.Source, list.Resource)
	for _, job := range jobs {
		ids = append(ids, job.Name)
	}
	return ids, err
}

// jobsMentionedBy starts with the name that a job would give the build.
func (h *holders) jobsMentionedBy(ctx context.Context, build providers.Ref) ([]string, error) {
	ids := []string{fmt.Sprint(build.Project, "/", build.BuildID)}
	timeline, _, err := readerOf(h.in.Source, build).Timeline(ctx, "")
	for _, record := range timeline.Records {
		for _, issue := range record.Issues {
			for _, mention := range helix.Mentions(issue.Message) {
				ids = append(ids, mention.JobID)
			}
		}
	}
	return ids, err
}

func (h *holders) testRunsOf(ctx context.Context, build providers.Ref) (names []string, _ error) {
	runs, err := providers.All(readerOf(h.in.Source, build).TestRuns(ctx))
	for _, run := range runs {
		names = append(names, testRunName(build.Resource, run.ID))
	}
	return names, err
}

func testRunName(project providers.Resource, id int64) string {
	return project.Org + "/" + project.Project + "/" + strconv.FormatInt(id, 10)
}

func namedSender(job helix.Job) (ids providers.Resource, ok bool) {
	collection, err := url.Parse(job.Property("CollectionUri"))
	if err != nil {
		return ids, false
	}
	ids.Org, ids.Project = path.Base(collection.Path), job.Property("Project")
	if org, old := strings.CutSuffix(collection.Hostname(), ".visualstudio.com"); old {
		ids.Org = org
	}
	ids.BuildID, _ = strconv.ParseInt(job.Property("BuildId"), 10, 64)
	return ids, ids.BuildID > 0 && ids.Project != "" && strings.Trim(ids.Org, "./") != ""
}
