package runners

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/traitfold/traitfold/containers"
	"github.com/traitfold/traitfold/internal/process"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/search"
	"github.com/traitfold/traitfold/spec"
)

const (
	defaultJobs = 32  // in the queue at once
	quickBatch  = 128 // searches in a Slurm job, of a model that trains in moments
	maxOustings = 5   // of one task's Slurm jobs in a row, before any got something done
	gathering   = 300 * time.Millisecond
)

// slurm is the runner that sends tasks to a cluster, which must see the experiment's folder at the same path.
type slurm struct {
	*machine // resolves images, and runs the baseline, which is not worth a wait in the queue
	queue    *queue
	run      context.Context // the whole run's
	places   chan struct{}   // one for each Slurm job in the queue
	greet    sync.Once
	unusable atomic.Bool // whether a Slurm job has met an UnusableGPU

	mu      sync.Mutex
	filling map[string]*slurmJob // by program
	adopted map[string]*slurmJob // by the Slurm job's folder
}

// slurmJob is one Slurm job, and the tasks that wait on it.
type slurmJob struct {
	dir       string    // the Slurm job's folder, whose name it bears
	dirs      []string  // of the tasks
	joined    time.Time // when the last task did
	waiting   int
	abandoned bool
	placed    bool          // holds one of slurm.places
	left      chan struct{} // closed once no task waits
	sent      chan struct{} // closed once the Slurm job is submitted, or err is set
	err       error
}

func openSlurm(ctx context.Context, m *machine) (Runner, error) {
	q, err := openQueue(ctx, filepath.Join(m.state, "slurm"), "traitfold-"+runID(m.state)+"-", m.Slurm.clusters())
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return &slurm{
		machine: m, queue: q, run: ctx, places: make(chan struct{}, cmp.Or(m.Workers, defaultJobs)),
		filling: map[string]*slurmJob{}, adopted: map[string]*slurmJob{},
	}, nil
}

// Slots leaves room for full Slurm jobs to gather while every place in the queue is taken.
func (s *slurm) Slots() int { return max(quickBatch, 2*cap(s.places)*s.Slurm.Batch, cap(s.places)) }

func (s *slurm) Resolve(ctx context.Context, model spec.Model) (device, imageID string, err error) {
	return s.resolve(ctx, modelProgram(model))
}

func (s *slurm) resolve(ctx context.Context, prog program) (device, imageID string, err error) {
	o, p, err := s.prepare(ctx, prog)
	if err == nil && o.Image != "" && !containers.IsApptainerImage(o.Image) {
		// The trials keep the Docker image's id, so that they count as the same under every runner.
		var apptainer containers.Apptainer
		if apptainer, err = containers.FindApptainer(); err == nil {
			o.Image, err = apptainer.Convert(ctx, s.docker, o.ImageID, realPath(filepath.Join(s.exp.CacheDir(), "images")))
		}
	}
	o.Kernels = s.kernelCache(prog, o.ImageID)
	s.orders[prog.String()] = o
	return p.device, o.ImageID, err
}

func (s *slurm) Run(ctx context.Context, dir string) error {
	t, err := s.readTask(dir)
	if err != nil {
		return err
	}
	b := s.adopt(t.dir)
	for oustings := 0; ; b = nil {
		if b == nil {
			if t.batch == nil && search.Complete(t.dir, t.plan) { // as by a Slurm job that ended while no run was watching
				return nil
			}
			b = s.join(t)
		}
		err := s.await(ctx, t.dir, b)
		s.leave(b, errors.Is(context.Cause(ctx), ErrAbandoned))
		var cut cutOff
		switch {
		case !errors.As(err, &cut) || cut.state == "CANCELLED":
			return err
		case cut.progressed:
			oustings = 0
		case !cut.ousted():
			return err
		case oustings+1 == maxOustings:
			return fmt.Errorf("%d times in a row, %w", maxOustings, err)
		default:
			oustings++
			s.note(fmt.Sprintf("%s: a Slurm job (%s) ended before a %s did; sending another",
				t.program, cut.name(), t.program.word("trial", "sample")))
		}
	}
}

func (s *slurm) InProcess(model spec.Model, _ string) bool { return model.Kind == spec.Baseline }

func (s *slurm) Going(dir string) bool {
	_, going := s.earlier(dir)
	return going
}

// earlier returns the order with which a task was sent, and whether its Slurm job has yet to finish with it.
func (s *slurm) earlier(dir string) (o order, going bool) {
	o, err := readOrder(dir)
	return o, err == nil && o.SlurmJob != "" && readEnd(dir).SlurmJob != o.SlurmJob && s.queue.wasGoing(o.SlurmJob)
}

