package cache

import (
	"fmt"
	"testing"

	"github.com/hlx/hlx/internal/storage/store"
)

func TestFinishReleasesMorePinsThanOneTransactionDoes(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	checkpoint, view := w.begin(c, "set")
	w.take(view, Terms{}, buildKey)
	part := c.usedPartitions()[0]
	w.check(part.Update(func(tx *store.Tx) error {
		for i := range 2 * pinsAtOnce {
			w.check(putJSON(tx, pinTable, fmt.Sprint(checkpoint.id, "/", i), row{}))
		}
		return nil
	}))
	w.check(checkpoint.Finish())
	w.check(part.View(func(tx *store.Tx) error {
		for pin := range tx.Scan(pinTable, "") {
			return fmt.Errorf("%s is still pinned", pin)
		}
		return nil
	}))
}
