package explain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/predict"
	"github.com/traitfold/traitfold/spec"
)

// Partner stands for the partner's recording, among the inputs of a model that can read it.
const Partner = "partner"

// part is what a test sample gets from a donor.
type part struct {
	features.Part
	partner bool
}

func (p part) name() name { return name{p.Input, p.Feature} }

func (p part) isColumn() bool { return p.Feature != "" && len(p.Columns) == 1 }

// fold is one search's chosen trial, with its job. A row is a place in the job's list of samples.
type fold struct {
	search    *experiments.Search
	key       *aggregation.Key
	trained   *predict.Trained
	data      *job.Data
	stored    job.Table // its test predictions
	firstTest int       // the row of the first test sample
	paired    bool      // whether the model may have read partners' recordings
	parts     []part
	units     []unit
	people    [][]int // the rows of each person of the three parts

	z      models.Matrix // [column][row], standardised
	factor []float64     // 1 / each column's SD
}

// unit is what a test label belongs to.
type unit struct {
	id, person string
	rows       []int
	truth      []float64
	predicted  []float64 // as it is
}

func openFold(r *experiments.Results, s *experiments.Search) (f *fold, err error) {
	d := r.Dealer().Of(s)
	f = &fold{search: s, key: r.Study.Key, data: d, firstTest: len(d.Train.Samples) + len(d.Validation.Samples)}
	if f.trained, err = predict.Chosen(r.Experiment, s); err != nil {
		return nil, err
	}
	if f.stored, err = predict.Stored(r, s); err != nil {
		return nil, err
	}
	if err := s.Model.Feed.Fill(d, f.trained.Fit); err != nil {
		return nil, err
	}
	for _, p := range s.Model.Feed.Parts(f.trained.Fit) {
		f.parts = append(f.parts, part{Part: p})
	}
	partnered := slices.ContainsFunc(d.Inputs, func(in job.Input) bool { return in.PartnerSample != "" })
	f.paired = partnered && (s.Model.Type().ReadsPartner || s.Model.Kind == spec.Command)
	if f.paired {
		f.parts = append(f.parts, part{features.Part{Input: Partner}, true})
	}
	f.people = d.Group(slices.Concat(d.Train.Samples, d.Wanted()), job.PerParticipant)
	for _, rows := range d.Group(d.Test, d.Unit) {
		for i := range rows {
			rows[i] += f.firstTest
		}
		first := d.Inputs[rows[0]]
		f.units = append(f.units, unit{first.Sample, first.Participant, rows, predict.Truth(r.Experiment, first.Sample, s.Trained), nil})
	}
	return f, nil
}

func (f *fold) columns() int {
	if f.data.Features == nil {
		return 0
	}
	return len(f.data.Features.Columns)
}

// width is about how many cells a row has.
func (f *fold) width() int { return max(1, f.columns()+tensorCells*len(f.data.Modalities)) }

// effects are what the swaps did in one fold.
type effects struct {
	units  []unit
	names  []name
	byName map[name]*effect
}

// effect is what the swap of one part did.
type effect struct {
	rises  []float32 // [unit][target]: of the squared error; 0 without a label
	trends []trend   // for each target
}

// trend sums the products of the changes in a column, x, and in a prediction, y.
type trend struct{ xx, xy, yy float64 }

// termsAtOnce is how many parts have their links found at once, where no job limits it.
const termsAtOnce = 32

// measure asks the model about the test samples as they are, and then with each part swapped.
func (f *fold) measure(ctx context.Context, p plan) (*effects, error) {
	f.standardise()
	parts := slices.DeleteFunc(slices.Clone(f.parts), func(part part) bool {
		return p.chosen != nil && part.isColumn() && !p.chosen[part.name()]
	})
	terms, err := f.trained.Terms(f.data)
	if err != nil {
		return nil, err
	}
	ask, atOnce := (&batch{fold: f}).ask, max(1, p.job/f.width()/(p.donors*len(f.data.Test)))
	if terms != nil {
		ask, atOnce = newSums(f, terms).ask, termsAtOnce
	}
	all := &effects{units: f.units, byName: map[name]*effect{}}
	for some := range slices.Chunk(parts, atOnce) {
		swaps := f.swaps(some, p.donors)
		if all.names == nil { // in the same job, as each may cost a start
			swaps = slices.Insert(swaps, 0, f.noSwap())
		}
		if err := ask(ctx, swaps); err != nil {
			return nil, err
		}
		if all.names == nil {
			if err := f.takeUnchanged(swaps[0]); err != nil {
				return nil, err
			}
			swaps = swaps[1:]
		}
		for _, s := range swaps {
			if slices.ContainsFunc(s.predicted, func(row []float64) bool { return !predict.Finite(row) }) {
				return nil, errors.New("its predictions for swapped features are not all finite")
			}
			all.names, all.byName[s.name()] = append(all.names, s.name()), f.effectOf(s, p.donors)
		}
	}
	return all, nil
}

// sameWithin is how far predictions may be from the stored ones, as a share of the test MSE. Devices differ a little.
const sameWithin = 0.01

// takeUnchanged takes the predictions for the samples as they are. They must be those that the tables are made from.
func (f *fold) takeUnchanged(s *swap) error {
	var apart, wrong float64
	for i, u := range f.units {
		stored := lists.Map(u.rows, func(row int) []float64 { return f.stored.Values[row-f.firstTest] })
		f.units[i].predicted = predict.AtEveryLevel(f.key, s.predicted[i], f.search.Trained)
		for j, x := range predict.AtEveryLevel(f.key, aggregation.Collapse(aggregation.Mean, stored), f.search.Trained) {
			if !math.IsNaN(u.truth[j]) {
				drift, miss := x-f.units[i].predicted[j], x-u.truth[j]
				apart, wrong = apart+drift*drift, wrong+miss*miss
			}
		}
	}
	if math.IsNaN(apart) || apart > sameWithin*wrong+1e-9 {
		return fmt.Errorf("in mode %s, it gives its test samples other predictions than it did in mode %s, "+
			"so the tables' would not be explained",
			job.Predict, job.Fit)
	}
	return nil
}

func (f *fold) effectOf(s *swap, donors int) *effect {
	targets := len(f.units[0].truth)
	e := &effect{make([]float32, len(f.units)*targets), make([]trend, targets)}
	var predicted []float64
	for k, c := range s.copies {
		u, x := &f.units[c.unit], c.change
		predicted = predict.AppendAtEveryLevel(predicted[:0], f.key, s.predicted[k], f.search.Trained)
		for j, now := range predicted {
			y, t := now-u.predicted[j], &e.trends[j]
			t.xx, t.xy, t.yy = t.xx+x*x, t.xy+x*y, t.yy+y*y
			if miss := u.predicted[j] - u.truth[j]; !math.IsNaN(miss) {
				e.rises[c.unit*targets+j] += float32(y * (y + 2*miss) / float64(donors)) // (miss + y)² - miss²
			}
		}
	}
	return e
}