// adopt returns the Slurm job that an earlier run sent a task to, if it is still going.
func (s *slurm) adopt(dir string) *slurmJob {
	o, going := s.earlier(dir)
	if !going {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.adopted[o.SlurmJob]
	if b == nil || b.waiting == 0 {
		b = &slurmJob{dir: o.SlurmJob, left: make(chan struct{}), sent: make(chan struct{})}
		close(b.sent)
		select {
		case s.places <- struct{}{}:
			b.placed = true
		default:
		}
		s.adopted[o.SlurmJob] = b
		s.note("adopting Slurm job " + s.queue.id(o.SlurmJob))
	}
	b.waiting++
	return b
}

// join adds a task to the next Slurm job of its program.
func (s *slurm) join(t task) *slurmJob {
	size := cmp.Or(s.Slurm.Batch, 1)
	if t.batch != nil {
		size = 1
	} else if !t.program.usesDevice {
		size = cmp.Or(s.Slurm.Batch, quickBatch)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.filling[t.program.String()]
	if b == nil || b.waiting == 0 || len(b.dirs) >= size {
		name := s.queue.prefix + strings.ToLower(rand.Text()[:8])
		b = &slurmJob{dir: filepath.Join(s.queue.dir, name), left: make(chan struct{}), sent: make(chan struct{})}
		s.filling[t.program.String()] = b
		go s.send(b, t, size)
	}
	b.dirs, b.joined = append(b.dirs, t.dir), time.Now()
	b.waiting++
	return b
}

// send submits a Slurm job once the queue has a place for it, and no more tasks are joining.
func (s *slurm) send(b *slurmJob, t task, size int) {
	defer close(b.sent)
	select {
	case s.places <- struct{}{}:
		b.placed = true
	case <-b.left:
		return
	}
	s.mu.Lock()
	for len(b.dirs) < size && time.Since(b.joined) < gathering {
		s.mu.Unlock()
		time.Sleep(gathering / 4)
		s.mu.Lock()
	}
	if s.filling[t.program.String()] == b {
		delete(s.filling, t.program.String())
	}
	wanted := b.waiting > 0
	s.mu.Unlock()
	if b.err = context.Cause(s.run); b.err != nil || !wanted {
		return
	}
	// The orders name the Slurm job before it exists, so that no kill can leave one that the next run cannot find.
	o := s.orders[t.program.String()]
	o.SlurmJob = b.dir
	for _, dir := range b.dirs {
		b.err = cmp.Or(b.err, writeWhole(dir, orderFile, o))
	}
	if b.err == nil {
		ctx, stop := context.WithCancel(s.run)
		go func() { <-b.left; stop() }() // no task is left to wait for room in the queue
		b.err = s.queue.submit(ctx, b.dir, s.sbatchOptions(t), b.dirs)
	}
	if b.err == nil {
		s.greet.Do(func() {
			s.note("sending Slurm jobs named " + s.queue.prefix + "*; Ctrl-C cancels them, and a run started again adopts them")
		})
	}
}

// await waits for a Slurm job to finish with a task, or to be cutOff.
func (s *slurm) await(ctx context.Context, dir string, b *slurmJob) error {
	select {
	case <-b.sent:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if b.err != nil {
		return b.err
	}
	for start := time.Now(); ; {
		state, err := s.queue.state(ctx, b.dir, start)
		word := readEnd(dir)
		finished := word.SlurmJob == b.dir
		switch {
		case finished && word.UnusableGPU:
			s.unusable.Store(true)
			return word.err()
		case finished:
			return word.err()
		case err != nil:
			return err
		case !going(state):
			return s.queue.postMortem(b.dir, state)
		}
		select {
		case <-time.After(min(100*time.Millisecond+time.Since(start)/20, 5*time.Second)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// leave ends a task's wait. The last to leave gives up the Slurm job's place.
func (s *slurm) leave(b *slurmJob, abandoned bool) {
	s.mu.Lock()
	b.waiting--
	b.abandoned = b.abandoned || abandoned
	last := b.waiting == 0
	s.mu.Unlock()
	if !last {
		return
	}
	close(b.left)
	<-b.sent
	if b.abandoned && b.placed {
		if err := s.queue.cancel(b.dir); err != nil {
			s.note(err.Error())
		}
	}
	if b.placed {
		<-s.places
	}
}

func (s *slurm) Close() error {
	cause := context.Cause(s.run)
	cancel := errors.Is(cause, process.Signalled{Signal: os.Interrupt}) || s.unusable.Load()
	var patience time.Duration
	if cancel {
		patience = 30 * time.Second
	} else if cause == nil {
		patience = 3 * time.Second // a Slurm job ends a moment after its last task
	}
	left, err := s.queue.close(cancel, patience)
	if left > 0 && cause != nil && !cancel {
		s.note(fmt.Sprintf("Slurm jobs still going: %d; run again to adopt them", left))
	}
	return errors.Join(err, s.machine.Close())
}

// sbatchOptions asks for what a Slurm job of this task needs.
func (s *slurm) sbatchOptions(t task) []string {
	options := []string{
		"--nodes=1", "--ntasks=1", fmt.Sprintf("--cpus-per-task=%d", cmp.Or(s.Slurm.CPUs, 1)), "--comment=" + t.program.Name,
		"--export=ALL", // where a site sets SBATCH_EXPORT=NONE, a model would run with another Python than the user's
	}
	for _, option := range []string{"--partition=" + s.Slurm.Partition, "--account=" + s.Slurm.Account, "--time=" + s.Slurm.Time} {
		if !strings.HasSuffix(option, "=") {
			options = append(options, option)
		}
	}
	if s.Memory > 0 {
		options = append(options, fmt.Sprintf("--mem=%dM", s.Memory>>20))
	}
	if t.device == job.CUDA && s.Slurm.wantsGPU() {
		options = append(options, "--gres=gpu:"+s.Slurm.GPUs)
	} else if t.device == job.CUDA {
		options = append(options, "--gres=gpu:1")
	}
	return append(options, s.Slurm.Options...)
}
