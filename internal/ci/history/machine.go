package history

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/hlx/hlx/internal/storage/store"
)

// tableMerged names the folders of the credentials whose rows a machine's history has taken.
const tableMerged store.Table = "merged"

// OfMachine returns the history of this machine's own user, which follows each provider's server and not the
// credential. It must never answer a remote caller, since it holds what any of the user's credentials could read.
func OfMachine(dir string, providers []string, server, credential Identity) *History {
	h := &History{dir: dir, byProvider: map[string]folderBacking{}}
	for _, provider := range providers {
		h.byProvider[provider] = machine{disk: diskOf(dir, provider, server), credential: diskOf(dir, provider, credential)}
	}
	return h
}

// machine is the history of a server, together with that of the credential in use. The latter is still read and
// written, because hlx serve shares it with the callers who read with that credential.
type machine struct {
	*disk
	credential *disk
}

func (m machine) view(ctx context.Context, read func(scanner) error) ([]string, error) {
	// Both are read, so the answer is whole even where nothing can be written. The next update reports the failure.
	_ = m.merge(ctx)
	var failed error
	warnings, err := viewAll(ctx, []backing{m.credential, m.disk}, new(memory), func(t scanner) { failed = read(t) })
	return warnings, errors.Join(err, failed)
}

func (m machine) update(ctx context.Context, apply func(tables) error) error {
	if err := m.merge(ctx); err != nil {
		return err
	}
	if err := m.credential.update(ctx, apply); err != nil {
		return err
	}
	return m.disk.update(ctx, apply)
}

// merge copies the credential's rows to the server's history, once. Another credential's are taken only when the user
// asks; see Unmerged.
func (m machine) merge(ctx context.Context) error {
	source, err := m.credential.open(ctx)
	if err != nil || !source.Exists() {
		return err
	}
	mark, isMerged := rowKey(filepath.Base(source.Dir)), false
	_, err = m.disk.view(ctx, func(t scanner) error {
		for range t.Scan(tableMerged, mark) {
			isMerged = true
		}
		return nil
	})
	if err != nil || isMerged {
		return err
	}
	rows, err := copyOf(source)
	if err != nil {
		return err
	}
	return m.disk.update(ctx, func(t tables) error {
		if t.Get(tableMerged, mark) != nil {
			return nil
		}
		return errors.Join(addMissing(t, rows), t.Put(tableMerged, mark, []byte("{}")))
	})
}
