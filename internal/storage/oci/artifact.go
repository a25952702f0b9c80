// Package oci pushes snapshots to OCI registries and pulls them back. docs/snapshots.md describes the artifact.
package oci

import (
	"fmt"
	"slices"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/hlx/hlx/snapshot"
)

// What marks an artifact as a snapshot, and says which.
const (
	ArtifactType = "application/vnd.hlx.snapshot.v1"
	IDAnnotation = "hlx.snapshot.id"
)

// maxArtifactBytes bounds the OCI manifest, which is a few KiB.
const maxArtifactBytes = 1 << 20

// part is one file of a snapshot, and one layer.
type part struct {
	name, mediaType string
	maxBytes        int64
}

var parts = []part{
	{snapshot.ManifestName, "application/vnd.hlx.snapshot.manifest.v1+json", 2 << 30},
	{snapshot.IndexName, "application/vnd.hlx.snapshot.index.v1", snapshot.MaxBundleBytes},
	{snapshot.PackName, "application/vnd.hlx.snapshot.pack.v1", snapshot.MaxBundleBytes},
}

// derivedType is that of each derived file's layer. They follow the parts, and are found by their digests.
const derivedType = "application/vnd.hlx.snapshot.derived.v1"

// Transfer describes a snapshot that was pushed or pulled.
type Transfer struct {
	// Reference is the repository with the tag or digest that was asked for, and Pinned the same with Digest.
	Reference string `json:"reference"`
	Pinned    string `json:"pinned"`
	Digest    string `json:"digest"`
	ID        string `json:"id"`
	Path      string `json:"path"`
	// Bytes is the size of its files.
	Bytes int64 `json:"bytes"`
}

func (r *repository) transfer(artifact digest.Digest, id, path string, layers []ocispec.Descriptor) *Transfer {
	pinned := r.Reference
	pinned.Reference = artifact.String()
	return &Transfer{Reference: r.Reference.String(), Pinned: pinned.String(), Digest: artifact.String(), ID: id, Path: path, Bytes: sizeOf(layers)}
}

func sizeOf(layers []ocispec.Descriptor) (bytes int64) {
	for _, layer := range layers {
		bytes += layer.Size
	}
	return bytes
}

// layersOf returns the layer of each part, and then those of derived files. It goes by media type, so no name from a registry becomes a path.
func layersOf(artifact ocispec.Manifest) ([]ocispec.Descriptor, error) {
	var layers []ocispec.Descriptor
	for _, part := range parts {
		i := slices.IndexFunc(artifact.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == part.mediaType })
		if i < 0 {
			return nil, fmt.Errorf("it is not a snapshot that this hlx reads: it has no layer of type %s; give a reference that hlx snapshot push wrote", part.mediaType)
		}
		layer := artifact.Layers[i]
		if layer.Size <= 0 || layer.Size > part.maxBytes {
			return nil, fmt.Errorf("its %s is said to be %d bytes, and must be 1 to %d", part.name, layer.Size, part.maxBytes)
		}
		if err := layer.Digest.Validate(); err != nil {
			return nil, fmt.Errorf("the digest of its %s: %w", part.name, err)
		}
		layers = append(layers, ocispec.Descriptor{MediaType: layer.MediaType, Digest: layer.Digest, Size: layer.Size})
	}
	for _, layer := range artifact.Layers {
		if layer.MediaType == derivedType && layer.Size > 0 && layer.Size <= snapshot.MaxBundleBytes {
			layers = append(layers, ocispec.Descriptor{MediaType: layer.MediaType, Digest: layer.Digest, Size: layer.Size})
		}
	}
	return layers, nil
}
