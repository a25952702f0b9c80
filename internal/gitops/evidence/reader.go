package evidence

import (
	"context"
	"path"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Checkout reads one state of a repository. Every path is looked up in its tree, so that a file which does not exist
// gets the same answer from a snapshot as from the disk.
type Checkout struct {
	Tree
	Source providers.Source
}

// Open reads the tree.
func Open(ctx context.Context, source providers.Source) (*Checkout, error) {
	tree, entry, err := providers.Decode[Tree](ctx, source, ClassTree.Of(providers.Resource{}))
	if err != nil {
		return nil, err
	}
	// A snapshot may be a stranger's, and in a tree that is out of order files would seem to be absent.
	text.Sort(tree.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	tree.Digest = entry.Digest
	return &Checkout{Tree: tree, Source: source}, nil
}

// FileRef returns the resource that holds a file's text.
func FileRef(name string) providers.Ref { return ClassFile.Of(providers.Resource{Path: name}) }

// File returns the readable file that a path leads to. One that is absent is not_found, and one that is withheld is
// access_denied.
func (c *Checkout) File(given string) (File, error) {
	name, err := c.resolve(given)
	if err != nil {
		return File{}, err
	}
	if file, found := c.Find(name); found && file.Link == "" {
		return file, nil
	}
	if len(c.Under(name)) > 0 {
		return File{}, FileRef(name).Errorf(providers.NotFound, "%s is a folder; name a file in it, such as %s", name, c.Under(name)[0].Path)
	}
	return File{}, FileRef(name).Errorf(providers.NotFound, "the repository has no file %.200q%s", name, c.nearest(name))
}

// Folder returns the folder that a path leads to. A blank path is the Root.
func (c *Checkout) Folder(given string) (string, error) {
	name, err := c.resolve(given)
	if err != nil {
		return "", err
	}
	if _, isFile := c.Find(name); isFile {
		return "", FileRef(name).Errorf(providers.NotFound, "%s is a file; name its folder, %s", name, path.Dir(name))
	}
	if name != Root && len(c.Under(name)) == 0 {
		return "", FileRef(name).Errorf(providers.NotFound, "the repository has no folder %.200q with files in it", name)
	}
	return name, nil
}

func (c *Checkout) resolve(given string) (string, error) {
	name, err := CleanPath(given)
	if _, listed := c.Find(given); listed {
		name = given // A name may itself hold a backslash, or end in a space.
	} else if err != nil {
		return "", err
	}
	name = c.Follow(name)
	if file, _ := c.Find(name); file.Withheld != "" {
		return "", FileRef(name).Errorf(providers.AccessDenied, "%s %s", name, file.Withheld)
	}
	return name, nil
}

// nearest suggests a path that differs only in letter case, or else one of the same name elsewhere.
func (c *Checkout) nearest(name string) (suggestion string) {
	for _, file := range c.Files {
		if strings.EqualFold(file.Path, name) {
			return "; did you mean " + file.Path + "?"
		}
		if suggestion == "" && strings.EqualFold(path.Base(file.Path), path.Base(name)) {
			suggestion = "; it has " + file.Path
		}
	}
	return suggestion
}

// Body opens a file's text, which the caller closes.
func (c *Checkout) Body(ctx context.Context, file File) (providers.Body, error) {
	return c.Source.Open(ctx, FileRef(file.Path).Key())
}

// Read returns a file's whole text. The size of a file that is not withheld is bounded.
func (c *Checkout) Read(ctx context.Context, file File) ([]byte, error) {
	body, err := c.Body(ctx, file)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if size := body.Entry().Size; size > providers.MaxDocumentBytes {
		return nil, FileRef(file.Path).Errorf(providers.InvalidResponse, "%s is %d bytes, past the limit of %d", file.Path, size, providers.MaxDocumentBytes)
	}
	text := make([]byte, body.Entry().Size)
	if n, err := body.ReadAt(text, 0); n < len(text) {
		return nil, err
	}
	return text, nil
}

// Run returns the output of the program that a resource stands for.
func Run(ctx context.Context, source providers.Source, ref providers.Ref) (Output, error) {
	output, _, err := providers.Decode[Output](ctx, source, ref)
	return output, err
}

// IsDamage reports whether an error says that a snapshot's bytes are damaged. It must end the call: a checkout is one
// whole, and without one file what is said of the others could be wrong too.
func IsDamage(err error) bool {
	failure := providers.AsError(err)
	return failure != nil && failure.Provider == providers.LocalProvider && failure.Kind == providers.InvalidResponse
}

// FailureOf parts a Source's failure, which is the same live and replayed, from an error that must end the call.
func FailureOf(err error) (*providers.Error, error) {
	if failure := providers.AsError(err); failure != nil && !IsDamage(err) {
		return failure, nil
	}
	return nil, err
}
