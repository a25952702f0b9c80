// Package oci pushes snapshots to OCI registries and pulls them back. docs/snapshots.md describes the artifact.
package oci

import (
	"fmt"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/snapshot"
)

// What marks an artifact as a snapshot, and says which.
const (
	ArtifactType = "application/vnd.hlx.snapshot.v1"
	IDAnnotation = "hlx.snapshot.id"
)

// maxArtifactBytes bounds the OCI manifest, which is a few KiB.
const maxArtifactBytes = 1 << 20

// The media types of the layers, each of which is one file of the snapshot.
const (
	manifestType = "application/vnd.hlx.snapshot.manifest.v1+json"
	indexType    = "application/vnd.hlx.snapshot.index.v1"
	packType     = "application/vnd.hlx.snapshot.pack.v1"
	attemptsType = "application/vnd.hlx.snapshot.attempts.v1"
	derivedType  = "application/vnd.hlx.snapshot.derived.v1"
)

func mediaTypeOf(name string) string {
	switch {
	case name == snapshot.ManifestName:
		return manifestType
	case name == snapshot.IndexName:
		return indexType
	case strings.HasSuffix(name, ".pack"):
		return packType
	case strings.HasSuffix(name, ".zst"):
		return attemptsType
	}
	return derivedType
}

func layerOf(file manifest.File) ocispec.Descriptor {
	return ocispec.Descriptor{MediaType: mediaTypeOf(file.Name), Digest: digest.NewDigestFromEncoded(digest.SHA256, file.SHA256), Size: file.Bytes}
}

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

// layersOf returns the layers of hlx's own types, the snapshot's manifest first. No name from a registry is kept, so none
// becomes a path.
func layersOf(artifact ocispec.Manifest) (layers []ocispec.Descriptor, _ error) {
	for _, mediaType := range []string{manifestType, indexType, packType, attemptsType, derivedType} {
		before := len(layers)
		for _, layer := range artifact.Layers {
			if layer.MediaType == mediaType {
				layers = append(layers, ocispec.Descriptor{MediaType: layer.MediaType, Digest: layer.Digest, Size: layer.Size})
			}
		}
		if len(layers) == before && mediaType != attemptsType && mediaType != derivedType {
			return nil, fmt.Errorf(
				"it is not a snapshot that this hlx reads: it has no layer of type %s; give a reference that hlx snapshot push wrote", mediaType)
		}
	}
	for _, layer := range layers {
		if err := checkLayer(layer); err != nil {
			return nil, err
		}
	}
	return layers, nil
}

func checkLayer(layer ocispec.Descriptor) error {
	maxBytes := int64(snapshot.MaxBundleBytes)
	if layer.MediaType == manifestType {
		maxBytes = manifest.MaxBytes
	}
	if layer.Size <= 0 || layer.Size > maxBytes {
		return fmt.Errorf("its layer of type %s is said to be %d bytes, and must be 1 to %d", layer.MediaType, layer.Size, maxBytes)
	}
	if err := layer.Digest.Validate(); err != nil {
		return fmt.Errorf("the digest of its layer of type %s: %w", layer.MediaType, err)
	}
	return nil
}
