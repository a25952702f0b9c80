package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/snapshot"
)

// Push validates a snapshot and uploads what the repository lacks of it. The reference's tag, and then any more, move
// only once all of it is there.
func Push(ctx context.Context, path, reference string, options Options, moreTags ...string) (*Transfer, error) {
	r, err := connect(reference, options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if strings.Contains(r.Reference.Reference, ":") {
		return nil, fmt.Errorf("%s names a digest, which is the result of a push; give a tag", r.Reference)
	}
	dir, contents, err := r.validFolder(ctx, path, options.Snapshot)
	if err != nil {
		return nil, err
	}
	// The artifact has no time of its own, so the same files always give the same digest.
	artifact := ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest, ArtifactType: ArtifactType,
		Config: ocispec.DescriptorEmptyJSON, Annotations: map[string]string{IDAnnotation: contents.ID},
	}
	if err := r.pushBlob(ctx, artifact.Config, bytes.NewReader(artifact.Config.Data)); err != nil {
		return nil, r.explain("push", err)
	}
	for _, file := range append([]manifest.File{{Name: snapshot.ManifestName}}, snapshot.FilesIn(dir, contents)...) {
		layer, err := r.pushFile(ctx, dir, file)
		if err != nil {
			return nil, r.explain("push", err)
		}
		artifact.Layers = append(artifact.Layers, layer)
	}
	encoded, err := json.Marshal(artifact)
	if err != nil {
		return nil, err
	}
	described := content.NewDescriptorFromBytes(artifact.MediaType, encoded)
	for _, tag := range append([]string{r.Reference.Reference}, moreTags...) {
		if err := r.PushReference(ctx, described, bytes.NewReader(encoded), tag); err != nil {
			return nil, r.explain("push", err)
		}
	}
	return r.transfer(described.Digest, contents.ID, path, artifact.Layers), nil
}

// validFolder resolves a bundle or a latest file first, so that what is validated is what is sent. A shared
// pack that the repository has is not sent, so it is not read.
func (r *repository) validFolder(ctx context.Context, path string, options snapshot.Options) (string, manifest.Contents, error) {
	opened, err := snapshot.Open(path, options)
	if err != nil {
		return "", manifest.Contents{}, err
	}
	defer opened.Close()
	if len(opened.Header().Snapshot.Packs) > 0 {
		options.IsKnownSound = func(file manifest.File) bool {
			exists, _ := r.Blobs().Exists(ctx, layerOf(file)) // The push reports a failure.
			return exists
		}
	}
	report, err := snapshot.Validate(ctx, opened.Dir(), options)
	if err == nil && !report.Valid {
		err = fmt.Errorf("%s is not valid, so nothing was pushed: %w", path, report.Errors[0])
	}
	return opened.Dir(), opened.Header().Snapshot.Contents, err
}

// pushFile computes the digest only of the manifest, which has those of the rest.
func (r *repository) pushFile(ctx context.Context, dir string, described manifest.File) (ocispec.Descriptor, error) {
	layer := layerOf(described)
	layer.Annotations = map[string]string{ocispec.AnnotationTitle: described.Name}
	file, err := os.Open(filepath.Join(dir, filepath.FromSlash(described.Name)))
	if err != nil {
		return layer, err
	}
	defer file.Close()
	if described.SHA256 == "" {
		digester := digest.SHA256.Digester()
		if layer.Size, err = io.Copy(digester.Hash(), file); err != nil {
			return layer, err
		}
		layer.Digest = digester.Digest()
	}
	return layer, r.pushBlob(ctx, layer, io.NewSectionReader(file, 0, layer.Size))
}

func (r *repository) pushBlob(ctx context.Context, blob ocispec.Descriptor, data io.Reader) error {
	if exists, err := r.Blobs().Exists(ctx, blob); exists || err != nil {
		return err
	}
	return r.Blobs().Push(ctx, blob, data)
}
