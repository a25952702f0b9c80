package tfcheck

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hlx/hlx/internal/text"
)

const (
	maxFileBytes = 4 << 20
	maxMatches   = 100_000
)

// plainAlternatives are those such as {yaml,yml}, which cannot spell a way up or from the root.
var plainAlternatives = text.LazyRegexp(`\{[\w*-][\w.*/-]*[\w*](?:,[\w*-][\w.*/-]*[\w*])*\}`)

var (
	errTooLarge   = fmt.Errorf("is larger than %d MiB, which is too large to check", maxFileBytes>>20)
	errUnreadable = errors.New("cannot be read")
)

// absolute joins without cleaning, since ".." after a link does not undo it.
func (c *checker) absolute(given string) string {
	if given = filepath.FromSlash(given); filepath.IsAbs(given) {
		return given
	}
	return c.Dir + string(filepath.Separator) + given
}

// allow judges a path as a configuration gives it. Functions clean a path before they open it and providers may not,
// so both readings must pass.
func (c *checker) allow(given string, access Access) error {
	native := filepath.FromSlash(given)
	isRooted := !filepath.IsAbs(native) && (filepath.VolumeName(native) != "" || native != "" && os.IsPathSeparator(native[0]))
	if isRooted || strings.HasPrefix(given, "~") {
		return errRooted
	}
	for _, path := range []string{filepath.Clean(c.absolute(given)), c.absolute(given)} {
		end, exists := resolve(path)
		needed := access
		if !exists {
			needed = Locate // The program reports that there is no such file.
		}
		if err := c.Allow(end, needed); err != nil && !c.isDownloaded(end) {
			return err
		}
	}
	return nil
}

// resolve follows the links in a path, or in as much of its start as exists.
func resolve(path string) (end string, exists bool) {
	for exists = true; ; exists = false {
		if end, err := filepath.EvalSymlinks(path); err == nil {
			return end, exists
		}
		path = strings.TrimRight(path, string(filepath.Separator))
		last := strings.LastIndexByte(path, filepath.Separator)
		if last < 0 {
			return path, false
		}
		path = path[:last+1]
	}
}

// isDownloaded reports whether a path is in a module that init fetched, which git ignores and TF_DATA_DIR may have moved.
func (c *checker) isDownloaded(end string) bool {
	below, err := filepath.Rel(filepath.Join(c.dataDir, "modules"), end)
	return c.dataDir != "" && err == nil && filepath.IsLocal(below)
}

// load returns a file that the program reads of its own accord, or nil if there is none.
func (c *checker) load(path string, access Access) ([]byte, error) {
	err := c.allow(path, access)
	var text []byte
	if err == nil {
		text, err = readFile(filepath.Clean(c.absolute(path)))
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", c.name(c.absolute(path)), err)
	}
	return text, nil
}

func readFile(path string) ([]byte, error) {
	return readIn(os.DirFS(filepath.Dir(path)), filepath.Base(path))
}

// readIn returns nil for a file that is not there, which the program reports.
func readIn(folder fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(folder, name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), err == nil && info.IsDir():
		return nil, nil
	case err != nil:
		return nil, errUnreadable
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	}
	opened, err := folder.Open(name)
	if err != nil {
		return nil, errUnreadable
	}
	defer opened.Close()
	text, err := io.ReadAll(io.LimitReader(opened, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, errUnreadable
	case len(text) > maxFileBytes:
		return nil, errTooLarge
	}
	return text, nil
}

// glob returns the regular files that match, spelled as the pattern is. It stops at the first that may not be listed.
func (c *checker) glob(pattern string) (matches []string, _ error) {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	if strings.Contains(rest, "..") || strings.ContainsAny(plainAlternatives().ReplaceAllString(rest, ""), `{\`) {
		return nil, errUnknown
	}
	if err := c.allow(base, Locate); err != nil {
		return nil, err
	}
	err := doublestar.GlobWalk(os.DirFS(filepath.Clean(c.absolute(base))), rest, func(name string, _ fs.DirEntry) error {
		if c.ctx.Err() != nil || len(matches) >= maxMatches {
			return errUnknown
		}
		match := filepath.Join(base, name)
		if info, err := os.Stat(c.absolute(match)); err != nil || !info.Mode().IsRegular() {
			return nil //nolint:nilerr // the program leaves it out, or reports it
		}
		matches = append(matches, match)
		return c.allow(match, Locate)
	})
	if errors.Is(err, doublestar.ErrBadPattern) {
		return nil, errUnknown
	}
	return matches, err
}
