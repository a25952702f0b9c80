package helixlive

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/live"
)

// staleLink lists how storage refuses a link that has expired or lacks its signature. 409 is the answer of an
// account that allows no anonymous reads.
var staleLink = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusConflict, http.StatusGone}

// fetchFile downloads an upload by the link in a fresh listing, since a stored link has lost its signature. The
// API's own route refuses names that are not ASCII, so it serves only where the link cannot be used.
func (h *Origin) fetchFile(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	link, err := h.listedLink(ctx, ref)
	if err != nil {
		return nil, err
	}
	response, err := h.Download(ctx, h.fileCall(ref, link))
	if link == nil || !slices.Contains(staleLink, live.StatusOf(err)) {
		return response, err
	}
	fresh, err := h.listedLink(ctx, ref)
	if err != nil {
		return nil, err
	}
	if fresh != nil && (!fresh.Query().Has("sig") || fresh.RawQuery == link.RawQuery) {
		if err := h.sign(ctx, ref, fresh); err != nil {
			return nil, err
		}
	}
	return h.Download(ctx, h.fileCall(ref, fresh))
}

func (h *Origin) fileCall(ref providers.Ref, link *url.URL) live.Call {
	if link == nil {
		return h.itemAPI(ref, "files", ref.FileName)
	}
	return live.Call{Ref: ref, URL: link.String()}
}

// listedLink returns the link of the file that ref names, or nil if the listing has none that can be followed.
func (h *Origin) listedLink(ctx context.Context, ref providers.Ref) (*url.URL, error) {
	var files []helix.File
	// The listing is metered under its own key, so that it does not count towards the file's size.
	if _, err := h.GetJSON(ctx, h.itemAPI(helix.ClassFiles.Of(ref.Resource), "files"), &files); err != nil {
		return nil, live.Blame(ref, err)
	}
	i := slices.IndexFunc(files, func(file helix.File) bool { return file.Name == ref.FileName })
	if i < 0 {
		return nil, ref.Errorf(providers.NotFound, "%s: the work item has no such file; helix_files lists those that it has",
			live.Clean(h.Subject(ref)))
	}
	if link, err := url.Parse(files[i].Link); err == nil && h.Forbids(h.Base, link) == "" {
		return link, nil
	}
	return nil, nil
}

// sign gives a link the read signature of a private job's container, if the caller may have it.
func (h *Origin) sign(ctx context.Context, ref providers.Ref, link *url.URL) error {
	credential, err := h.Credential(ctx)
	if err != nil || credential.Token == "" {
		return err
	}
	var results struct {
		Container string `json:"ResultsUri"`
		Signature string `json:"ResultsUriRSAS"`
	}
	_, err = h.GetJSON(ctx, h.jobAPI(helix.ClassJob.Of(ref.Resource), "results"), &results)
	if providers.IsKind(err, providers.NotFound) || providers.IsKind(err, providers.AccessDenied) {
		return nil
	}
	if err != nil {
		return live.Blame(ref, err)
	}
	// The signature comes as a query, with or without its "?" or the URL before that.
	signature := results.Signature[strings.Index(results.Signature, "?")+1:]
	if container, err := url.Parse(results.Container); err == nil && signature != "" && live.OriginOf(container) == live.OriginOf(link) {
		link.RawQuery = signature
	}
	return nil
}

func (h *Origin) fetchLink(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	link := helix.LinkOf(ctx)
	if link == nil {
		return nil, fmt.Errorf("%s holds only part of its address, so it must be opened with helix.OpenLink", ref.Key())
	}
	return h.Download(ctx, live.Call{Ref: ref, URL: link.String(), Given: true})
}
