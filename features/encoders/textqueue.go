package encoders

import (
	"slices"
	"sync"
)

// Readers is how many texts a Text that is shared should be given at once for each of its threads.
const Readers = 12

// batchTokens is enough that fetching the weights takes no time beside multiplying by them.
const batchTokens = 360

// textQueue has short texts read together. No text's numbers depend on the others.
type textQueue struct {
	threads chan struct{} // holds one for each that is busy

	mu      sync.Mutex
	waiting []*reading
}

// reading is one text's work.
type reading struct {
	ids  []int
	mean []float32
	done chan error
}

// read returns once a text has been in a call of batch, on this goroutine or another. A nil queue calls it at once.
func (q *textQueue) read(text *reading, batch func([]*reading) error) error {
	if q == nil {
		return batch([]*reading{text})
	}
	text.done = make(chan error, 1)
	q.mu.Lock()
	q.waiting = append(q.waiting, text)
	q.mu.Unlock()
	q.threads <- struct{}{}
	if texts := q.take(text); texts != nil {
		err := batch(texts)
		for _, t := range texts {
			t.done <- err
		}
	}
	<-q.threads
	return <-text.done
}

// take returns a text with others that fill its batch, or nil if it is taken.
func (q *textQueue) take(text *reading) []*reading {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.waiting, text) {
		return nil
	}
	texts, tokens := []*reading{text}, len(text.ids)
	for _, other := range q.waiting {
		if other != text && tokens+len(other.ids) <= batchTokens {
			texts, tokens = append(texts, other), tokens+len(other.ids)
		}
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(r *reading) bool { return slices.Contains(texts, r) })
	return texts
}
