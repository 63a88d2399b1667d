package features

import (
	"context"
	"sync"
)

// meter tells Tools how far an extraction is.
type meter struct {
	tools Tools

	mu           sync.Mutex
	pieces, left map[string]int     // by sample
	shares       map[*Piece]float64 // of those in hand
	reached      float64            // samples
}

func newMeter(todo []*Piece, tools Tools) *meter {
	m := &meter{tools: tools, pieces: map[string]int{}, left: map[string]int{}, shares: map[*Piece]float64{}}
	for _, p := range todo {
		m.pieces[p.Sample]++
		m.left[p.Sample]++
	}
	return m
}

// begin says that the work on some pieces starts, now that their networks are loaded.
func (m *meter) begin() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tell()
}

func (m *meter) tell() {
	if m.tools.Reached != nil {
		m.tools.Reached(m.reached)
	}
}

type advanceKey struct{}

// Advance says what share of its work a piece's Extract has done, given the context that it was called with. One that
// may take minutes calls it now and then, so that the time left is known before any sample is finished.
func Advance(ctx context.Context, share float64) {
	if advance, ok := ctx.Value(advanceKey{}).(func(float64)); ok {
		advance(share)
	}
}

// watch returns the context for a piece's Extract.
func (m *meter) watch(ctx context.Context, p *Piece) context.Context {
	return context.WithValue(ctx, advanceKey{}, func(share float64) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.advance(p, share)
	})
}

func (m *meter) advance(p *Piece, share float64) {
	more := min(share, 1) - m.shares[p]
	if !(more > 0) {
		return
	}
	m.shares[p] += more
	m.reached += more / float64(m.pieces[p.Sample])
	m.tell()
}

func (m *meter) finish(p *Piece) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance(p, 1)
	delete(m.shares, p)
	m.left[p.Sample]--
	if m.left[p.Sample] == 0 && m.tools.Progress != nil {
		m.tools.Progress(1)
	}
}
