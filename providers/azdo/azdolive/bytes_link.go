package azdolive

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/live"
)

const containersVersion = "4.1-preview.4"

// storageHosts may be asked for an artifact, though never with the token.
var storageHosts = []string{".blob.core.windows.net", ".vsblob.dev.azure.com", ".visualstudio.com", ".vsblob.vsassets.io"}

// containerData is a Container artifact's resource.data: the container's id and the artifact's folder in it.
var containerData = text.LazyRegexp(`^#/(\d+)/(.+?)/?$`)

func isContainer(artifact azdo.Artifact) bool {
	return strings.EqualFold(artifact.Resource.Type, "Container")
}

func withID(artifacts []azdo.Artifact, id int64) (azdo.Artifact, bool) {
	if i := slices.IndexFunc(artifacts, func(artifact azdo.Artifact) bool { return artifact.ID == id }); i >= 0 {
		return artifacts[i], true
	}
	return azdo.Artifact{}, false
}

// freshArtifact asks the provider, since a stored link has lost its signature. It asks for the whole list because
// a re-run can repeat a name.
func (a *Origin) freshArtifact(ctx context.Context, ref providers.Ref) (azdo.Artifact, error) {
	var list valueList[azdo.Artifact]
	// The list is metered under its own key, so that it does not count towards the download's size.
	listing := a.api(azdo.ClassArtifacts.Of(ref.Resource), nil, "build", "builds", ref.BuildID, "artifacts")
	if _, err := a.GetJSON(ctx, listing, &list); err != nil {
		return azdo.Artifact{}, live.Blame(ref, err)
	}
	artifact, found := withID(list.rows, ref.ArtifactID)
	switch {
	case !found:
		return artifact, ref.Errorf(providers.NotFound, "build %d has no artifact %d; it may have expired or been deleted by a re-run",
			ref.BuildID, ref.ArtifactID)
	case !isContainer(artifact) && !strings.EqualFold(artifact.Resource.Type, "PipelineArtifact"):
		return artifact, ref.Errorf(providers.NotFound, "artifact %.80q is of type %.40q, which has no bytes that the service can send",
			artifact.Name, artifact.Resource.Type)
	}
	return artifact, nil
}

// downloadLink returns the address of an artifact's zip, if it is on a host that serves artifacts.
func (a *Origin) downloadLink(ref providers.Ref, artifact azdo.Artifact) (*url.URL, error) {
	link, err := url.Parse(artifact.Resource.DownloadURL)
	if err != nil || link.Hostname() == "" {
		return nil, ref.Errorf(providers.InvalidResponse, "artifact %.80q has no usable downloadUrl", artifact.Name)
	}
	link.User = nil
	if isContainer(artifact) && live.IsLoopback(a.Base) && !live.IsLoopback(link) {
		// A recording names the host that it came from, and this zip is also a route of the server's own.
		query := url.Values{"artifactName": {artifact.Name}, "$format": {"zip"}}
		return url.Parse(a.api(ref, query, "build", "builds", ref.BuildID, "artifacts").URL)
	}
	isStorage := link.Scheme == "https" &&
		slices.ContainsFunc(storageHosts, func(suffix string) bool { return strings.HasSuffix(live.OriginOf(link), suffix+":443") })
	if isStorage || a.Trusts(a.Base, ref, link) || live.IsLoopback(a.Base) && live.IsLoopback(link) {
		return link, nil
	}
	return nil, ref.Errorf(providers.InvalidResponse, "hlx will not fetch artifact %.80q from %s, which is not this organisation's server or its storage",
		artifact.Name, live.Shown(link))
}

func (a *Origin) singleFileLink(ref providers.Ref, artifact azdo.Artifact) (string, error) {
	if isContainer(artifact) {
		data := containerData().FindStringSubmatch(artifact.Resource.Data)
		if data == nil {
			return "", ref.Errorf(providers.InvalidResponse, "artifact %.80q names no container; select the file with a member pattern instead", artifact.Name)
		}
		query := url.Values{"itemPath": {data[2] + "/" + ref.MemberPath}, "isShallow": {"true"}}
		return a.orgAddress(ref.Org, live.WithVersion(query, containersVersion), "_apis", "resources", "Containers", data[1]), nil
	}
	link, err := a.downloadLink(ref, artifact)
	if err != nil {
		return "", err
	}
	// Whatever else the query holds may be a signature, so it is kept as it was written.
	kept := slices.DeleteFunc(strings.Split(link.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(strings.ToLower(pair), "=")
		return slices.Contains([]string{"", "format", "$format", "%24format", "subpath"}, name)
	})
	wanted := url.Values{"format": {"file"}, "subPath": {"/" + ref.MemberPath}}
	link.RawQuery = strings.Join(append(kept, strings.ReplaceAll(wanted.Encode(), "+", "%20")), "&")
	return link.String(), nil
}
