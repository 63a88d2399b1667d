// Package runners decides where searches run and inputs are extracted: in this process, in containers, or on Slurm.
// Wherever that is, the same loop works through the same folder, and the controller learns of the work only from files.
package runners

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/traitfold/traitfold/containers"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

// Runner runs the searches and batches of one experiment.
type Runner interface {
	// Resolve prepares a model to run, and returns the two facts of the machine that enter its trials' keys: the kind
	// of device, and the id of the model's own image if it has one. Every model is resolved before any search runs.
	Resolve(ctx context.Context, m spec.Model) (device, imageID string, err error)
	// ResolveInput prepares an input's backlog to be extracted. No call of Run may be going.
	ResolveInput(ctx context.Context, in *features.Input) (Share, error)
	// Going reports whether an earlier run's Slurm job is still at work in dir, so that Run would adopt it.
	Going(dir string) bool
	// Slots is how many searches should be going at once.
	Slots() int
	// Run works through the search or batch in dir. An error means that it could not go on, not that a trial failed.
	Run(ctx context.Context, dir string) error
	// InProcess reports whether a resolved model trains in this very process, on its device.
	InProcess(m spec.Model, device string) bool
	// Tune is Run for a search of such a model, whose data need not be in dir. It leaves them unchanged.
	Tune(ctx context.Context, dir string, data *job.Data) error
	// Close ends what is still running. Slurm jobs are the exception: only Ctrl-C or an UnusableGPU
	// cancels them.
	Close() error
}

// ErrAbandoned is the cause with which to cancel the context of work that no later run should find still going.
var ErrAbandoned = errors.New("the work was abandoned")

// Open returns the runner that the settings name. The caller must hold the experiment's lock, for Open removes the
// containers that a killed run left. note is given lines of progress and warning.
func Open(ctx context.Context, settings Settings, exp *spec.Experiment, note func(string)) (Runner, error) {
	state, err := filepath.Abs(exp.StateDir())
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(state, 0o777); err != nil {
		return nil, err
	}
	m := newMachine(settings, exp, state, note)
	if err := m.findGPUs(ctx); err != nil {
		return nil, err
	}
	if err := m.openDocker(ctx); err != nil {
		return nil, err
	}
	if settings.Runner == Slurm {
		return openSlurm(ctx, m)
	}
	return m, nil
}

// Here returns a runner on this machine's CPU that leaves the experiment's state alone. It needs no lock and no Close.
func Here(exp *spec.Experiment, workers int, note func(string)) Runner {
	return newMachine(Settings{Workers: workers}, exp, "", note)
}

func newMachine(settings Settings, exp *spec.Experiment, state string, note func(string)) *machine {
	return &machine{
		Settings: settings, exp: exp, state: state, note: note,
		orders: map[string]order{}, allowed: map[string][]containers.GPU{}, leases: containers.NewLeases(),
	}
}

// Resolve returns what a Runner's Resolve would, but prepares and removes nothing, and so needs no lock.
func Resolve(ctx context.Context, settings Settings, exp *spec.Experiment, model spec.Model) (device, imageID string, err error) {
	m := &machine{Settings: settings, exp: exp, note: func(string) {}}
	if err := m.findGPUs(ctx); err != nil {
		return "", "", err
	}
	o, err := m.order(ctx, modelProgram(model))
	if err != nil {
		return "", "", err
	}
	p, err := m.place(ctx, modelProgram(model), o)
	return p.device, o.ImageID, err
}

// runID tells one experiment's containers and Slurm jobs from all others'.
func runID(state string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(realPath(state))))
}
