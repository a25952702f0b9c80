package folder

import (
	"context"
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

// RootVariable names the folder outside which nothing is read.
const RootVariable = "HLX_FOLDER_ROOT"

// Disk is this machine's files.
type Disk interface {
	// List reads the folder, zip or file at a path, and returns the name under which its origin then serves it. given
	// takes the place of what a run.json says, field by field.
	List(ctx context.Context, path string, given About) (name string, _ Listing, _ error)
	// RunsIn returns the paths of the folders and zips in a folder, in the order of their names.
	RunsIn(parent string) ([]string, error)
	// HasRoot reports whether nothing outside the folder in RootVariable is read.
	HasRoot() bool
}

// The errors of a Disk. With ErrNoPath, the text may be something else than a path.
var (
	ErrNoPath = errors.New("there is no such file or folder")
	ErrEmpty  = errors.New("it holds no log or test report")
)

// New returns the provider. origin is a Disk, or nil in replay.
func New(origin providers.Origin) providers.Provider {
	disk, _ := origin.(Disk)
	return provider{disk}
}

type provider struct{ disk Disk }

func (provider) Spec() providers.Spec {
	return providers.Spec{
		Name: Provider, Noun: "folder", Classes: Classes(), Record: ClassListing,
		Forms: "the path of a folder, zip or file, or in replay its name",
	}
}

// Scope implements providers.Scoper. No list can name a folder, whose key has no path, so the root confines them.
func (p provider) Scope(providers.Key) (providers.Scope, error) {
	if p.disk == nil || !p.disk.HasRoot() {
		return providers.Scope{}, errors.New("no list can name a folder; to allow those within one, a person sets " + RootVariable +
			" to it and restarts hlx")
	}
	return providers.Scope{}, nil
}

// Locate takes a path, or the name or URL of a run that is held. A number is a build's id even if a file has that
// name, and ./42 means the file.
func (p provider) Locate(ctx context.Context, in providers.Evidence, ask providers.Locator) (providers.Located, error) {
	if ask.Repo != "" {
		return providers.Located{}, providers.NotMine{}
	}
	if key := heldRun(ctx, in, ask); key != "" {
		return providers.Located{Key: key}, nil
	}
	if _, err := strconv.ParseInt(strings.TrimPrefix(ask.Text, "#"), 10, 64); err == nil || p.disk == nil {
		return providers.Located{}, providers.NotMine{}
	}
	name, _, err := p.disk.List(ctx, ask.Text, About{})
	if errors.Is(err, ErrNoPath) {
		return providers.Located{}, providers.NotMine{Hint: pathHint(ask.Text, err)}
	}
	return providers.Located{Key: ListingRef(name).Key()}, err
}

// nameOf returns the last part of a path, whichever system spelled it.
func nameOf(text string) string { return path.Base(strings.ReplaceAll(text, `\`, "/")) }

// pathHint returns err if text is clearly meant as a path, and otherwise leaves the answer to another provider.
func pathHint(text string, err error) error {
	if strings.Contains(text, "://") || !strings.ContainsAny(text, `/\.`) {
		return nil
	}
	return err
}

// heldRun also knows a run by the path that it was collected from, whose last part is its name.
func heldRun(ctx context.Context, in providers.Evidence, ask providers.Locator) providers.Key {
	isURL, name := strings.Contains(ask.Text, "://"), nameOf(ask.Text)
	for _, key := range ask.Held {
		ref, other := ClassListing.Parse(key)
		switch {
		case other != nil:
		case !isURL && ref.Name == name:
			return key
		case isURL:
			if listing, _ := providers.Read[Listing](ctx, in.Held, ref); listing.URL == ask.Text {
				return key
			}
		}
	}
	return ""
}
