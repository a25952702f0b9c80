package checkout

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/providers"
)

// Why a path leads to nothing that may be read, as the end of a sentence that starts with it.
var (
	errOutside = errors.New("leads out of the repository")
	errMissing = errors.New("leads to nothing")
	errGitData = errors.New("leads into Git's own data")
)

// disk is the checkout's folder, opened so that no path can leave it.
type disk struct {
	*os.Root
	// dir has no links in it.
	dir string
}

func (s *Source) open() (*disk, error) {
	dir, err := filepath.Abs(s.dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return nil, treeRef().Errorf(kindOf(err), "the checkout's folder cannot be opened: %v; check REPO_PATH", cause(err))
	}
	return &disk{Root: root, dir: dir}, nil
}

// follow returns the path in the checkout at which a path ends, after every link. It opens nothing.
func (d *disk) follow(name string) (string, error) {
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", errOutside
	}
	end, err := filepath.EvalSymlinks(filepath.Join(d.dir, filepath.FromSlash(name)))
	if err != nil {
		return "", errMissing
	}
	return d.within(end)
}

// within returns the path in the checkout of one on disk that has no links in it.
func (d *disk) within(end string) (string, error) {
	relative, err := filepath.Rel(d.dir, end)
	if err != nil || !filepath.IsLocal(relative) {
		return "", errOutside
	}
	relative = filepath.ToSlash(relative)
	if slices.ContainsFunc(strings.Split(relative, "/"), isGitData) {
		return "", errGitData
	}
	return relative, nil
}

// Resolve returns where a file or folder of the checkout is on disk. It refuses one that lies outside it.
func (s *Source) Resolve(given string) (string, error) {
	ref := evidence.FileRef(given)
	name, err := evidence.CleanPath(given)
	if err != nil {
		return "", ref.Errorf(providers.AccessDenied, "%v", err)
	}
	d, err := s.open()
	if err != nil {
		return "", err
	}
	defer d.Close()
	end, err := d.follow(name)
	if errors.Is(err, errMissing) {
		return "", ref.Errorf(providers.NotFound, "the repository has no file or folder %.200q", name)
	}
	if err != nil {
		return "", ref.Errorf(providers.AccessDenied, "%s %v", name, err)
	}
	return filepath.Join(d.dir, filepath.FromSlash(end)), nil
}

// Relativize rewrites the checkout's own paths in a program's output as relative ones.
func (s *Source) Relativize(text string) string {
	dirs := []string{filepath.Clean(s.dir)}
	if linkless, err := filepath.EvalSymlinks(s.dir); err == nil {
		dirs = append(dirs, linkless)
	}
	for _, dir := range dirs {
		dirs = append(dirs, filepath.ToSlash(dir))
	}
	// The longest goes first, since one may be the start of another.
	slices.SortFunc(dirs, func(a, b string) int { return len(b) - len(a) })
	for _, dir := range slices.Compact(dirs) {
		if filepath.IsAbs(dir) && filepath.Dir(dir) != dir {
			text = withoutFolder(text, dir)
		}
	}
	return text
}

// withoutFolder leaves alone a longer path or a URL that merely holds the folder's, as /srv/repo and /repos do /repo.
func withoutFolder(text, dir string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, dir)
		out.WriteString(before)
		switch rest := strings.TrimLeft(after, "."); {
		case !found:
			return out.String()
		case before != "" && inName(before[len(before)-1]), rest != "" && inName(rest[0]):
			out.WriteString(dir)
		case len(after) > 1 && os.IsPathSeparator(after[0]) && inName(after[1]):
			after = after[1:]
		default:
			out.WriteString(evidence.Root)
		}
		text = after
	}
}

func inName(c byte) bool {
	return c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '_' || c == '.'
}

func treeRef() providers.Ref { return evidence.ClassTree.Of(providers.Resource{}) }

// cause drops the path from an error of the file system, since it is one of this machine.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

func kindOf(err error) providers.Kind {
	if errors.Is(err, fs.ErrNotExist) {
		return providers.NotFound
	}
	return providers.AccessDenied
}
