package clips

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/lists"
)

// stages are the pieces that are made together. Only one stage's networks are in memory at a time.
var stages = [][]string{{absent, Geo, Scene, Face, VGGFace, Audio}, {Text}}

// make loads only the networks that have work to do.
func (x *extractor) make(ctx context.Context, tools features.Tools, todo []*features.Piece, extract func([]*features.Piece) error) error {
	// The heap is a few large blocks of weights, which cost the collector nothing to scan, and would by default be
	// left to double.
	defer debug.SetGCPercent(debug.SetGCPercent(10))

	workers := max(1, tools.Workers)
	var damaged []error
	for _, stage := range stages {
		pieces := slices.DeleteFunc(slices.Clone(todo), func(p *features.Piece) bool { return !slices.Contains(stage, p.Name) })
		var params []string
		for _, p := range pieces {
			params = append(params, paramsOf(p.Name)...)
		}
		nets, err := x.load(params, tools)
		if err != nil {
			return errors.Join(append(damaged, err)...)
		}
		x.nets, x.looks = nets, &lists.Recent[string, *look]{Limit: 3 * workers}
		damaged = append(damaged, extract(inTurn(pieces, workers)))
		nets.close()
		x.nets, x.looks = nil, nil
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if params != nil {
			go debug.FreeOSMemory()
		}
	}
	return errors.Join(damaged...)
}

// inTurn takes pieces that go clip by clip, and has them go a few clips at a time, branch by branch. So the workers
// decode different videos, and the later branches find them decoded.
func inTurn(pieces []*features.Piece, workers int) []*features.Piece {
	var firsts []*features.Piece
	place := map[*features.Piece]int{} // among its clip's
	for i, p := range pieces {
		if i == 0 || p.Sample != pieces[i-1].Sample {
			firsts = append(firsts, p)
		} else {
			place[p] = place[pieces[i-1]] + 1
		}
	}
	turn := map[string]int{}
	for i, p := range features.EndingSmall(firsts, workers) {
		turn[p.Sample] = i
	}
	return slices.SortedFunc(slices.Values(pieces), func(a, b *features.Piece) int {
		ours, theirs := turn[a.Sample], turn[b.Sample]
		return cmp.Or(ours/workers-theirs/workers, place[a]-place[b], ours-theirs)
	})
}
