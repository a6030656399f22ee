package source

import (
	"maps"
	"slices"
	"sync"
)

// Once computes each key's value a single time. Its zero value is ready to use.
type Once[K comparable, V any] struct {
	mu    sync.Mutex
	cells map[K]*cell[V]
}

type cell[V any] struct {
	once  sync.Once
	value V
	err   error
}

// Do returns what compute gave the first time that it was called for key.
func (o *Once[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	o.mu.Lock()
	if o.cells == nil {
		o.cells = map[K]*cell[V]{}
	}
	c := o.cells[key]
	if c == nil {
		c = new(cell[V])
		o.cells[key] = c
	}
	o.mu.Unlock()
	c.once.Do(func() { c.value, c.err = compute() })
	return c.value, c.err
}

// Keys returns the keys that were asked for, in no order.
func (o *Once[K, V]) Keys() []K {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(maps.Keys(o.cells))
}
