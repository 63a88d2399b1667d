package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/traitfold/traitfold/containers"
	"github.com/traitfold/traitfold/internal/process"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/search"
	"github.com/traitfold/traitfold/spec"
)

// dockerMark is a file in the state folder that exists while a run may have containers.
const dockerMark = ".docker"

// machine is the local and the Docker runner: both keep the work on this machine.
type machine struct {
	Settings
	exp   *spec.Experiment
	state string // the experiment's state folder, absolute; empty where no search is to run
	note  func(string)

	// Set by Open and Resolve, and only read by Run.
	orders  map[string]order            // by program
	allowed map[string][]containers.GPU // by program: those that it may lease
	gpus    []containers.GPU            // all that the settings allow
	leases  *containers.Leases
	docker  *containers.Docker
}

// openDocker connects to Docker if this is its runner, or to clear up after a killed run that used it.
func (m *machine) openDocker(ctx context.Context) error {
	if m.Runner == Docker {
		return m.connect(ctx)
	}
	if _, err := os.Stat(filepath.Join(m.state, dockerMark)); err == nil {
		if err := m.connect(ctx); err != nil {
			m.note("a killed run may have left containers: " + err.Error())
		}
	}
	return nil
}

// connect connects to Docker, and removes the containers that a killed run left.
func (m *machine) connect(ctx context.Context) (err error) {
	if m.docker != nil {
		return nil
	}
	if m.state == "" { // without the lock, the experiment's containers are another's
		m.docker, err = containers.ConnectDocker(ctx, "none")
		return err
	}
	if m.docker, err = containers.ConnectDocker(ctx, runID(m.state)); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(m.state, dockerMark), nil, 0o666), m.docker.Sweep())
}

func (m *machine) Slots() int { return cmp.Or(m.Workers, runtime.GOMAXPROCS(0)) }

func (m *machine) Going(string) bool { return false }

func (m *machine) Resolve(ctx context.Context, model spec.Model) (device, imageID string, err error) {
	return m.resolve(ctx, modelProgram(model))
}

// resolver prepares a program to run, as Runner.Resolve says, and keeps its order.
type resolver func(context.Context, program) (device, imageID string, err error)

func (m *machine) resolve(ctx context.Context, prog program) (device, imageID string, err error) {
	o, p, err := m.prepare(ctx, prog)
	if err != nil {
		return "", "", err
	}
	device, imageID = p.device, o.ImageID
	switch {
	case prog.Kind == spec.Baseline:
	case prog.Image == "" && m.Runner == Docker:
		if o.ImageID, err = m.docker.WorkerID(device == job.CUDA); err != nil {
			return "", "", err
		}
		if prog.isCommand() {
			o.Image = o.ImageID
		}
	case m.Memory > 0 && (o.Image == "" || containers.IsApptainerImage(o.Image)):
		m.note("--memory does not limit " + prog.String() + ", which runs in no Docker container")
		o.Memory = 0
	}
	o.Kernels = m.kernelCache(prog, o.ImageID)
	m.orders[prog.String()] = o
	return device, imageID, nil
}

// prepare places a program that is to run, and makes its order.
func (m *machine) prepare(ctx context.Context, prog program) (order, placement, error) {
	o, err := m.order(ctx, prog)
	if err != nil {
		return o, placement{}, err
	}
	p, err := m.place(ctx, prog, o)
	if err != nil {
		return o, p, err
	}
	if p.note != "" {
		m.note(p.note)
	}
	m.allowed[prog.String()], err = withRoom(prog, p.gpus, o.GPUMemory)
	return o, p, err
}

// order makes a program's order, with its code and its own image.
func (m *machine) order(ctx context.Context, prog program) (order, error) {
	code, err := readCode(m.exp, prog)
	o := order{TimeLimit: m.TimeLimit, Memory: m.Memory, GPUMemory: m.gpuMemory(prog), Code: code}
	if err != nil || prog.Image == "" {
		return o, err
	}
	if containers.IsApptainerImage(prog.Image) {
		o.Image = realPath(m.exp.Resolve(prog.Image))
		image, errImage := readFile("", o.Image)
		o.ImageID, o.Code.Files = image.Hash, append(o.Code.Files, image)
		_, err = containers.FindApptainer()
		if err = errors.Join(errImage, err); m.Runner == Slurm {
			err = errImage // a login node may lack what the others have
		}
	} else if err = m.connect(ctx); err != nil {
		err = fmt.Errorf("%w; without Docker, run 'apptainer build model.sif docker://%s' and set image: model.sif", err, prog.Image)
	} else {
		o.ImageID, err = m.docker.ImageID(prog.Image)
		o.Image = o.ImageID // the tag may move during the run
	}
	if err != nil {
		return o, fmt.Errorf("%s: %s needs its image: %w", m.exp.Path, prog, err)
	}
	return o, nil
}

