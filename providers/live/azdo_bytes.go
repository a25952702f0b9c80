package live

import (
	"context"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

const octetStream = "application/octet-stream"

// fetchBytes gets an artifact or attachment, its catalogue, or one of its members.
func (a *Azdo) fetchBytes(ctx context.Context, req providers.Request) (*providers.Response, error) {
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

func (a *Azdo) fetchArtifact(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	artifact, err := a.freshArtifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	link, err := a.downloadLink(ref, artifact)
	if err != nil {
		return nil, err
	}
	answer, err := a.getChecked(ctx, call{ref: ref, url: link.String(), accept: "application/zip"}, func(r *reply, head []byte) error {
		if !text.IsZip(head) && isHTML(r.header, head) {
			return r.denied("sent a web page in place of the zip")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return opaque(ref, archive.CheckStream(answer), answer), nil
}

func (a *Azdo) fetchAttachment(ctx context.Context, req providers.Request) (*providers.Response, error) {
	call := a.attachmentsAPI(req.Ref, req.Ref.AttachmentID)
	call.accept, call.redirectDenies = octetStream, false
	answer, err := a.getChecked(ctx, call, func(r *reply, head []byte) error {
		if !isHTML(r.header, head) {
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
		return r.refuseSignIn(head, name)
	})
	if err != nil {
		return nil, err
	}
	return opaque(req.Ref, answer, answer), nil
}

// fetchSingleFile asks for one file of an artifact without its archive. It can fail with errMayBeArchive.
func (a *Azdo) fetchSingleFile(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	artifact, err := a.freshArtifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	link, err := a.singleFileLink(ref, artifact)
	if err != nil {
		return nil, err
	}
	answer, err := a.getChecked(ctx, call{ref: ref, url: link, accept: octetStream}, func(r *reply, head []byte) error {
		if isContainer(artifact) && mediaType(r.header) == "application/json" && folderListing.Match(head) {
			return r.errorf(providers.NotFound, "has a folder there, not a file; select its files with a member pattern")
		}
		if !isContainer(artifact) && mayBeArchive(head, artifact.Name, ref.MemberPath) {
			return errMayBeArchive
		}
		return r.refuseSignIn(head, ref.MemberPath)
	})
	if err != nil {
		return nil, err
	}
	return opaque(ref, answer, answer), nil
}

// getChecked is get for a download whose first bytes must pass a check.
func (a *Azdo) getChecked(ctx context.Context, call call, check func(r *reply, head []byte) error) (*reply, error) {
	answer, err := a.get(ctx, call)
	if err != nil {
		return nil, err
	}
	head, err := answer.head()
	if err == nil {
		err = check(answer, head)
	}
	if err != nil {
		answer.Close()
		return nil, err
	}
	return answer, nil
}

var (
	folderListing = regexp.MustCompile(`(?s)^\W*\{\s*"count"\s*:.*"containerId"`)
	signInTitle   = regexp.MustCompile(`(?is)<title>[^<]*\bsign[ -]?in\b`)
	serviceSignIn = regexp.MustCompile(`(?is)<title>\s*(azure devops[^<]*\|\s*sign in|sign in to your account)\s*</title>`)
)

// refuseSignIn tells a sign-in page from the file with that name, which may itself be a web page.
func (r *reply) refuseSignIn(head []byte, name string) error {
	if isHTML(r.header, head) && (serviceSignIn.Match(head) || !isPageName(name) && looksServed(r.header, head)) {
		return r.denied("sent a web page in place of the file")
	}
	return nil
}

func isPageName(name string) bool {
	return slices.Contains([]string{".html", ".htm", ".xhtml", ".shtml"}, strings.ToLower(path.Ext(name)))
}

// looksServed is false for a stored file, such as a template, that merely starts as a page does.
func looksServed(header http.Header, head []byte) bool {
	return mediaType(header) == "text/html" || signInTitle.Match(head)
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
		return blame(ref, new(*failure))
	}
	return err
}
