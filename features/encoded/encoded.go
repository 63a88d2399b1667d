// Package encoded defines the inputs that a pretrained transformer makes: text, speech, frames and transcript.
package encoded

import (
	"cmp"
	"context"
	"runtime/debug"
	"strconv"

	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/spec"
)

// weightsParam names a Hugging Face repository or a folder, in place of the kind's default.
const weightsParam = "weights"

// pretrained is the model that an input runs.
type pretrained struct {
	weights.Model
	id   string // for the pieces' settings
	name string // among Tools.Weights
}

// choose returns the model that a setting names, or else the usual one.
func choose(ctx context.Context, src *features.Source, in spec.Input, param string, usual weights.Model) (pretrained, error) {
	m := usual.Instead(in.Params.Text(param), src.Home)
	id, err := src.WeightsID(ctx, m)
	return pretrained{m, id, src.WeightsName(m)}, err
}

type closer interface{ Close() }

// withNetwork returns a Recipe.Make that keeps a network open in a variable while the pieces are extracted.
func withNetwork[N closer](net *N, m pretrained, open func(d encoders.Device, paths []string) (N, error)) maker {
	return func(_ context.Context, tools features.Tools, todo []*features.Piece, extract extractor) error {
		// The heap is a few large blocks of weights, which would by default be left to double.
		defer debug.SetGCPercent(debug.SetGCPercent(25))
		opened, err := open(cmp.Or(encoders.Device(tools.Device), encoders.CPU), tools.Weights[m.name])
		if err != nil {
			return err
		}
		defer func() { go debug.FreeOSMemory() }()
		defer opened.Close()
		var none N
		defer func() { *net = none }()
		*net = opened
		return extract(features.EndingSmall(todo, tools.Workers))
	}
}

type (
	extractor = func([]*features.Piece) error
	maker     = func(context.Context, features.Tools, []*features.Piece, extractor) error
)

// rowBytes is about what a vector takes in the cache.
const rowBytes = 16 << 10

// dimensions names a vector's numbers by their places. Nil gives the row of a sample that lacks the input.
func dimensions(values []float64) features.Row {
	row := features.Row{Values: values}
	for i := range values {
		row.Names = append(row.Names, "dim"+strconv.Itoa(i+1))
	}
	return row
}
