// Package recent keeps the most recently used values in memory, within a limit.
package recent

import (
	"container/list"
	"sync"
)

// Cache is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu sync.Mutex
	// room is the limit, less the weight of what is kept.
	room    int64
	entries map[K]*list.Element
	// order is newest first.
	order list.List
}

type entry[K comparable, V any] struct {
	key    K
	value  V
	weight int64
}

// New returns a cache whose values weigh at most limit together.
func New[K comparable, V any](limit int64) *Cache[K, V] {
	return &Cache[K, V]{room: limit, entries: map[K]*list.Element{}}
}

// Get returns a value, and makes it the most recent.
func (c *Cache[K, V]) Get(key K) (V, bool) { return c.find(key, true) }

// Peek returns a value without making it more recent.
func (c *Cache[K, V]) Peek(key K) (V, bool) { return c.find(key, false) }

func (c *Cache[K, V]) find(key K, renew bool) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		return value, false
	}
	if renew {
		c.order.MoveToFront(element)
	}
	return element.Value.(entry[K, V]).value, true
}

// Keep adds a value, unless its key has one. It returns the key's value, and those that had to make room.
func (c *Cache[K, V]) Keep(key K, value V, weight int64) (kept V, dropped []V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		c.order.MoveToFront(element)
		return element.Value.(entry[K, V]).value, nil
	}
	c.entries[key] = c.order.PushFront(entry[K, V]{key, value, weight})
	for c.room -= weight; c.room < 0; {
		dropped = append(dropped, c.remove(c.order.Back()))
	}
	return value, dropped
}

// Len counts the values.
func (c *Cache[K, V]) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries)
}

// Forget removes a key, if it is there.
func (c *Cache[K, V]) Forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		c.remove(element)
	}
}

// Clear removes every value, and returns them.
func (c *Cache[K, V]) Clear() (dropped []V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, element := range c.entries {
		dropped = append(dropped, c.remove(element))
	}
	return dropped
}

func (c *Cache[K, V]) remove(element *list.Element) V {
	gone := c.order.Remove(element).(entry[K, V])
	delete(c.entries, gone.key)
	c.room += gone.weight
	return gone.value
}
