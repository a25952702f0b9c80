package helixtools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// A file system allows 255 bytes in a name, and a number may be added to these.
const (
	maxStemBytes      = 200
	maxExtensionBytes = 32
)

// deviceName matches the names that Windows opens as devices, whatever their extension.
var deviceName = text.LazyRegexp(`(?i)^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)`)

// folder is a private temp folder, made when its first file is saved.
type folder struct {
	prefix, path string
	// taken counts the uses of each name in lower case, so that files are named alike on every file system.
	taken map[string]int
}

// save streams a body to a new file named after the last segment of name, and returns its path.
func (f *folder) save(ctx context.Context, name string, body providers.Body) (string, error) {
	file, err := f.create(name)
	if err != nil {
		return "", fmt.Errorf("save %.200q: %w; set TMPDIR to a writable folder", name, err)
	}
	_, err = io.Copy(file, fileio.Interruptible(ctx, providers.NewReader(body)))
	if err := cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", fmt.Errorf("save %.200q: %w", name, err)
	}
	return file.Name(), nil
}

func (f *folder) create(name string) (*os.File, error) {
	if f.path == "" {
		made, err := os.MkdirTemp("", f.prefix)
		if err != nil {
			return nil, err
		}
		f.path, f.taken = made, map[string]int{}
	}
	stem, extension := safeName(name)
	key := strings.ToLower(stem + extension)
	for {
		candidate := stem + extension
		if f.taken[key]++; f.taken[key] > 1 {
			candidate = fmt.Sprintf("%s-%d%s", stem, f.taken[key], extension)
			if f.taken[strings.ToLower(candidate)]++; f.taken[strings.ToLower(candidate)] > 1 {
				continue
			}
		}
		// A file system may also fold names that differ in other ways than case.
		file, err := os.OpenFile(filepath.Join(f.path, candidate), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

func (f *folder) remove() {
	if f.path != "" {
		_ = os.RemoveAll(f.path)
	}
}

// safeName makes the last segment of an untrusted name into a file name that every platform takes as just that.
func safeName(name string) (stem, extension string) {
	name = strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) || strings.ContainsRune(`<>:"|?*`, c) {
			return '_'
		}
		return c
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	name = cmp.Or(strings.TrimRight(name, ". "), "file")
	if deviceName().MatchString(name) {
		name = "_" + name
	}
	if extension = path.Ext(name); len(extension) > maxExtensionBytes {
		extension = ""
	}
	if stem = strings.TrimSuffix(name, extension); len(stem) > maxStemBytes {
		stem = strings.ToValidUTF8(stem[:maxStemBytes], "") + "_"
	}
	return stem, extension
}
