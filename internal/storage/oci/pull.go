package oci

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/snapshot"
)

// Demands are what a pulled snapshot must meet. A zero field demands nothing.
type Demands struct {
	ID       string
	MaxBytes int64
}

// Pull downloads a snapshot beside its destination, validates it, and renames it into place. It replaces nothing.
func Pull(ctx context.Context, reference, destination string, demands Demands, options Options) (*Transfer, error) {
	r, err := connect(reference, options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	var offered offer
	report, err := snapshot.Receive(ctx, destination, options.Snapshot, func(dir string) (err error) {
		if offered, err = r.fetchOffer(ctx); err == nil {
			err = offered.meets(demands)
		}
		if err == nil {
			err = r.download(ctx, offered, dir)
		}
		if err != nil {
			return r.explain("pull", err)
		}
		return nil
	})
	if _, isProblem := errors.AsType[*snapshot.Problem](err); isProblem {
		return nil, fmt.Errorf("%s is not a valid snapshot, so nothing was placed: %w", r.Reference, err)
	} else if err != nil {
		return nil, err
	}
	return r.transfer(offered.digest, report.ID, report.Path, offered.layers), nil
}

// offer is what a registry says that it has.
type offer struct {
	digest digest.Digest
	id     string
	// layers has the manifest first.
	layers []ocispec.Descriptor
}

func (r *repository) fetchOffer(ctx context.Context) (offer, error) {
	described, body, err := r.FetchReference(ctx, r.Reference.Reference)
	if err != nil {
		return offer{}, err
	}
	defer body.Close()
	if described.Size > maxArtifactBytes {
		return offer{}, fmt.Errorf("it is not a snapshot: its OCI manifest is %d bytes, past the limit of %d", described.Size, maxArtifactBytes)
	}
	encoded, err := content.ReadAll(body, described)
	if err != nil {
		return offer{}, err
	}
	var artifact ocispec.Manifest
	if err := json.Unmarshal(encoded, &artifact); err != nil {
		return offer{}, fmt.Errorf("its OCI manifest: %w", err)
	}
	layers, err := layersOf(artifact)
	return offer{digest: described.Digest, id: artifact.Annotations[IDAnnotation], layers: layers}, err
}

func (o offer) meets(demands Demands) error {
	if demands.ID != "" && !strings.EqualFold(demands.ID, o.id) {
		return fmt.Errorf("it is the snapshot %.64q, and --id asks for %s; if the tag has moved, pull by digest", o.id, demands.ID)
	}
	if size := sizeOf(o.layers); demands.MaxBytes > 0 && size > demands.MaxBytes {
		return fmt.Errorf("it is %d bytes, past the limit of %d; raise --max-bytes", size, demands.MaxBytes)
	}
	return nil
}

// download holds the offer to the snapshot's own manifest before it fetches the large files. Validation then holds
// that manifest, and so the offer's id, to the evidence.
func (r *repository) download(ctx context.Context, offered offer, dir string) error {
	if err := r.fetchFile(ctx, offered.layers[0], dir, snapshot.ManifestName); err != nil {
		return fmt.Errorf("%s: %w", snapshot.ManifestName, err)
	}
	contents, err := offered.agreesWith(filepath.Join(dir, filepath.FromSlash(snapshot.ManifestName)))
	if err != nil {
		return err
	}
	for _, file := range slices.Concat(snapshot.RequiredFiles(contents), snapshot.DerivedFiles(contents)) {
		if !offered.has(file) {
			continue // It is a derived one.
		}
		if err := r.fetchFile(ctx, layerOf(file), dir, file.Name); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}

func (o offer) has(file manifest.File) bool {
	return slices.ContainsFunc(o.layers, func(layer ocispec.Descriptor) bool { return content.Equal(layer, layerOf(file)) })
}

func (o offer) agreesWith(manifestPath string) (manifest.Contents, error) {
	file, err := os.Open(manifestPath)
	if err != nil {
		return manifest.Contents{}, err
	}
	defer file.Close()
	header, err := manifest.ReadHeader(file)
	switch said := header.Snapshot; {
	case said.FormatVersion > snapshot.FormatVersion:
		err = fmt.Errorf("it has format version %d, and this hlx reads up to version %d; upgrade hlx", said.FormatVersion, snapshot.FormatVersion)
	case err != nil:
		err = fmt.Errorf("%s: %w; push it again", snapshot.ManifestName, err)
	case said.ID != o.id || slices.ContainsFunc(snapshot.RequiredFiles(said.Contents), func(file manifest.File) bool { return !o.has(file) }):
		err = errors.New("the artifact's id or sizes are not those in the snapshot's manifest, or its digests are not; push it again")
	default:
		err = snapshot.CheckNames(said.Contents)
	}
	return header.Snapshot.Contents, err
}

func (r *repository) fetchFile(ctx context.Context, layer ocispec.Descriptor, dir, name string) error {
	path := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	body, err := r.Blobs().Fetch(ctx, layer)
	if err != nil {
		return err
	}
	defer body.Close()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	checked := content.NewVerifyReader(body, layer)
	if _, err = io.Copy(file, checked); err == nil {
		err = checked.Verify()
	}
	return errors.Join(err, file.Sync(), file.Close())
}
