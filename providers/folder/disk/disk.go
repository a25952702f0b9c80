// Package disk is the live half of the folder provider. It reads a folder, a zip or one file, and nothing outside it.
package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/folder"
)

// maxRemembered bounds the listings that a long-running process keeps.
const maxRemembered = 10_000

// Origin serves the folders that it has been asked to list. It is safe for concurrent use.
type Origin struct {
	// root, if set, holds all that may be read, and relative paths start there. With needsRoot nothing is read without it.
	root      string
	needsRoot bool

	mu     sync.Mutex
	listed map[string]*listed
}

type listed struct {
	path    string
	listing folder.Listing
}

// New reads nothing yet.
func New(root string, needsRoot bool) *Origin {
	return &Origin{root: strings.TrimSpace(root), needsRoot: needsRoot, listed: map[string]*listed{}}
}

// Classes implements providers.Origin.
func (*Origin) Classes() []*providers.Class { return folder.Classes() }

// HasRoot implements folder.Disk.
func (o *Origin) HasRoot() bool { return o.root != "" }

// Identity keeps what a server may read apart, in the cache and in history, from what its user reads.
func (o *Origin) Identity(context.Context) (providers.Identity, error) {
	identity := providers.Identity{BaseURL: "file:", Path: "anonymous"}
	if o.root != "" || o.needsRoot {
		identity.Subject = "within " + o.root
	}
	return identity, nil
}

// List implements folder.Disk.
func (o *Origin) List(ctx context.Context, text string, given folder.About) (name string, listing folder.Listing, _ error) {
	path, err := o.resolve(cmp.Or(o.pathOf(text), text))
	if err != nil {
		return "", listing, err
	}
	files, err := open(path)
	if err != nil {
		return "", listing, fmt.Errorf("%.200s cannot be read: %w", text, withoutPath(err))
	}
	defer files.Close()
	if listing, err = list(ctx, files, given); err != nil {
		return "", listing, fmt.Errorf("%.200s: %w", text, err)
	}
	name, err = o.remember(&listed{path, listing})
	return name, listing, err
}

// RunsIn implements folder.Disk. It follows no link.
func (o *Origin) RunsIn(parent string) (paths []string, _ error) {
	path, err := o.resolve(parent)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("%.200s cannot be read: %w", parent, withoutPath(err))
	}
	for _, entry := range entries {
		isZip := entry.Type().IsRegular() && strings.EqualFold(filepath.Ext(entry.Name()), ".zip")
		if !strings.HasPrefix(entry.Name(), ".") && (entry.IsDir() || isZip) {
			paths = append(paths, filepath.Join(parent, entry.Name()))
		}
	}
	return paths, nil
}

// pathOf returns the path behind the URL of a run that has been listed, or behind its name if that is no path itself.
func (o *Origin) pathOf(text string) string {
	_, unresolved := o.resolve(text)
	o.mu.Lock()
	defer o.mu.Unlock()
	for name, run := range o.listed {
		if unresolved != nil && (name == text || run.listing.URL == text) {
			return run.path
		}
	}
	return ""
}

// resolve follows a path's links, and holds the result to the root. It tells nothing of what lies outside that.
func (o *Origin) resolve(text string) (string, error) {
	if o.needsRoot && o.root == "" {
		return "", fmt.Errorf("%w: this server reads no folder unless it is started with %s", folder.ErrNoPath, folder.RootVariable)
	}
	path := text
	if o.root != "" && !filepath.IsAbs(text) {
		path = filepath.Join(o.root, text)
	}
	path, err := realPath(path)
	if o.root == "" {
		if errors.Is(err, fs.ErrPermission) {
			return "", fmt.Errorf("%.200s cannot be read: %w", text, withoutPath(err))
		} else if err != nil {
			return "", fmt.Errorf("%.200s: %w", text, folder.ErrNoPath)
		}
		return path, nil
	}
	root, rootErr := realPath(o.root)
	inside, _ := filepath.Rel(root, path)
	if err != nil || rootErr != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("%.200s: %w within %s", text, folder.ErrNoPath, folder.RootVariable)
	}
	return path, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// withoutPath keeps this machine's paths out of answers and snapshots.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// remember gives a second folder of the same name a number.
func (o *Origin) remember(run *listed) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	base := strings.ToValidUTF8(filepath.Base(run.path), "?")
	name := base
	for n := 2; o.listed[name] != nil && o.listed[name].path != run.path; n++ {
		name = fmt.Sprint(base, "~", n)
	}
	if o.listed[name] == nil && len(o.listed) == maxRemembered {
		return "", fmt.Errorf("one process reads at most %d folders; start hlx again", maxRemembered)
	}
	o.listed[name] = run
	return name, nil
}
