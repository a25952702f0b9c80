package download

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// openArchive opens the whole archive in place of ref, which was not collected. Without it, the answer stays miss.
func (r *run) openArchive(ctx context.Context, ref providers.Ref, miss error) (*archive.Zip, error) {
	if r.whole == nil {
		body, err := r.Source.Open(ctx, r.target.Whole().Key())
		if providers.IsKind(err, providers.NotInSnapshot) {
			return nil, miss
		}
		if failure := providers.AsError(err); failure != nil {
			// Live, the archive's failure is reported as that of what was asked for.
			failure.Operation, failure.Resource = ref.Class.Operation, ref.Resource
		}
		if err != nil {
			return nil, err
		}
		r.whole, r.scrubber = body, scrub.New(scrub.Options{KeepSecretShapes: r.KeepSecretShapes})
	}
	zip, err := archive.OpenBody(r.whole, r.target.root())
	return zip, archive.Blame(ref, err)
}

func (r *run) closeArchive() {
	if r.whole != nil {
		r.whole.Close()
	}
}

func (r *run) deriveCatalog(ctx context.Context, miss error) (catalog, error) {
	ref := r.target.Catalog()
	zip, err := r.openArchive(ctx, ref, miss)
	if err != nil {
		return catalog{}, err
	}
	entry, err := r.measure(ctx, ref, zip.WriteCatalog)
	return catalog{entry: entry, header: zip.Header(), members: zip.Members(), Closer: keepOpen}, err
}

func (r *run) deriveMember(ctx context.Context, ref providers.Ref, claim *providers.Claim, miss error) (content, error) {
	zip, err := r.openArchive(ctx, ref, miss)
	if providers.IsKind(err, providers.NotInSnapshot) && !r.listed {
		return content{}, r.explainMiss(ctx, ref, miss)
	}
	if err != nil {
		return content{}, err
	}
	_, member, err := zip.Extract(ref.MemberPath)
	if err != nil {
		return content{}, archive.Blame(ref, err)
	}
	if err := claim.Resize(member.Bytes); err != nil {
		return content{}, err
	}
	write := func(to io.Writer) error {
		from, _, err := zip.Extract(ref.MemberPath)
		if err == nil {
			// A member that was collected has been scrubbed, and one that is derived must be the same.
			_, err = archive.Scrubber{Text: r.scrubber}.Copy(ctx, to, from)
		}
		return err
	}
	entry, err := r.measure(ctx, ref, write)
	if err == nil {
		err = claim.Resize(entry.Size)
	}
	return content{entry: entry, write: write, Closer: keepOpen}, err
}

// keepOpen is the Closer of what is derived: the archive serves the next member too.
var keepOpen = io.NopCloser(nil)

// explainMiss tells a member that was not collected from one that a collected catalogue shows can never be.
func (r *run) explainMiss(ctx context.Context, ref providers.Ref, miss error) error {
	list, err := r.openCatalog(ctx)
	if err != nil {
		return miss
	}
	defer list.Close()
	for member, err := range list.members {
		switch {
		case err != nil, member.Path == ref.MemberPath && member.Refused == "":
			return miss
		case member.Path == ref.MemberPath:
			return archive.Blame(ref, member.Err())
		}
	}
	return archive.Blame(ref, fmt.Errorf("%w: %.200q", archive.ErrNoMember, ref.MemberPath))
}

// measure runs write once to check and describe what it gives.
func (r *run) measure(ctx context.Context, ref providers.Ref, write func(io.Writer) error) (providers.Entry, error) {
	entry := providers.Entry{Key: ref.Key(), Final: r.whole.Entry().Final, FetchedAt: r.whole.Entry().FetchedAt}
	hash := sha256.New()
	err := write(writerFunc(func(p []byte) (int, error) {
		entry.Size += int64(len(p))
		hash.Write(p)
		return len(p), ctx.Err()
	}))
	entry.Digest = hex.EncodeToString(hash.Sum(nil))
	return entry, archive.Blame(ref, err)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
