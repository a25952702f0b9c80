package collector

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// isScrubbedByOldRules reports whether a snapshot may hold secrets that must not be copied into a new one.
func isScrubbedByOldRules(s *snapshot.Snapshot) bool {
	return s.Header().Redaction.Version < scrub.Version
}

// rescrubbed returns a working copy of a snapshot, scrubbed by today's rules. It lasts until the cache is closed.
func (c *collection) rescrubbed(ctx context.Context, old *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	m, err := old.ReadManifest()
	if err != nil {
		return nil, err
	}
	dir, err := c.cache.WorkDir()
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, "bodies"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := scrub.New(scrub.Options{Credentials: c.cache.Secrets(), KeepSecretShapes: c.KeepSecretShapes && !m.Redaction.SecretShapes})
	r := &rescrubbing{classes: c.classes, old: old, manifest: m, text: text, file: file, changed: map[providers.Key]rescrubbedBody{}}
	if err := r.scrubBodies(ctx); err != nil {
		return nil, fmt.Errorf("scrub %s by today's rules: %w", old.Dir(), err)
	}
	r.mendManifest()
	path := filepath.Join(dir, "snapshot")
	if err := snapshot.Write(ctx, path, r.evidence.sorted(), m); err != nil {
		return nil, err
	}
	return snapshot.Open(path, snapshot.Options{})
}

// rescrubbing is the Source of the bodies that it has scrubbed, which lie one after another in its file.
type rescrubbing struct {
	classes  []*providers.Class
	old      *snapshot.Snapshot
	manifest *manifest.Manifest
	text     *scrub.Scrubber
	file     *os.File
	evidence union
	changed  map[providers.Key]rescrubbedBody
}

type rescrubbedBody struct {
	entry  providers.Entry
	offset int64
	record store.Record
	counts scrub.Counts
	// growth is the change of size.
	growth int64
}

func (r *rescrubbing) scrubBodies(ctx context.Context) error {
	for entry, err := range r.old.List(ctx, "") {
		if err != nil {
			return err
		}
		if entry.Failure != nil {
			entry.Failure.Message = r.text.String(entry.Failure.Message)
			r.evidence = append(r.evidence, sourced{&entry, openerOf(r.old)})
			continue
		}
		body, err := r.scrubBody(ctx, entry)
		if err != nil {
			return err
		}
		r.changed[entry.Key] = body
		r.evidence = append(r.evidence, sourced{new(body.entry), openerOf(r)})
	}
	return nil
}

func (r *rescrubbing) scrubBody(ctx context.Context, entry providers.Entry) (scrubbed rescrubbedBody, err error) {
	body, err := r.old.Open(ctx, entry.Key)
	if err != nil {
		return scrubbed, err
	}
	defer body.Close()
	if scrubbed.offset, err = r.file.Seek(0, io.SeekCurrent); err != nil {
		return scrubbed, err
	}
	frames := store.NewWriter(r.file)
	if scrubbed.counts, err = r.copy(ctx, frames, body); err != nil {
		return scrubbed, err
	}
	record, digest, err := frames.Finish()
	scrubbed.record, scrubbed.growth, scrubbed.entry = record, record.Size()-entry.Size, entry
	scrubbed.entry.Digest, scrubbed.entry.Size, scrubbed.entry.Lines = digest.String(), record.Size(), record.Lines()
	return scrubbed, err
}

func (r *rescrubbing) copy(ctx context.Context, dst io.Writer, body providers.Body) (scrub.Counts, error) {
	ref, err := providers.Resolve(r.classes, body.Entry().Key)
	if err != nil || !strings.HasPrefix(ref.Class.Operation, "download_") {
		return r.text.Copy(dst, providers.NewReader(body))
	}
	files := archive.Scrubber{Text: r.text, TextOnly: ref.Class.Is(providers.RoleReport) && !r.wasAskedFor(ref.Key())}
	counts, err := files.Copy(ctx, dst, providers.NewReader(body))
	if errors.Is(err, archive.ErrRefused) {
		_, err = io.WriteString(dst, archive.WithheldNotice)
		counts = scrub.Counts{archive.Withheld: 1}
	}
	return counts, err
}

// wasAskedFor errs towards keeping an artifact's binaries, since it cannot be fetched again.
func (r *rescrubbing) wasAskedFor(key providers.Key) bool {
	options := r.manifest.Command.Options
	return options == nil || options.DownloadAzdoArtifacts != "" || slices.Contains(options.IncludeKey, string(key))
}

// Open implements providers.Source.
func (r *rescrubbing) Open(_ context.Context, key providers.Key) (providers.Body, error) {
	body := r.changed[key]
	return store.NewBody(body.entry, body.record, io.NewSectionReader(r.file, body.offset, body.record.StoredSize())), nil
}

// mendManifest gives the attempts their new digests, and counts the new masks for the snapshot and for each member.
func (r *rescrubbing) mendManifest() {
	m := r.manifest
	members := map[int64]*manifest.Member{}
	for i := range m.Builds {
		members[m.Builds[i].BuildID] = &m.Builds[i]
	}
	for i := range m.Attempts {
		a := &m.Attempts[i]
		if a.Error != nil {
			a.Error.Message = r.text.String(a.Error.Message)
		}
		body, held := r.changed[a.CacheKey]
		if !held || a.Bytes == nil {
			continue
		}
		*a.Bytes += body.growth
		if a.SHA256 != "" {
			a.SHA256 = body.entry.Digest
		}
		if member := members[a.Resource.BuildID]; member != nil {
			member.Masked = scrub.Counts(member.Masked).Plus(body.counts)
		}
	}
	for i := range m.IncompleteDetails {
		m.IncompleteDetails[i].Message = r.text.String(m.IncompleteDetails[i].Message)
	}
	counts := archive.CountsOf(m.Redaction)
	for _, body := range r.changed {
		counts = counts.Plus(body.counts)
	}
	m.Redaction = archive.Redaction(counts, m.Redaction.SecretShapes)
}
