package features

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// workers holds a value for each worker that is busy.
type workers chan struct{}

type workersKey struct{}

// work waits for a worker, and gives it a piece's Extract.
func (w workers) work(ctx context.Context, extract func(context.Context) error) error {
	w <- struct{}{}
	defer func() { <-w }()
	return extract(context.WithValue(ctx, workersKey{}, w))
}

// EndingSmall puts the last pieces in order of their recordings' size, so that no long one is left to end on one core.
// Were all of them in that order, the first would overstate the time left.
func EndingSmall(pieces []*Piece, workers int) []*Piece {
	pieces = slices.Clone(pieces)
	last, sizes := pieces[max(0, len(pieces)-4*workers):], map[*Piece]int64{}
	for _, p := range last {
		for _, path := range p.Sources {
			f, _, _ := look(path) // extracting it says what is wrong
			sizes[p] += f.size
		}
	}
	slices.SortStableFunc(last, func(a, b *Piece) int { return cmp.Compare(sizes[b], sizes[a]) })
	return pieces
}

// Team shares out the parts of one piece among the workers that have no piece of their own, so that the last
// recordings, or an only one, keep every core busy.
type Team struct {
	workers workers
	group   errgroup.Group
}

// NewTeam takes the context that a piece's Extract was called with.
func NewTeam(ctx context.Context) *Team {
	w, _ := ctx.Value(workersKey{}).(workers) // without any, the caller does it all
	return &Team{workers: w}
}

// Do hands a part to an idle worker, or else does it before it returns. Its error may come from Wait instead.
func (t *Team) Do(part func() error) error {
	select {
	case t.workers <- struct{}{}:
		t.group.Go(func() error {
			defer func() { <-t.workers }()
			return part()
		})
		return nil
	default:
		return part()
	}
}

// Wait returns once every part is done.
func (t *Team) Wait() error { return t.group.Wait() }
