package encoders

import "sync"

// spares keeps the working memory of calls that have ended, for later ones. A sync.Pool would lose it at each
// collection. Its zero value is ready.
type spares[T any] struct {
	mu   sync.Mutex
	idle []*T
}

// borrow returns the latest that was given back, or else a zero T.
func (s *spares[T]) borrow() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return new(T)
	}
	last := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return last
}

func (s *spares[T]) giveBack(memory *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, memory)
}

// drop leaves the idle memory to the collector.
func (s *spares[T]) drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = nil
}
