package lists

import (
	"slices"
	"sync"
)

// Recent keeps the latest few results of a slow job. Goroutines may share it.
type Recent[K comparable, V any] struct {
	Limit int

	mu      sync.Mutex
	keys    []K
	results []func() (V, error)
}

// Get returns what a key's job returned. Callers who ask for it meanwhile wait for the first.
func (r *Recent[K, V]) Get(key K, job func() (V, error)) (V, error) {
	r.mu.Lock()
	i := slices.Index(r.keys, key)
	if i < 0 {
		if len(r.keys) == r.Limit {
			r.keys, r.results = slices.Delete(r.keys, 0, 1), slices.Delete(r.results, 0, 1)
		}
		i, r.keys, r.results = len(r.keys), append(r.keys, key), append(r.results, sync.OnceValues(job))
	}
	result := r.results[i]
	r.mu.Unlock()
	return result()
}
