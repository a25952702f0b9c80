package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/gitignore"
	"github.com/hlx/hlx/providers"
)

// The limits of a checkout.
const (
	// MaxFiles bounds the files and folders, not counting those in folders that are skipped.
	MaxFiles = 500_000
	// MaxFileBytes is the size past which a file is withheld.
	MaxFileBytes = 16 << 20
)

// walk lists a checkout without reading any file.
type walk struct {
	*disk
	limit   int
	seen    int
	entries []*entry
}

func (d *disk) list(ctx context.Context, limit int) ([]*entry, error) {
	w := &walk{disk: d, limit: limit}
	rules, err := gitignore.Open(ctx, d.dir)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), ignoresUnknown(err))
	}
	if err := w.folder(ctx, evidence.Root, rules); err != nil {
		return nil, err
	}
	slices.SortFunc(w.entries, func(a, b *entry) int { return strings.Compare(a.Path, b.Path) })
	return w.entries, nil
}

func (w *walk) folder(ctx context.Context, dir string, rules *gitignore.Rules) error {
	children, err := w.children(dir, w.limit-w.seen+1)
	switch w.seen += len(children); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case w.seen > w.limit:
		return treeRef().Errorf(providers.InvalidResponse, "the checkout has more than %d files and folders; set REPO_PATH to the folder that holds the deployment", w.limit)
	case err != nil && dir == evidence.Root:
		return treeRef().Errorf(kindOf(err), "the checkout's folder cannot be listed: %v", cause(err))
	case errors.Is(err, fs.ErrNotExist):
		return nil // It was deleted since its parent was listed.
	case err != nil:
		w.withhold(dir, fmt.Sprintf("is a folder that cannot be listed: %v", cause(err)))
		return nil
	case dir != evidence.Root && isSnapshot(children):
		w.withhold(dir, "is an hlx snapshot, which is skipped")
		return nil
	}
	for _, child := range children {
		name := path.Join(dir, child.Name())
		if !w.add(name, child, rules) {
			continue
		}
		below, err := rules.Enter(ctx, child.Name())
		if err != nil {
			return cmp.Or(context.Cause(ctx), ignoresUnknown(err))
		}
		if err := w.folder(ctx, name, below); err != nil {
			return err
		}
	}
	return nil
}

// children returns up to limit entries of a folder, in no order.
func (d *disk) children(dir string, limit int) ([]fs.DirEntry, error) {
	folder, err := d.openWithoutWaiting(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	children, err := folder.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return children, err
}

// add lists one child, unless it is a folder to go into.
func (w *walk) add(name string, child fs.DirEntry, rules *gitignore.Rules) (enter bool) {
	switch info, err := child.Info(); {
	case isGitData(child.Name()), errors.Is(err, fs.ErrNotExist):
	case !utf8.ValidString(name):
		w.withhold(strings.Trim(strconv.Quote(name), `"`), "has a name that is not valid UTF-8")
	case err != nil:
		w.withhold(name, unreadable(err))
	case info.IsDir() && isSkipped(name):
		w.withhold(name, "is a folder of dependencies, caches or agent settings, which is skipped")
	case rules.Ignores(child.Name(), info.IsDir()):
		w.ignore(name, info)
	case info.IsDir():
		return true
	case info.Mode()&fs.ModeSymlink != 0:
		w.link(name)
	case !info.Mode().IsRegular():
		w.withhold(name, errSpecial.Error())
	case !fitsInKey(name):
		w.withhold(name, "has a path that is too long")
	default:
		w.entries = append(w.entries, &entry{File: evidence.File{Path: name}, info: info})
	}
	return false
}

func (w *walk) link(name string) {
	switch end, err := w.follow(name); {
	case err != nil:
		w.withhold(name, fmt.Sprintf("is a link that %v", err))
	case !utf8.ValidString(end):
		w.withhold(name, "is a link to a name that is not valid UTF-8")
	default:
		w.entries = append(w.entries, &entry{File: evidence.File{Path: name, Link: end}})
	}
}

func (w *walk) withhold(name, reason string) {
	w.entries = append(w.entries, &entry{File: evidence.File{Path: name, Withheld: reason}})
}

func unreadable(err error) string { return fmt.Sprintf("cannot be read: %v", cause(err)) }

func fitsInKey(name string) bool {
	const mostBytesPerEscape = 4
	return len(name)*mostBytesPerEscape < providers.MaxKeyBytes || len(evidence.FileRef(name).Key()) <= providers.MaxKeyBytes
}

// isGitData holds for a file too, which is what a worktree or a submodule has.
func isGitData(base string) bool { return strings.EqualFold(base, ".git") }

func isSkipped(dir string) bool {
	switch path.Base(dir) {
	case "node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".terraform", ".terragrunt-cache":
		return true
	}
	return strings.HasSuffix("/"+dir, "/.github/agents")
}

// isSnapshot also knows one that is still being written, and has no manifest yet.
func isSnapshot(children []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == name })
	}
	return has("evidence.pack") && has("evidence.db")
}