func (m *machine) InProcess(model spec.Model, device string) bool {
	p := modelProgram(model)
	return !p.isCommand() && device == job.CPU && m.orders[p.String()].ImageID == ""
}

func (m *machine) Tune(ctx context.Context, dir string, data *job.Data) error {
	t, err := m.readTask(dir)
	if err != nil {
		return err
	}
	t.data = data
	return work(ctx, t, m.orders[t.program.String()], nil)
}

func (m *machine) Run(ctx context.Context, dir string) error {
	t, err := m.readTask(dir)
	if err != nil {
		return err
	}
	o := m.orders[t.program.String()]
	if t.device == job.CUDA {
		// A search's trials follow one another, so one lease serves them all.
		gpu, release, err := m.leases.Lease(ctx, m.allowed[t.program.String()], o.GPUMemory)
		if err != nil {
			return err
		}
		defer release()
		o.GPU, o.GPUName = gpu.UUID, gpu.Name
	}
	if !t.program.isCommand() && (o.ImageID != "" || o.GPU != "") {
		return m.delegate(ctx, t, o)
	}
	engine, err := m.engine(o)
	if err != nil {
		return err
	}
	return work(ctx, t, o, engine)
}

// engine returns what runs an order's image, or nil if it has none.
func (m *machine) engine(o order) (containers.Engine, error) {
	switch {
	case o.Image == "":
		return nil, nil
	case containers.IsApptainerImage(o.Image):
		return containers.FindApptainer()
	}
	return m.docker, nil
}

// delegate gives a whole task to a worker.
func (m *machine) delegate(ctx context.Context, t task, o order) error {
	if err := errors.Join(os.RemoveAll(filepath.Join(t.dir, endFile)), writeWhole(t.dir, orderFile, o)); err != nil {
		return err
	}
	log := &boundedLog{file: io.Discard}
	c := containers.Container{Output: log}
	if o.ImageID != "" {
		if err := furnish(&c, t, o); err != nil {
			return err
		}
	}
	err := m.runWorker(ctx, o, c, t.dir)
	var exit process.Exit
	if !errors.As(err, &exit) {
		return err
	}
	if err := readEnd(t.dir).err(); err != nil {
		return err
	}
	return withLog(fmt.Errorf("the worker %w%s", exit, memoryHint(exit, o.Memory)), log.tail)
}

// furnish shows a worker's container its task's folder and inputs.
func furnish(c *containers.Container, t task, o order) (err error) {
	temp := filepath.Join(t.dir, "tmp") // the container's own /tmp is held in memory
	c.Env = []string{"TMPDIR=" + temp}
	c.Mounts = []containers.Mount{{Source: t.dir, Target: t.dir, Writable: true}}
	if t.batch != nil {
		c.Mounts, err = t.batch.mounts(c.Mounts)
	} else {
		data := filepath.Join(t.dir, search.DataDir)
		c.Mounts = append(c.Mounts, containers.Mount{Source: data, Target: data})
	}
	return errors.Join(err, os.RemoveAll(temp), os.Mkdir(temp, 0o777), o.keepKernels(c))
}

// runWorker runs a worker that sees only the order's GPU: in the order's image, with what c adds, or else as a process.
func (m *machine) runWorker(ctx context.Context, o order, c containers.Container, argument string) error {
	if o.ImageID != "" {
		c.Image, c.Memory, c.GPU = o.ImageID, o.Memory, o.GPU
		c.Args, c.Dir = []string{containers.WorkerProgram, "worker", argument}, workingFolder(nil)
		return m.docker.Run(ctx, c)
	}
	self, err := containers.Self()
	if err != nil {
		return err
	}
	return process.Run(ctx, process.Command{
		Path: self, Args: []string{"traitfold", "worker", argument},
		Env: []string{"CUDA_VISIBLE_DEVICES=" + o.GPU}, Output: c.Output,
	})
}

func (m *machine) Close() error {
	if m.docker == nil || m.state == "" {
		return nil
	}
	if err := m.docker.Sweep(); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(m.state, dockerMark))
}

// readTask reads a folder's task. A search's plan must be for the image that was resolved.
func (m *machine) readTask(dir string) (task, error) {
	t, err := readTask(dir)
	switch o, resolved := m.orders[t.program.String()]; {
	case err != nil:
	case !resolved:
		panic("runners: Run before Resolve of " + t.program.String())
	case t.plan.Model.Image != "" && t.plan.ImageID != o.ImageID:
		err = fmt.Errorf("image %s changed as the run began; run again", t.plan.Model.Image)
	}
	return t, err
}
