package helixtools

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

// maxListsForLink bounds the file lists that are read for one link, since a stale one costs a request.
const maxListsForLink = 10

// openStorageLink opens a link from helix_files as the upload that it names: the listed link has lost its signature,
// and a snapshot holds the bytes by name. Any other link is opened as it is.
func openStorageLink(ctx context.Context, env *tools.Env, link *url.URL) (providers.Body, error) {
	lists, err := likelyLists(ctx, env.Catalog, link)
	if err != nil {
		return nil, err
	}
	for _, list := range lists {
		job := helix.Reader{Source: env.Source, JobID: list.JobID}
		// A list that cannot be read now only fails to name the link.
		files, _ := job.Files(ctx, list.WorkItem)
		at := slices.IndexFunc(files, func(file helix.File) bool { return sameBlob(file.Link, link) })
		// A retried item lists a name again, and the name stands for the first.
		if at >= 0 && !slices.ContainsFunc(files[:at], func(file helix.File) bool { return file.Name == files[at].Name }) {
			return job.File(ctx, list.WorkItem, files[at].Name)
		}
	}
	if env.Caller.Remote {
		return nil, errUnlistedLink
	}
	return helix.OpenLink(ctx, env.Source, link)
}

// likelyLists returns the held file lists that may have the link. Storage paths usually hold the item's name and the
// start of the job's id, so lists that fit both come first.
func likelyLists(ctx context.Context, held providers.Catalog, link *url.URL) ([]providers.Resource, error) {
	var both, either []providers.Resource
	for entry, err := range held.List(ctx, helix.Provider+"/jobs") {
		if err != nil {
			return nil, err
		}
		ref, err := helix.ClassFiles.Parse(entry.Key)
		if err != nil || entry.Failure != nil {
			continue
		}
		jobStart, _, _ := strings.Cut(ref.JobID, "-")
		switch ofJob, ofItem := strings.Contains(link.Path, jobStart), strings.Contains(link.Path, "/"+ref.WorkItem+"/"); {
		case ofJob && ofItem:
			both = append(both, ref.Resource)
		case ofJob || ofItem:
			either = append(either, ref.Resource)
		}
	}
	lists := slices.Concat(both, either)
	return lists[:min(len(lists), maxListsForLink)], nil
}

func sameBlob(listed string, link *url.URL) bool {
	other, err := url.Parse(listed)
	return err == nil && strings.EqualFold(other.Host, link.Host) && other.Path == link.Path
}
