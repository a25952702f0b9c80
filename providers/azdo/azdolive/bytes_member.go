package azdolive

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

func (a *Origin) deriveCatalog(ctx context.Context, req providers.Request) (*providers.Response, error) {
	whole, err := req.Related.Open(ctx, req.Ref.Class.Wider(req.Ref).Key())
	if err != nil {
		return nil, blameShared(req.Ref, err)
	}
	zip, err := a.openZip(ctx, req, whole)
	if err != nil {
		whole.Close()
		return nil, err
	}
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		writer.CloseWithError(archive.Blame(req.Ref, zip.WriteCatalog(writer)))
	}()
	return &providers.Response{Body: &catalogBody{PipeReader: reader, done: done, whole: whole}}, nil
}

// catalogBody owns the goroutine that writes it, and the archive that it reads.
type catalogBody struct {
	*io.PipeReader
	done  <-chan struct{}
	whole providers.Body
}

func (b *catalogBody) Close() error {
	b.PipeReader.Close()
	<-b.done
	return b.whole.Close()
}

// fetchMember prefers an archive that is held, then a request for the one file, and last the whole archive.
func (a *Origin) fetchMember(ctx context.Context, req providers.Request) (*providers.Response, error) {
	ref := req.Ref
	if err := archive.ValidatePath(ref.MemberPath); err != nil {
		return nil, ref.Errorf(providers.NotFound, "%v", err)
	}
	whole, held := req.Related.Peek(ctx, ref.Class.Wider(ref).Key())
	if !held && ref.Class == azdo.ClassArtifactMember {
		if file, err := a.fetchSingleFile(ctx, ref); !errors.Is(err, errMayBeArchive) {
			return file, err
		}
	}
	if !held {
		var err error
		if whole, err = req.Related.Open(ctx, ref.Class.Wider(ref).Key()); err != nil {
			return nil, blameShared(ref, err)
		}
	}
	content, err := a.extract(ctx, req, whole)
	if err != nil {
		whole.Close()
		return nil, err
	}
	return opaque(ref, content, whole), nil
}

var errMayBeArchive = errors.New("the server may have sent the archive in place of one of its files")

// zipFormats are the extensions of files that are zips themselves.
const zipFormats = ".zip .nupkg .snupkg .vsix .appx .msix .jar .war .ear .aar .apk .aab .ipa .whl .docx .xlsx .pptx"

// mayBeArchive reports whether an answer that starts with head could be from a server that ignores format=file. A zip
// passes for the member only if that is named as one, and its first entry is neither in the artifact's folder nor the
// member itself. A false alarm costs only the download of the archive.
func mayBeArchive(head []byte, artifactName, memberPath string) bool {
	const nameLengthAt, nameAt = 26, 30
	if !bytes.HasPrefix(head, []byte(text.ZipMember)) || len(head) < nameAt {
		// An empty zip has only its end record.
		return bytes.HasPrefix(head, []byte(text.ZipEnd))
	}
	nameEnd := min(len(head), nameAt+int(binary.LittleEndian.Uint16(head[nameLengthAt:])))
	first, member := strings.ToLower(string(head[nameAt:nameEnd])), strings.ToLower(memberPath)
	return !slices.Contains(strings.Fields(zipFormats), path.Ext(member)) ||
		strings.HasPrefix(first, strings.ToLower(artifactName)+"/") || path.Base(first) == path.Base(member)
}

func (a *Origin) extract(ctx context.Context, req providers.Request, whole providers.Body) (io.Reader, error) {
	zip, err := a.openZip(ctx, req, whole)
	if err != nil {
		return nil, err
	}
	content, member, err := zip.Extract(req.Ref.MemberPath)
	if err != nil {
		return nil, archive.Blame(req.Ref, err)
	}
	return fileio.Interruptible(ctx, content), providers.Admit(ctx, member.Bytes)
}

// openZip leaves out the top folder of an artifact's zip, which has the artifact's name.
func (a *Origin) openZip(ctx context.Context, req providers.Request, whole providers.Body) (*archive.Zip, error) {
	var artifact azdo.Artifact
	if req.Ref.BuildID != 0 {
		listed, err := azdo.Reader{Source: req.Related, BuildRef: azdo.BuildOf(req.Ref.Resource)}.Artifacts(ctx)
		if err != nil {
			return nil, blameShared(req.Ref, err)
		}
		var found bool
		if artifact, found = withID(listed, req.Ref.ArtifactID); !found {
			if artifact, err = a.freshArtifact(ctx, req.Ref); err != nil {
				return nil, err
			}
		}
	}
	zip, err := archive.OpenBody(whole, artifact.Name)
	return zip, archive.Blame(req.Ref, err)
}
