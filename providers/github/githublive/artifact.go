package githublive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"strings"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
	"github.com/hlx/hlx/providers/live"
)

// artifactRecord is never stored. It has a key of its own so that it does not count towards the download's size.
var artifactRecord = &providers.Class{Pattern: github.Provider + "/{owner}/{repo}/artifacts/{artifactId}"}

// fetchArtifact checks the bytes as they arrive, since what is stored of a text file has been scrubbed.
func (g *Origin) fetchArtifact(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	digest, err := g.artifactDigest(ctx, ref)
	if err != nil {
		return nil, err
	}
	// The link to storage lasts a minute, so it is never kept.
	answer, err := g.GetChecked(ctx, g.api(ref, nil, "actions", "artifacts", ref.ArtifactID, "zip"), func(r *live.Reply, head []byte) error {
		// An artifact can be one web page, uploaded as it is, but only storage serves those.
		if !r.Trusted {
			return nil
		}
		return r.RefusePage(head)
	})
	if err != nil {
		return nil, err
	}
	response := &providers.Response{Body: answer, Opaque: true}
	if want, known := strings.CutPrefix(strings.ToLower(digest), "sha256:"); known {
		response.Body = &digestedBody{ReadCloser: answer, ref: ref, want: want, hash: sha256.New()}
	}
	return response, nil
}

// artifactDigest reads the artifact's own row of the list, since its key does not name the run. Old uploads have none.
func (g *Origin) artifactDigest(ctx context.Context, ref providers.Ref) (string, error) {
	record := live.Object[github.Artifact]{Marks: []string{"id"}}
	_, err := g.GetJSON(ctx, g.api(artifactRecord.Of(ref.Resource), nil, "actions", "artifacts", ref.ArtifactID), &record)
	if providers.IsKind(err, providers.NotFound) || providers.IsKind(err, providers.AccessDenied) {
		// The download's own refusal says more.
		return "", nil
	}
	return record.Value.Digest, live.Blame(ref, err)
}

// digestedBody fails in place of io.EOF unless its bytes have the wanted SHA-256.
type digestedBody struct {
	io.ReadCloser
	ref  providers.Ref
	want string
	hash hash.Hash
}

func (b *digestedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.hash.Write(p[:n])
	if err != io.EOF {
		return n, err
	}
	if got := hex.EncodeToString(b.hash.Sum(nil)); got != b.want {
		return n, b.ref.Errorf(providers.InvalidResponse,
			"artifact %d arrived with the SHA-256 %s, and GitHub's digest is %.64q, so it was cut short or altered; check any proxy, then try again",
			b.ref.ArtifactID, got, b.want)
	}
	return n, err
}
