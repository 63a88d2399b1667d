package clips

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/traitfold/traitfold/features"
)

// stages are the pieces that are made together. Only one stage's networks are in memory at a time.
var stages = [][]string{{absent, Geo, Scene, Face, VGGFace, Audio}, {Text}}

// make loads only the networks that have work to do.
func (x *extractor) make(ctx context.Context, tools features.Tools, todo []*features.Piece, extract func([]*features.Piece) error) error {
	// The heap is a few large blocks of weights, which cost the collector nothing to scan, and would by default be
	// left to double.
	defer debug.SetGCPercent(debug.SetGCPercent(10))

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
		x.nets = nets
		damaged = append(damaged, extract(pieces))
		nets.close()
		x.nets = nil
		x.looks.clear()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if params != nil {
			debug.FreeOSMemory()
		}
	}
	return errors.Join(damaged...)
}
