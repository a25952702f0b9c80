package snapshot

import (
	"bytes"

	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/providers"
)

// ChangedSince lists, in order, the keys that only one of two snapshots has, or under which they hold different things.
func (s *Snapshot) ChangedSince(earlier *Snapshot) (changed []providers.Key, _ error) {
	err := s.index.view(func(now *bbolt.Tx) error {
		return earlier.index.view(func(then *bbolt.Tx) error {
			changed = differences(now.Bucket(keysBucket).Cursor(), then.Bucket(keysBucket).Cursor())
			return nil
		})
	})
	if err != nil {
		return nil, problemOf(IndexName, err)
	}
	return changed, nil
}

func differences(left, right *bbolt.Cursor) (changed []providers.Key) {
	leftKey, leftRow := left.First()
	rightKey, rightRow := right.First()
	for leftKey != nil || rightKey != nil {
		switch order := bytes.Compare(leftKey, rightKey); {
		case rightKey == nil || leftKey != nil && order < 0:
			changed = append(changed, providers.Key(leftKey))
			leftKey, leftRow = left.Next()
		case leftKey == nil || order > 0:
			changed = append(changed, providers.Key(rightKey))
			rightKey, rightRow = right.Next()
		default:
			if !bytes.Equal(leftRow, rightRow) {
				changed = append(changed, providers.Key(leftKey))
			}
			leftKey, leftRow = left.Next()
			rightKey, rightRow = right.Next()
		}
	}
	return changed
}
