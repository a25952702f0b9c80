package disk

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
)

// files is a folder, a zip or a single file.
type files interface {
	io.Closer
	// entries yields each file's path, with what keeps it from being read, if anything does.
	entries() iter.Seq2[string, error]
	open(path string) (io.ReadCloser, error)
}

// skipped marks an entry that is no evidence, as against one that could not be read.
type skipped string

func (s skipped) Error() string { return string(s) }

func open(path string) (files, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		root, err := os.OpenRoot(path)
		return tree{root}, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is neither a folder nor a plain file; hlx extract reads from a pipe")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	mark := make([]byte, 4)
	if _, _ = file.ReadAt(mark, 0); !text.IsZip(mark) { // A shorter file is no zip.
		return single{file, filepath.Base(path), info.Size()}, nil
	}
	zip, err := archive.Open(file, info.Size(), "")
	if err != nil {
		return nil, damagedZip{errors.Join(err, file.Close())}
	}
	return zipped{file, zip}, nil
}

type tree struct{ *os.Root }

func (t tree) entries() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		_ = fs.WalkDir(t.FS(), ".", func(path string, entry fs.DirEntry, err error) error { // Every error is yielded.
			switch {
			case err == nil && entry.IsDir() && entry.Name() == ".git":
				return fs.SkipDir
			case err == nil && entry.IsDir():
				return nil
			case err == nil && !entry.Type().IsRegular():
				err = t.follow(path)
			}
			if !yield(path, err) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

// follow allows a link to a plain file inside the folder.
func (t tree) follow(path string) error {
	if info, err := t.Stat(path); err != nil || !info.Mode().IsRegular() {
		return skipped("it is not a plain file inside the folder")
	}
	return nil
}

func (t tree) open(path string) (io.ReadCloser, error) { return t.Open(path) }

type zipped struct {
	io.Closer
	zip *archive.Zip
}

func (z zipped) entries() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for member, err := range z.zip.Members() {
			if !yield(member.Path, errors.Join(err, member.Err())) {
				return
			}
		}
	}
}

func (z zipped) open(path string) (io.ReadCloser, error) {
	content, _, err := z.zip.Extract(path)
	return io.NopCloser(content), err
}

type single struct {
	*os.File
	name string
	size int64
}

func (s single) entries() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) { yield(s.name, nil) }
}

func (s single) open(string) (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(s.File, 0, s.size)), nil
}

// textReader is a file's content, unpacked if it is gzip, for as long as a context lasts.
type textReader struct {
	io.Reader
	io.Closer
}

func openText(ctx context.Context, from files, path string) (io.ReadCloser, error) {
	file, err := from.open(path)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(file)
	if mark, _ := buffered.Peek(3); !text.IsGzip(mark) { // A failure shows again in the reading.
		return textReader{fileio.Interruptible(ctx, buffered), file}, nil
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return textReader{fileio.Interruptible(ctx, unpacked), file}, nil
}
