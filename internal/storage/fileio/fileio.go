// Package fileio has the ways with files and folders that several packages share.
package fileio

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Commit closes a draft and renames it to path, so that path is never partial and no link is followed. If that fails,
// or writing it did, the draft is removed.
func Commit(draft *os.File, path string, writeErr error) error {
	err := errors.Join(writeErr, draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

// Replace rewrites a small file atomically and durably. The file must have one writer: its draft has a fixed name, so
// that killed processes leave at most one.
func Replace(path string, content []byte) error {
	dir, name := filepath.Dir(path), filepath.Base(path)
	draft, err := os.Create(filepath.Join(dir, "."+name+".new"))
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err := Commit(draft, path, errors.Join(err, draft.Sync())); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SyncDir makes a folder's renames durable. Windows has no such call, and neither have some network file systems.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// HashFile returns the hex SHA-256 of a file.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Interruptible returns a reader that fails once ctx is done.
func Interruptible(ctx context.Context, r io.Reader) io.Reader { return interruptible{ctx, r} }

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// WriterFunc makes an io.Writer of a function.
type WriterFunc func([]byte) (int, error)

func (w WriterFunc) Write(p []byte) (int, error) { return w(p) }
