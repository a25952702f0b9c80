package cache

import (
	"cmp"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// TakeAll adds everything permitted that a partition holds to the view, without a request. It leaves out, and counts, what
// would mislead: copies from before their build ended or was retried, and pages of an earlier reading of a list.
// A build's partition must be taken before that of another provider whose resources it owns.
func (v *View) TakeAll(about Partition) (outdated int, err error) {
	c := v.checkpoint.cache
	part := c.partitionNamed(about.Name)
	var kept map[providers.Key]row
	err = part.Update(func(tx *store.Tx) error {
		rows := map[providers.Key]row{}
		for name, value := range tx.Scan(entryTable, "") {
			if r, ok := parseRow(value); ok && (r.Failure != nil || tx.HasBody(r.Digest)) {
				rows[providers.Key(name)] = r
			}
		}
		kept = map[providers.Key]row{}
		known := map[providers.Key]bool{}
		for key, r := range rows {
			if ref, err := c.Resolve(key); err == nil && v.isCurrent(ref, rows, known) {
				kept[key] = r
				if err := putJSON(tx, pinTable, v.pinOf(key), r); err != nil {
					return err
				}
			}
		}
		outdated = len(rows) - len(kept)
		return nil
	})
	if err != nil {
		return 0, c.explain(err)
	}
	part.scrubberFor(c.Secrets(), about.KeepSecretShapes)
	for key, r := range kept {
		if err := v.takeRow(part, key, r); err != nil {
			return 0, c.explain(err)
		}
	}
	return outdated, nil
}

// takeRow adds a pinned row, if it is permitted.
func (v *View) takeRow(part *partition, key providers.Key, r row) error {
	if listed, err := v.checkpoint.cache.mayList(key); err != nil || !listed {
		return err
	}
	if r.isOutdated() {
		f, err := part.findRow(key, r)
		if f == nil {
			return cmp.Or[error](err, lost(key, store.ErrNoBody))
		}
		f.close()
		r = f.row
	}
	v.set(key, r, part)
	return nil
}

// isCurrent remembers its answers in known, since each page asks about all those before it.
func (v *View) isCurrent(ref providers.Ref, rows map[providers.Key]row, known map[providers.Key]bool) (current bool) {
	key := ref.Key()
	if answer, ok := known[key]; ok {
		return answer
	}
	defer func() { known[key] = current }()
	r := rows[key]
	if ownerKey := ref.Owner(); ownerKey != "" {
		owner, ok := rows[ownerKey]
		if elsewhere, isTaken := v.get(ownerKey); !ok && isTaken {
			owner = elsewhere.row
		}
		if r.Epoch != owner.Epoch {
			return false
		}
	}
	if ref.Page == 0 {
		return true
	}
	before := ref.AtPage(ref.Page - 1)
	previous, ok := rows[before.Key()]
	return ok && previous.Cursor != "" && r.Follows.Equal(previous.FetchedAt) && v.isCurrent(before, rows, known)
}
