package features

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/features/ffmpeg"
	"github.com/traitfold/traitfold/internal/lists"
)

// Backlog is what an input has yet to extract.
type Backlog struct {
	Samples int
	Read    int64 // bytes of recordings
}

// pending lists the entries that the cache lacks, and loads the records of the rest.
func (in *Input) pending() []*entry {
	var todo []*entry
	for _, e := range in.entries {
		if !e.made && !e.damaged {
			e.records, e.made = in.source.Cache.load(e.name)
		}
		if !e.made {
			todo = append(todo, e)
		}
	}
	return todo
}

// Backlog says how much is left to extract.
func (in *Input) Backlog() Backlog {
	var b Backlog
	samples, files := map[string]bool{}, map[string]bool{}
	for _, e := range in.pending() {
		samples[e.Sample] = true
		for _, path := range e.Sources {
			if !files[path] {
				files[path], b.Read = true, b.Read+in.files[path].size
			}
		}
	}
	b.Samples = len(samples)
	return b
}

// Disk estimates the bytes that the backlogs of some inputs will add to their cache. They may share entries.
func Disk(inputs []*Input) (bytes int64) {
	const folder = 5 * 4096 // an entry's own, and its small files
	counted := map[string]bool{}
	for _, in := range inputs {
		for _, e := range in.pending() {
			if !counted[e.name] {
				counted[e.name], bytes = true, bytes+e.Bytes+folder
			}
		}
	}
	return bytes
}

// Check reads all that the cache holds of the input, and counts the entries that fail their checksums. Those are then
// part of the backlog.
func (in *Input) Check(ctx context.Context) (damaged int, err error) {
	err = forEach(ctx, runtime.GOMAXPROCS(0), len(in.entries), func(i int) error {
		if e := in.entries[i]; e.Extract != nil {
			e.made, e.records = false, nil
			e.damaged = in.source.Cache.damaged(e.name, e.Sources)
		}
		return nil
	})
	for _, e := range in.pending() {
		if e.damaged {
			damaged++
		}
	}
	return damaged, err
}

// Obtainable names the files that are gone, and that the input needs: to extract what the cache lacks, or as they are.
func (in *Input) Obtainable() error {
	in.pending()
	var problems []error
	needsWords := func(e *entry) bool { return !e.made || e.Extract == nil }
	if in.transcriber != nil && slices.ContainsFunc(in.entries, needsWords) {
		problems = append(problems, in.transcriber.Obtainable())
	}
	for _, e := range in.entries {
		for _, path := range e.Sources {
			if in.files[path].stamp == "" && (!e.made || e.Extract == nil) {
				problems = append(problems, fmt.Errorf("%s is gone, and input %s cannot be made without it; put it back", path, in.Spec.Name))
			}
		}
	}
	return joinFirst(problems)
}

// Fetch finds or downloads the pretrained models that the backlog needs, for Tools.Weights.
func (in *Input) Fetch(ctx context.Context) (map[string][]string, error) {
	var pieces []Piece
	for _, e := range in.pending() {
		pieces = append(pieces, *e.Piece)
	}
	return in.source.Fetch(ctx, in.models(pieces), nil)
}

// Extract works off the backlog in this process. It names all bad files at once, and keeps what it finished.
func (in *Input) Extract(ctx context.Context, tools Tools) error {
	defer in.source.Cache.saveDigests()
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	var todo []*Piece
	entries := map[*Piece]*entry{}
	for _, e := range in.pending() {
		todo, entries[e.Piece] = append(todo, e.Piece), e
	}
	meter, workers := newMeter(todo, tools), make(workers, max(1, tools.Workers)*max(1, in.AtOnce))
	extract := func(pieces []*Piece) error {
		meter.begin()
		return forEach(ctx, cap(workers), len(pieces), func(i int) error {
			err := workers.work(meter.watch(ctx, pieces[i]), func(ctx context.Context) error {
				return in.extract(ctx, entries[pieces[i]])
			})
			if isMachinesFault(err) {
				halt(err)
			}
			if ctx.Err() == nil {
				meter.finish(pieces[i])
			}
			return err
		})
	}
	var err error
	if in.Make == nil || todo == nil {
		err = extract(todo)
	} else {
		err = in.Make(ctx, tools, todo, extract)
	}
	if cause := context.Cause(ctx); isMachinesFault(cause) {
		return cause
	}
	return err
}

// isMachinesFault reports whether an error is no fault of one recording, so that the others would only repeat it.
func isMachinesFault(err error) bool {
	return errors.Is(err, device.ErrWrongNumbers) || errors.Is(err, ffmpeg.ErrNotInstalled)
}

func (in *Input) extract(ctx context.Context, e *entry) error {
	outputs, err := e.Extract(ctx)
	if err != nil {
		return err
	}
	for _, path := range e.Sources {
		now, _, err := look(path)
		switch then := in.files[path]; {
		case then.stamp == automatic && err != nil:
			return fmt.Errorf("an automatic transcript has left the feature cache; run again: %w", err)
		case then.stamp != automatic && now.stamp != then.stamp:
			return fmt.Errorf("%s: the file changed while it was read; run again once it is complete", path)
		}
	}
	if e.records, err = in.source.Cache.store(e.name, e.Sources, outputs); err != nil {
		return fmt.Errorf("cannot write to the feature cache: %w", err)
	}
	e.made, e.damaged = true, false
	return nil
}

// forEach calls do for 0 to n-1 in parallel, and joins the first distinct errors in that order.
func forEach(ctx context.Context, workers, n int, do func(i int) error) error {
	errs := make([]error, n)
	var group errgroup.Group
	group.SetLimit(max(workers, 1))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			errs[i] = do(i)
			return nil
		})
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	return joinFirst(errs)
}

func joinFirst(errs []error) error {
	const shown = 20
	errs = lists.DistinctErrors(errs)
	if len(errs) > shown {
		errs = append(slices.Clone(errs[:shown]), fmt.Errorf("and %d more files", len(errs)-shown))
	}
	return errors.Join(errs...)
}
