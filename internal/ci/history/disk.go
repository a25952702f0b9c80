package history

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hlx/hlx/internal/storage/store"
)

const (
	// version changes with the meaning of a row. A new field needs none.
	version = "2"
	// formerVersion had other signatures for tests, and for a cause that shows in many files.
	formerVersion             = "1"
	tableMeta     store.Table = "meta"
	versionKey                = "version"

	// Empty files beside the index, which say that it has been written, or has been lost since.
	writtenName = "index.written"
	lostName    = "index.lost"

	// nameBytes is how much of an identity's hash names its folder.
	nameBytes = 16

	patience = 30 * time.Second
)

// Identity names one of a provider's histories. It is asked at every call.
type Identity func(ctx context.Context, provider string) (string, error)

// Durable keeps the providers' history under dir, where processes share it. Each identity of each provider has its
// own. Nothing is created before the first write.
func Durable(dir string, providers []string, identity Identity) *History {
	h := &History{dir: dir, byProvider: map[string]folderBacking{}}
	for _, provider := range providers {
		h.byProvider[provider] = diskOf(dir, provider, identity)
	}
	return h
}

func diskOf(dir, provider string, identity Identity) *disk {
	own := func(ctx context.Context) (string, error) { return identity(ctx, provider) }
	return &disk{dir: dir, folder: folderOf(provider), identity: own}
}

// folderOf follows the first release, which kept one provider's history at the top.
func folderOf(provider string) string {
	if provider == "azdo" {
		return ""
	}
	return provider
}

type disk struct {
	dir, folder string
	identity    func(context.Context) (string, error)
	stores      sync.Map
}

func (d *disk) open(ctx context.Context) (*store.Store, error) {
	if d.dir == "" {
		return nil, errors.New("history has no folder, since this user has no home; set HLX_DATA_DIR")
	}
	identity, err := d.identity(ctx)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(identity))
	held, _ := d.stores.LoadOrStore(sum, d.storeNamed(fmt.Sprintf("%x", sum[:nameBytes])))
	return held.(*store.Store), nil
}

// root is the folder of all the provider's histories.
func (d *disk) root() string { return filepath.Join(d.dir, "history", d.folder) }

func (d *disk) storeNamed(name string) *store.Store {
	return &store.Store{Dir: filepath.Join(d.root(), name), Patience: patience}
}

func isHistory(entry os.DirEntry) bool { return len(entry.Name()) == 2*nameBytes }

func (d *disk) view(ctx context.Context, read func(scanner) error) ([]string, error) {
	s, err := d.open(ctx)
	if err != nil {
		return nil, err
	}
	outdated := false
	err = transact(s, s.View, func(t tables) error {
		outdated = isFormer(t)
		if outdated {
			return nil
		}
		return read(t)
	})
	if outdated {
		err = d.update(ctx, func(t tables) error { return read(t) })
	}
	if err != nil {
		return nil, err
	}
	evidence := s.SetAside()
	if evidence == "" && exists(filepath.Join(s.Dir, lostName)) {
		evidence = filepath.Join(s.Dir, lostName)
	}
	if evidence == "" {
		return nil, nil
	}
	return []string{"History was damaged and has started again, without what it held before. Restore index.db if you have " +
		"a backup, and to end this warning delete " + evidence}, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// noticeLoss leaves a mark if an index was written and is now empty or gone, which a store takes for a new one.
func noticeLoss(s *store.Store) {
	if written := filepath.Join(s.Dir, writtenName); exists(written) && !s.Exists() {
		// If this fails, another process has done it, or the folder refuses the write that follows too.
		_ = os.Rename(written, filepath.Join(s.Dir, lostName))
	}
}

func (d *disk) update(ctx context.Context, apply func(tables) error) error {
	s, err := d.open(ctx)
	if err != nil {
		return err
	}
	err = transact(s, s.Update, func(t tables) error {
		if isFormer(t) {
			if err := migrate(t); err != nil {
				return err
			}
		}
		return errors.Join(t.Put(tableMeta, versionKey, []byte(version)), apply(t))
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.Dir, writtenName), nil, 0o600)
}

func isFormer(t tables) bool { return string(t.Get(tableMeta, versionKey)) == formerVersion }

func transact(s *store.Store, begin func(func(*store.Tx) error) error, work func(tables) error) error {
	noticeLoss(s)
	err := begin(func(tx *store.Tx) error {
		if found := tx.Get(tableMeta, versionKey); found != nil && string(found) != version && !isFormer(tx) {
			return fmt.Errorf("it has format %.20q, and this hlx reads %q; upgrade hlx", found, version)
		}
		return work(tx)
	})
	if err != nil {
		// Not wrapped: a lock's time-out must not pass for a failure of the provider.
		return fmt.Errorf("the history in %s cannot be used: %s (HLX_DATA_DIR chooses another folder)", s.Dir, err.Error())
	}
	return nil
}
