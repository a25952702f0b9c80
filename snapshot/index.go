package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
)

// index is evidence.db, checked before bbolt is given it and again if the file changes.
type index struct {
	file *os.File
	want manifest.File
	db   *bbolt.DB

	mu sync.Mutex
	// tx lasts as long as the index, because a fault while bbolt begins one would leave its locks held for good.
	tx *bbolt.Tx
	// checked describes the file as it was when it last matched its digest.
	checked fs.FileInfo
}

func openIndex(dir string, want manifest.File) (*index, error) {
	file, err := openSized(dir, IndexName, want)
	if err != nil {
		return nil, err
	}
	x := &index{file: file, want: want}
	if err = x.checkUnchanged(); err == nil {
		err = store.CheckPages(file, want.Bytes, true)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	const lockPatience = 10 * time.Second
	x.db, err = store.OpenBolt(file.Name(), bbolt.Options{
		ReadOnly: true, Timeout: lockPatience, OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	})
	if err != nil {
		return nil, err
	}
	if x.tx, err = x.db.Begin(false); err != nil {
		return nil, errors.Join(err, x.db.Close())
	}
	return x, nil
}

// checkUnchanged notices another snapshot being copied over this one while it is open.
func (x *index) checkUnchanged() error {
	now, err := x.file.Stat()
	if err != nil || x.checked != nil && now.Size() == x.checked.Size() && now.ModTime().Equal(x.checked.ModTime()) {
		return err
	}
	if err := compareDigest(IndexName, io.NewSectionReader(x.file, 0, now.Size()), x.want); err != nil {
		return err
	}
	x.checked = now
	return nil
}

func (x *index) view(read func(*bbolt.Tx) error) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.checkUnchanged(); err != nil {
		return err
	}
	return store.Guard(func() error { return read(x.tx) })
}

func (x *index) close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return errors.Join(x.tx.Rollback(), x.db.Close())
}
