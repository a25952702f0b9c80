package snapshot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

// LatestName is the text file that names the current one of the snapshots beside it. Open and Validate accept that
// file, and the folder that holds it.
const LatestName = "latest"

const maxLatestBytes = 1024

// Latest returns the name in a folder's latest file. A failure is a *Problem.
func Latest(dir string) (string, error) {
	path := filepath.Join(dir, LatestName)
	head, err := readHead(path)
	if err != nil {
		return "", problemOf(LatestName, err)
	}
	name := strings.TrimRight(strings.TrimSpace(string(head)), `/\`)
	if len(head) > maxLatestBytes || name == "." || !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\\r\n\x00") {
		return "", notASnapshot("write that name in it, or give the snapshot's own folder",
			"%q must hold the name of a snapshot beside it, and holds %.60q", path, name)
	}
	return name, nil
}

func readHead(path string) ([]byte, error) {
	file, _, err := openFile(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(logtext.Decode(file), maxLatestBytes+1))
}

// SetLatest makes a folder's latest file name a snapshot in it, atomically and durably. A folder has one writer.
func SetLatest(dir, name string) error {
	return fileio.Replace(filepath.Join(dir, LatestName), []byte(name+"\n"))
}

// latestFolder returns the folder whose latest file a path stands for, if it does.
func latestFolder(path string) (dir string, ok bool) {
	if info, err := os.Stat(path); err == nil && info.IsDir() && !holdsAny(path, fileNames...) {
		path = filepath.Join(path, LatestName)
	}
	// The name is that of a sibling of the file, not of a link to it.
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.Base(path) != LatestName {
		return "", false
	}
	head, err := readHead(path)
	return filepath.Dir(path), err == nil && !text.IsZip(head)
}

// viaLatest calls use with path, or with the snapshot that it names. That one can be replaced and removed between
// the two steps, so use is called again if it fails and the name has changed.
func viaLatest(path string, use func(target string) error) error {
	dir, ok := latestFolder(path)
	if !ok {
		return use(path)
	}
	name, err := Latest(dir)
	if err != nil {
		return err
	}
	if err = use(filepath.Join(dir, name)); err == nil {
		return nil
	}
	if newer, _ := Latest(dir); newer != "" && newer != name {
		return use(filepath.Join(dir, newer))
	}
	if problem, ok := errors.AsType[*Problem](err); ok && problem.Code == CodeNotFound {
		problem.Message = fmt.Sprintf("%q names %q, which is not beside it", filepath.Join(dir, LatestName), name)
		problem.Remedy = "copy that folder along with the file"
	}
	return err
}
