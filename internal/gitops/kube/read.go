package kube

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/secretmask"
	"github.com/hlx/hlx/internal/storage/recent"
)

const (
	// MaxTextBytes bounds the files that a graph is made of, and again its renderings.
	MaxTextBytes = 256 << 20
	// maxCachedBytes bounds the text whose documents are kept from one call to the next.
	maxCachedBytes = 64 << 20
	readers        = 8
)

// parses keeps documents by the digest of their text, so it holds for any Source and spares no read.
var parses = recent.New[[sha256.Size]byte, []Document](maxCachedBytes)

func parseCached(text []byte) []Document {
	digest := sha256.Sum256(text)
	documents, found := parses.Get(digest)
	if !found {
		documents, _ = parses.Keep(digest, ParseDocuments(text), int64(len(text)))
	}
	return documents
}

// content is a file as far as the graph needs it: text for a template, and documents for any other.
type content struct {
	text      string
	documents []Document
	// unread says why there is neither.
	unread string
}

// root returns the first document.
func (c content) root() *Node {
	if len(c.documents) == 0 {
		return nil
	}
	return c.documents[0].Root
}

// reader reads each file once. A failure that is not the evidence's own is kept in err, and ends the load.
type reader struct {
	ctx      context.Context
	checkout *evidence.Checkout
	files    map[string]content
	bytes    int64
	err      error
}

// readAll reads files side by side. Those for which raw is true are not parsed.
func (r *reader) readAll(files []evidence.File, raw func(name string) bool) {
	contents := make([]content, len(files))
	var group errgroup.Group
	group.SetLimit(readers)
	for i, file := range files {
		switch {
		case file.Withheld == secretmask.SecretValue: // It is a generator's input, and hides no object.
		case file.Withheld != "":
			contents[i].unread = "it " + file.Withheld
		case r.bytes+file.Size > MaxTextBytes:
			contents[i].unread = fmt.Sprintf("it is past the limit of %d MiB of manifests; point REPO_PATH at a part of the repository", MaxTextBytes>>20)
		default:
			r.bytes += file.Size
			group.Go(func() (err error) {
				contents[i], err = r.read(file, raw(file.Path))
				return err
			})
		}
	}
	r.err = cmp.Or(r.err, group.Wait())
	for i, file := range files {
		r.files[file.Path] = contents[i]
	}
}

func (r *reader) read(file evidence.File, raw bool) (content, error) {
	if err := r.ctx.Err(); err != nil {
		return content{}, err
	}
	text, err := r.checkout.Read(r.ctx, file)
	failure, err := evidence.FailureOf(err)
	switch {
	case err != nil:
		return content{}, err
	case failure != nil:
		return content{unread: failure.Message}, nil //nolint:nilerr // it becomes a problem of the graph
	case raw:
		return content{text: string(text)}, nil
	case extension(file.Path) == ".json" && !bytes.Contains(text, []byte(`"apiVersion"`)) && !bytes.Contains(text, []byte(`"op"`)):
		return content{}, nil // It is neither an object nor a patch.
	}
	return content{documents: parseCached(text)}, nil
}

// file returns a file that another one names, and reads it if that has not been done.
func (r *reader) file(name string, raw bool) content {
	name = r.checkout.Follow(name)
	if _, done := r.files[name]; !done {
		file, found := r.checkout.Find(name)
		if !found {
			return content{unread: "the repository has no such file"}
		}
		r.readAll([]evidence.File{file}, func(string) bool { return raw })
	}
	return r.files[name]
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

func isYAML(name string) bool { return slices.Contains([]string{".yaml", ".yml"}, extension(name)) }
