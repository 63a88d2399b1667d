package features

import (
	"slices"
	"testing"
)

func TestProgressCountsThePartsOfSamples(t *testing.T) {
	var reached []float64
	done := 0
	pieces := []*Piece{{Sample: "a"}, {Sample: "a"}, {Sample: "b"}}
	m := newMeter(pieces, Tools{
		Progress: func(samples int) { done += samples },
		Reached:  func(samples float64) { reached = append(reached, samples) },
	})
	m.begin()
	for _, share := range []float64{0.5, 0.25, 0.75} {
		Advance(m.watch(t.Context(), pieces[0]), share)
	}
	m.finish(pieces[0])
	m.finish(pieces[2])
	if want := []float64{0, 0.25, 0.375, 0.5, 1.5}; !slices.Equal(reached, want) || done != 1 {
		t.Errorf("reached %v with %d done, want %v with 1", reached, done, want)
	}
}
