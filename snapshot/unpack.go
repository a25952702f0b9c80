package snapshot

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A bundle may unpack to bundleFloor plus maxBundleRatio times its own size, and to MaxBundleBytes at most. The pack
// is already compressed, so real bundles come nowhere near the ratio.
const (
	MaxBundleBytes = 256 << 30
	bundleFloor    = 256 << 20
	maxBundleRatio = 100
	// maxDirectoryBytes bounds the zip's list of members, which is held in memory. It is about 100,000 of them.
	maxDirectoryBytes = 16 << 20
)

const unzipYourself = "if you trust it, unzip it yourself and give the folder"

func unpackBundle(zipPath, dir string) error {
	info, err := os.Stat(zipPath)
	if err != nil {
		return problemOf(zipPath, err)
	}
	room := min(bundleFloor+maxBundleRatio*uint64(info.Size()), MaxBundleBytes)
	return unpack(zipPath, dir, &room)
}

var errLongDirectory = errors.New("it lists too many files")

// rationed fails once it has been read too much.
type rationed struct {
	file *os.File
	left int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, errLongDirectory
	}
	return r.file.ReadAt(p, offset)
}

func readDirectory(file *os.File) (*zip.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, problemOf(file.Name(), err)
	}
	content := &rationed{file: file, left: maxDirectoryBytes}
	archive, err := zip.NewReader(content, info.Size())
	switch {
	case errors.Is(err, errLongDirectory):
		return nil, notASnapshot(unzipYourself, "the bundle is refused: %v", err)
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, notASnapshot("if it is a bundle it was cut short: "+fetchAgain,
			"%q is neither a snapshot folder nor a whole zip (%v)", file.Name(), err)
	}
	content.left = math.MaxInt64
	return archive, nil
}

// unpack extracts a snapshot's files under their own names, so no name in the zip is ever used as a path. CI
// systems zip whatever they are given, so one bundle inside another is accepted too, within the same room.
func unpack(zipPath, dir string, room *uint64) error {
	file, err := os.Open(zipPath)
	if err != nil {
		return problemOf(zipPath, err)
	}
	defer file.Close()
	archive, err := readDirectory(file)
	if err != nil {
		return err
	}
	indexes, inner := membersNamed(archive.File, IndexName), membersNamed(archive.File, "*.zip")
	if innerPath := filepath.Join(dir, "inner.zip"); len(indexes) == 0 && len(inner) == 1 && zipPath != innerPath {
		defer os.Remove(innerPath)
		if err := extract(inner[0], innerPath, room); err != nil {
			return err
		}
		return unpack(innerPath, dir, room)
	}
	if len(indexes) != 1 {
		return notASnapshot("zip exactly one snapshot folder", "the zip holds %d files named %s, and a bundle holds one", len(indexes), IndexName)
	}
	return extractSnapshot(archive, path.Dir(memberPath(indexes[0])), dir, room)
}

func extractSnapshot(archive *zip.Reader, root, dir string, room *uint64) error {
	members := map[string]*zip.File{}
	for _, member := range slices.Backward(archive.File) {
		members[memberPath(member)] = member
	}
	take := func(name string) error {
		member := members[path.Join(root, name)]
		if member == nil {
			return problemOf(name, fs.ErrNotExist)
		}
		return extract(member, pathIn(dir, name), room)
	}
	if err := take(ManifestName); err != nil {
		return err
	}
	header, err := readHeader(dir)
	if err != nil {
		return err
	}
	files := RequiredFiles(header.Snapshot.Contents)
	for _, file := range DerivedFiles(header.Snapshot.Contents) {
		if members[path.Join(root, file.Name)] != nil {
			files = append(files, file)
		}
	}
	for _, file := range files {
		if err := take(file.Name); err != nil {
			return err
		}
	}
	return nil
}

// memberPath also reads the backslashes that Windows PowerShell writes.
func memberPath(member *zip.File) string {
	return path.Clean(strings.ReplaceAll(member.Name, `\`, "/"))
}

func membersNamed(members []*zip.File, pattern string) []*zip.File {
	return slices.DeleteFunc(slices.Clone(members), func(member *zip.File) bool {
		matched, _ := path.Match(pattern, path.Base(memberPath(member)))
		return !matched || member.Mode().IsDir() || strings.HasPrefix(memberPath(member), "__MACOSX/")
	})
}

// extract relies on archive/zip to refuse a member that is longer than it says or fails its CRC.
func extract(member *zip.File, target string, room *uint64) error {
	if member.UncompressedSize64 > *room {
		return notASnapshot(unzipYourself, "the bundle's %s would unpack to %d bytes, past the limit of %d",
			filepath.Base(target), member.UncompressedSize64, *room)
	}
	*room -= member.UncompressedSize64
	content, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return &Problem{Code: CodeUnreadable, Message: "the bundle is compressed by another method than deflate", Remedy: unzipYourself}
	} else if err == nil {
		err = errors.Join(writeFile(target, content), content.Close())
	}
	if _, isDisk := errors.AsType[*fs.PathError](err); isDisk {
		return cannotUnpack(err)
	} else if err != nil {
		return damaged("%s in the bundle is damaged: %v", filepath.Base(target), err)
	}
	return nil
}

func writeFile(target string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
