package history

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// Transient returns a history that ends with the process. fill records its runs before the first search, and is
// called again only if it failed. Every answer warns of the damaged evidence that it met.
func Transient(fill func(context.Context, *History) error) *History {
	h := &History{shared: &memory{rows: map[store.Table][]memoryRow{}}}
	turn, filled := make(chan struct{}, 1), false
	var damage []*providers.Error
	h.prepare = func(ctx context.Context) ([]*providers.Error, error) {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if filled {
			return damage, nil
		}
		ctx, watch := store.WatchDamage(ctx)
		err := fill(ctx, h)
		filled, damage = err == nil, watch.Found()
		return damage, err
	}
	return h
}

type memory struct {
	mu sync.RWMutex
	// rows are sorted by key.
	rows map[store.Table][]memoryRow
}

type memoryRow struct {
	key   string
	value []byte
}

func (m *memory) view(_ context.Context, read func(scanner) error) ([]string, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return nil, read(m)
}

func (m *memory) update(_ context.Context, apply func(tables) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return apply(m)
}

func (m *memory) seek(table store.Table, key string) (int, bool) {
	return slices.BinarySearchFunc(m.rows[table], key, func(row memoryRow, key string) int { return strings.Compare(row.key, key) })
}

func (m *memory) Get(table store.Table, key string) []byte {
	if at, found := m.seek(table, key); found {
		return m.rows[table][at].value
	}
	return nil
}

func (m *memory) Put(table store.Table, key string, value []byte) error {
	if at, found := m.seek(table, key); found {
		m.rows[table][at].value = value
	} else {
		m.rows[table] = slices.Insert(m.rows[table], at, memoryRow{key, value})
	}
	return nil
}

func (m *memory) Delete(table store.Table, key string) error {
	if at, found := m.seek(table, key); found {
		m.rows[table] = slices.Delete(m.rows[table], at, at+1)
	}
	return nil
}

func (m *memory) Scan(table store.Table, prefix string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		at, _ := m.seek(table, prefix)
		for _, row := range m.rows[table][at:] {
			if !strings.HasPrefix(row.key, prefix) || !yield(row.key, row.value) {
				return
			}
		}
	}
}
