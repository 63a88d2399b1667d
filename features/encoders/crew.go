package encoders

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// Streams is how many recordings a Transcriber should hear at once for each of its threads.
const Streams = 6

// crew is the threads that encode and decode windows of sound for any number of callers. They encode all that they have
// been given before they decode any, so that a step serves many windows. No window's numbers depend on the others.
type crew struct {
	decoder *decoder
	threads sync.WaitGroup

	mu       sync.Mutex
	change   sync.Cond
	fresh    []*errand // to be encoded
	ready    []*errand // for their next step
	stepping int       // errands that are in a step
	decoders int       // threads that are not encoding
	stopped  bool
}

// errand is one window's work.
type errand struct {
	*decoding
	ctx    context.Context
	first  int // token
	encode func() (Tensor, error)
	follow func(read int, scores []float32) (token int, more bool)
	done   chan error
}

func startCrew(d *decoder, threads int) *crew {
	c := &crew{decoder: d, decoders: threads}
	c.change.L = &c.mu
	for range threads {
		c.threads.Go(c.work)
	}
	return c
}

// stop ends the threads, which must have no errands.
func (c *crew) stop() {
	c.mu.Lock()
	c.stopped = true
	c.change.Broadcast()
	c.mu.Unlock()
	c.threads.Wait()
}

// decode reads a first token beside what encode returns, and then each token that follow chooses from the scores.
func (c *crew) decode(
	ctx context.Context, first int, follow func(read int, scores []float32) (int, bool), encode func() (Tensor, error),
) error {
	e := &errand{ctx: ctx, first: first, encode: encode, follow: follow, done: make(chan error, 1)}
	c.mu.Lock()
	c.fresh = append(c.fresh, e)
	c.change.Broadcast()
	c.mu.Unlock()
	return <-e.done
}

func (c *crew) work() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.stopped {
		switch {
		case len(c.fresh) > 0:
			c.decoders--
			c.unlocked(c.start, take(&c.fresh, 1))
			c.decoders++
		case len(c.ready) > 0:
			share := (len(c.ready) + c.stepping + c.decoders - 1) / c.decoders
			errands := take(&c.ready, min(share, len(c.ready)))
			c.stepping += len(errands)
			c.unlocked(c.step, errands)
			c.stepping -= len(errands)
		default:
			c.change.Wait()
		}
	}
}

func take(queue *[]*errand, n int) []*errand {
	taken := slices.Clone((*queue)[:n])
	*queue = slices.Delete(*queue, 0, n)
	return taken
}

// unlocked does some work without the lock, and queues the errands that go on.
func (c *crew) unlocked(work func([]*errand) []*errand, errands []*errand) {
	c.mu.Unlock()
	going := work(errands)
	c.mu.Lock()
	c.ready = append(c.ready, going...)
	c.change.Broadcast()
}

func (c *crew) start(errands []*errand) (going []*errand) {
	for _, e := range errands {
		if err := e.ctx.Err(); err != nil {
			e.done <- err
		} else if hidden, err := e.encode(); err != nil {
			e.done <- err
		} else {
			e.decoding = c.decoder.start(hidden)
			e.token, going = e.first, append(going, e)
		}
	}
	return going
}

func (c *crew) step(errands []*errand) (going []*errand) {
	all, more := make([]*decoding, len(errands)), make([]bool, len(errands))
	for i, e := range errands {
		all[i] = e.decoding
	}
	fault := c.decoder.step(all, func(i int, scores []float32) {
		e := errands[i]
		e.token, more[i] = e.follow(e.read, scores)
	})
	for i, e := range errands {
		if err := cmp.Or(fault, e.ctx.Err()); err != nil || !more[i] {
			e.done <- err
		} else {
			going = append(going, e)
		}
	}
	return going
}
