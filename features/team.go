package features

import (
	"context"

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
