// Package train is the training loop that the networks share: Adam on the masked mean squared error, with early
// stopping on the validation loss.
package train

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/support/exceptions"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/nn"
)

// Trainer trains one network on one device. It keeps compiled graphs between fits, and nothing else.
type Trainer struct {
	graphs  *Graphs
	checker *checker // nil on the CPU
	source  Source
	batches map[int]*Batch // by size
}

// Fitted is a trained network.
type Fitted struct {
	Targets []string
	Mean    []float64  // the training mean, to which the outputs are added
	Weights nn.Weights // nil where training diverged
}

// openDevice is a variable so that a test can train on a GPU that is known to be wrong.
var openDevice = device.Open

// New returns a trainer, to be closed after use. On a GPU, its methods check each graph against the CPU before they
// first use it, and fail with device.ErrWrongNumbers where the two differ.
func New(deviceName string, source Source, network Network, targets int) (*Trainer, error) {
	backend, err := openDevice(deviceName)
	if err != nil {
		return nil, err
	}
	t := &Trainer{source: source, batches: map[int]*Batch{}}
	if err := catch(func() { t.graphs = NewGraphs(backend, network, source.Shapes(), targets) }); err != nil {
		backend.Finalize()
		return nil, err
	}
	if deviceName != job.CPU {
		t.checker = newChecker(t.graphs)
	}
	return t, nil
}

// Close frees the device.
func (t *Trainer) Close() {
	large := t.large()
	t.graphs.backend.Finalize()
	*t = Trainer{}
	if large {
		runtime.GC() // so that the next network takes over the memory
	}
}

// Fit trains on data.Train, from s.Seed and the parameters lr, batch, epochs and patience, and reports each epoch.
// It returns the weights of the epoch with the least validation loss, or the last where data has no validation part.
// It stops at the first loss that is not finite.
func (t *Trainer) Fit(ctx context.Context, data *job.Data, s job.Spec, report func(job.Epoch) error) (Fitted, error) {
	fitted := Fitted{Targets: data.Targets(), Mean: data.TrainingMean()}
	err := catch(func() {
		best := t.graphs.Layout.Initial(s.Seed)
		state := t.graphs.NewState(best)
		defer state.Close()
		random := rand.New(rand.NewPCG(uint64(s.Seed), 0))
		bestEpoch, bestLoss := 0, math.Inf(1)
		validated := len(data.Validation.Samples) > 0
		for epoch := 1; epoch <= s.Params.Int("epochs"); epoch++ {
			line := job.Epoch{Epoch: epoch, Train: t.epoch(ctx, state, data.Train, fitted.Mean, s, random)}
			if validated && finite(line.Train) {
				line.Validation = data.Loss(t.predict(ctx, state.Weights, fitted.Mean, data.Validation.Samples))
			}
			if !finite(line.Train + line.Validation) {
				break
			}
			check(report(line))
			if line.Validation < bestLoss || !validated {
				bestEpoch, bestLoss = epoch, line.Validation
				check(state.Weights.ToFlatData(best))
			} else if epoch-bestEpoch >= s.Params.Int("patience") {
				break
			}
		}
		if bestEpoch > 0 {
			fitted.Weights = t.graphs.Layout.Named(best)
		}
	})
	return fitted, err
}

// epoch takes a step for each batch of the shuffled samples, and returns the mean loss over their labels.
func (t *Trainer) epoch(ctx context.Context, state *State, labels job.Table, mean []float64, s job.Spec, random *rand.Rand) float64 {
	var sum, count float64
	size := s.Params.Int("batch")
	for rows := range slices.Chunk(random.Perm(len(labels.Samples)), size) {
		samples := make([]string, len(rows))
		for i, row := range rows {
			samples[i] = labels.Samples[row]
		}
		batch := t.read(ctx, samples, min(size, (len(rows)+batchUnit-1)/batchUnit*batchUnit))
		known := 0
		for i, row := range rows {
			known += batch.label(i, labels.Values[row], mean, random)
		}
		if known == 0 {
			continue
		}
		if t.checker != nil {
			t.checker.step(ctx, batch, len(rows))
		}
		sum, count = sum+float64(known)*t.graphs.Step(state, batch, s.Params.Float("lr")), count+float64(known)
		if !finite(sum) {
			break
		}
	}
	return sum / count
}

// Predict returns a row for each of the samples. All are NaN where training diverged.
func (t *Trainer) Predict(ctx context.Context, fitted Fitted, samples []string) (job.Table, error) {
	table := job.Table{Columns: fitted.Targets, Samples: samples}
	if fitted.Weights == nil {
		for range samples {
			table.Values = append(table.Values, slices.Repeat([]float64{math.NaN()}, len(fitted.Targets)))
		}
		return table, nil
	}
	err := t.with(fitted, func(weights compute.Buffer) { table.Values = t.predict(ctx, weights, fitted.Mean, samples) })
	return table, err
}

// Features hands over each sample's features, which are what the output layer reads.
func (t *Trainer) Features(ctx context.Context, fitted Fitted, samples []string, use func(sample string, features []float32) error) error {
	return t.with(fitted, func(weights compute.Buffer) {
		t.each(ctx, weights, samples, func(sample string, features, _ []float32) { check(use(sample, features)) })
	})
}

func (t *Trainer) with(fitted Fitted, use func(weights compute.Buffer)) error {
	return catch(func() {
		weights := t.graphs.Upload(must(t.graphs.Layout.Flat(fitted.Weights)))
		defer free(weights)
		use(weights)
	})
}

func (t *Trainer) predict(ctx context.Context, weights compute.Buffer, mean []float64, samples []string) [][]float64 {
	rows := make([][]float64, 0, len(samples))
	t.each(ctx, weights, samples, func(_ string, _, outputs []float32) {
		row := slices.Clone(mean)
		for j, output := range outputs {
			row[j] += float64(output)
		}
		rows = append(rows, row)
	})
	return rows
}

func (t *Trainer) each(ctx context.Context, weights compute.Buffer, samples []string, use func(sample string, features, outputs []float32)) {
	for chunk := range slices.Chunk(samples, batchUnit) {
		batch := t.read(ctx, chunk, batchUnit)
		if t.checker != nil {
			t.checker.predict(ctx, batch, len(chunk))
		}
		features, outputs := t.graphs.Predict(weights, batch)
		f, o := len(features)/batchUnit, len(outputs)/batchUnit
		for i, sample := range chunk {
			use(sample, features[i*f:(i+1)*f], outputs[i*o:(i+1)*o])
		}
	}
}

// read returns the samples in a batch of the given size, which lasts until the next read.
func (t *Trainer) read(ctx context.Context, samples []string, size int) *Batch {
	check(ctx.Err())
	t.limitGarbage()
	if t.batches[size] == nil {
		t.batches[size] = t.graphs.newBatch(size)
	}
	check(t.batches[size].read(t.source, samples))
	return t.batches[size]
}

// catch turns GoMLX's way of failing, which this package follows within, into an error.
func catch(run func()) error { return exceptions.TryCatch[error](run) }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
