package azdolive

import (
	"context"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/live"
)

const octetStream = "application/octet-stream"

// fetchBytes gets an artifact or attachment, its catalogue, or one of its members.
func (a *Origin) fetchBytes(ctx context.Context, req providers.Request) (*providers.Response, error) {
	switch req.Ref.Class {
	case azdo.ClassArtifact:
		return a.fetchArtifact(ctx, req.Ref)
	case azdo.ClassAttachment:
		return a.fetchAttachment(ctx, req)
	case azdo.ClassArtifactCatalog, azdo.ClassAttachmentCatalog:
		return a.deriveCatalog(ctx, req)
	default:
		return a.fetchMember(ctx, req)
	}
}

func (a *Origin) fetchArtifact(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	artifact, err := a.freshArtifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	link, err := a.downloadLink(ref, artifact)
	if err != nil {
		return nil, err
	}
	answer, err := a.GetChecked(ctx, live.Call{Ref: ref, URL: link.String(), Accept: "application/zip"}, func(r *live.Reply, head []byte) error {
		if !text.IsZip(head) && live.IsHTML(r.Header, head) {
			return r.Denied("sent a web page in place of the zip")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return opaque(ref, archive.CheckStream(answer), answer), nil
}

func (a *Origin) fetchAttachment(ctx context.Context, req providers.Request) (*providers.Response, error) {
	call := a.attachmentsAPI(req.Ref, req.Ref.AttachmentID)
	call.Accept, call.RedirectDenies = octetStream, false
	answer, err := a.GetChecked(ctx, call, func(r *live.Reply, head []byte) error {
		if !live.IsHTML(r.Header, head) {
			return nil
		}
		// Only now does the name matter, and only the list has it.
		attachments, err := azdo.Attachments(ctx, req.Related, req.Ref.Resource)
		if err != nil {
			return blameShared(req.Ref, err)
		}
		var name string
		if i := slices.IndexFunc(attachments, func(row azdo.Attachment) bool { return row.ID == req.Ref.AttachmentID }); i >= 0 {
			name = attachments[i].FileName
		}
		return refuseSignIn(r, head, name)
	})
	if err != nil {
		return nil, err
	}
	return opaque(req.Ref, answer, answer), nil
}

// fetchSingleFile asks for one file of an artifact without its archive. It can fail with errMayBeArchive.
func (a *Origin) fetchSingleFile(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	artifact, err := a.freshArtifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	link, err := a.singleFileLink(ref, artifact)
	if err != nil {
		return nil, err
	}
	answer, err := a.GetChecked(ctx, live.Call{Ref: ref, URL: link, Accept: octetStream}, func(r *live.Reply, head []byte) error {
		if isContainer(artifact) && live.MediaType(r.Header) == "application/json" && folderListing().Match(head) {
			return r.Errorf(providers.NotFound, "has a folder there, not a file; select its files with a member pattern")
		}
		if !isContainer(artifact) && mayBeArchive(head, artifact.Name, ref.MemberPath) {
			return errMayBeArchive
		}
		return refuseSignIn(r, head, ref.MemberPath)
	})
	if err != nil {
		return nil, err
	}
	return opaque(ref, answer, answer), nil
}

var (
	folderListing = text.LazyRegexp(`(?s)^\W*\{\s*"count"\s*:.*"containerId"`)
	signInTitle   = text.LazyRegexp(`(?is)<title>[^<]*\bsign[ -]?in\b`)
	serviceSignIn = text.LazyRegexp(`(?is)<title>\s*(azure devops[^<]*\|\s*sign in|sign in to your account)\s*</title>`)
)

// refuseSignIn tells a sign-in page from the file with that name, which may itself be a web page.
func refuseSignIn(r *live.Reply, head []byte, name string) error {
	if live.IsHTML(r.Header, head) && (serviceSignIn().Match(head) || !isPageName(name) && looksServed(r.Header, head)) {
		return r.Denied("sent a web page in place of the file")
	}
	return nil
}

func isPageName(name string) bool {
	return slices.Contains([]string{".html", ".htm", ".xhtml", ".shtml"}, strings.ToLower(path.Ext(name)))
}

// looksServed is false for a stored file, such as a template, that merely starts as a page does.
func looksServed(header http.Header, head []byte) bool {
	return live.MediaType(header) == "text/html" || signInTitle().Match(head)
}

func opaque(ref providers.Ref, from io.Reader, owner io.Closer) *providers.Response {
	return &providers.Response{Body: &blamingBody{ref: ref, from: from, Closer: owner}, Opaque: true}
}

// blamingBody reports the faults of an archive as failures of the resource that is being read.
type blamingBody struct {
	ref  providers.Ref
	from io.Reader
	io.Closer
	// err is kept, so that no reader above can mistake a failure for the end.
	err error
}

func (b *blamingBody) Read(p []byte) (n int, err error) {
	if b.err == nil {
		n, err = b.from.Read(p)
		b.err = archive.Blame(b.ref, err)
	}
	return n, b.err
}

// blameShared is blame for an error from the cache, which other callers may also hold.
func blameShared(ref providers.Ref, err error) error {
	if failure := providers.AsError(err); failure != nil && failure.Provider != providers.LocalProvider {
		return live.Blame(ref, new(*failure))
	}
	return err
}
