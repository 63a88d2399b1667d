package openface

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// Bounds on a tracked frame's values, far outside what OpenFace writes. A fit that diverges goes past them in a few
// frames, and a spreadsheet that takes a decimal point for a thousands separator in many.
const (
	maxValue    = 50
	maxPosition = 1e5 // millimetres
)

// minConfidence is what a frame's confidence must exceed for OpenFace 2 to call it a success.
const minConfidence = 0.725

// few reports whether n rows are a mishap among total, and not a fault of the whole file.
func few(n, total int) bool { return n <= max(1, total/20) }

// frames holds a file's rows as they are read.
type frames struct {
	layout
	rows     []frame
	channels [][]float64 // of the tracked rows only
	waiting  []float64   // the latest tracked rows, until they are dealt to the channels
	memory   *[]float64  // that they start out in
	blank    string      // a channel that had no number in a row with success 1
	counted  bool        // the rows are timed by their frame counter
	cutShort bool        // the last row was left out
	foreign  bool        // another program than OpenFace wrote the file
	sparse   bool        // the frames may come as slowly as MinSeriesRate

	impossible      int // rows with success 1 and a value out of bounds
	firstImpossible cell
}

type cell struct {
	line, field int
	value       float64
}

type frame struct {
	number, time, face float64 // number is NaN without a frame counter
	line               int
	tracked            int // its place in channels, or -1
}

// spare is the memory of channels that are no longer used. A recording's take megabytes.
var spare = sync.Pool{New: func() any { return new([]float64) }}

// newFrames is given a guess at the number of rows.
func newFrames(l layout, guess int) *frames {
	guess = min(guess, MaxRows)
	f := &frames{layout: l, rows: make([]frame, 0, guess), channels: make([][]float64, len(fields)-firstChannel)}
	stride := guess&^15 + 24 // an odd number of cache lines, or a row's 49 writes would all contend for one set
	f.memory = spare.Get().(*[]float64)
	*f.memory = slices.Grow((*f.memory)[:0], len(f.channels)*stride)
	for c := range f.channels {
		f.channels[c] = (*f.memory)[c*stride : c*stride : (c+1)*stride]
	}
	return f
}

// add takes a value for each of fields, with NaN where there is none.
func (f *frames) add(line int, row []float64) error {
	if err := f.check(row); err != nil {
		return err
	}
	if !f.has(anglesField) || !f.has(anglesField+1) { // as OpenFace 2 computes them, from the mean of the eyes' vectors
		left, right := row[vectorsField:], row[vectorsField+3:]
		row[anglesField] = math.Atan2(left[0]+right[0], -left[2]-right[2])
		row[anglesField+1] = math.Atan2(left[1]+right[1], -left[2]-right[2])
	}
	tracked := row[successField] > minConfidence
	if !f.has(successField) {
		tracked = row[positionsField+2] != 0 // OpenFace writes zeros where it has no face
	}
	for i := firstChannel; tracked && i < len(row); i++ {
		tracked = math.Abs(row[i]) <= maxValue || f.possible(line, i, row[i])
	}
	f.keep(line, row, tracked)
	return nil
}

// check refuses a row whose first fields make no sense.
func (f *frames) check(row []float64) error {
	switch success := row[successField]; {
	case len(f.rows) == MaxRows:
		return errTooLong
	case f.has(timeField) && math.IsNaN(row[timeField]):
		return errors.New("column timestamp: the frame has no time; remove the row, or run OpenFace again")
	case f.byConfidence && (success < 0 || success > 1):
		return errors.New("column confidence: it must be from 0 to 1; use the file as OpenFace wrote it")
	case !f.byConfidence && f.has(successField) && success != 0 && success != 1:
		return errors.New("column success: it must be 0 or 1; use the file as OpenFace wrote it")
	}
	return nil
}

// possible reports whether OpenFace could have measured a field's value, and records the row if not.
func (f *frames) possible(line, field int, value float64) bool {
	switch size := math.Abs(value); {
	case math.IsNaN(size):
		f.blank = fields[field]
		return false
	case size <= maxValue || size <= maxPosition && field >= positionsField && field < positionsField+len(positions):
		return true
	}
	if f.impossible == 0 {
		f.firstImpossible = cell{line, field, value}
	}
	f.impossible++
	return false
}

// keep stores a row: its first fields, and then a value for each channel.
func (f *frames) keep(line int, row []float64, tracked bool) {
	at := frame{number: row[frameField], time: row[timeField], line: line, tracked: -1}
	if !math.IsNaN(row[faceField]) {
		at.face = row[faceField]
	}
	if tracked {
		at.tracked = len(f.channels[0]) + len(f.waiting)/len(f.channels)
		f.waiting = append(f.waiting, row[firstChannel:]...)
	}
	f.rows = append(f.rows, at)
	if len(f.waiting) >= mostWaiting {
		f.deal()
	}
}

// mostWaiting is how many values the processor's first cache holds.
const mostWaiting = 3500

// deal moves the waiting rows to the channels. A row at a time, it would wait for memory at every value.
func (f *frames) deal() {
	for c, values := range f.channels {
		for i := c; i < len(f.waiting); i += len(f.channels) {
			values = append(values, f.waiting[i])
		}
		f.channels[c] = values
	}
	f.waiting = f.waiting[:0]
}

// checkRange refuses a file in which more than a few frames are impossible.
func (f *frames) checkRange(path string) error {
	if few(f.impossible, f.impossible+len(f.channels[0])) {
		return nil
	}
	first := f.firstImpossible
	return fmt.Errorf("%s:%d: column %s: OpenFace never gives %g, and %d frames hold such values, "+
		"so a spreadsheet may have moved the decimal mark; use the file as OpenFace wrote it",
		path, first.line, fields[first.field], first.value, f.impossible)
}

// notes says what had to be left out or assumed.
func (f *frames) notes() []string {
	var notes []string
	switch {
	case f.foreign:
	case f.byConfidence:
		notes = append(notes, fmt.Sprintf(
			"the OpenFace file has no success column, so a frame counts as tracked where its confidence is over %g",
			minConfidence))
	case !f.has(successField):
		notes = append(notes,
			"the OpenFace file has neither success nor confidence, so every frame with a pose counts as tracked")
	}
	if f.impossible > 0 {
		notes = append(notes, "frames with a value far outside OpenFace's range count as lost")
	}
	if f.cutShort {
		notes = append(notes,
			f.noun()+"'s last row is cut short, and is left out; the tracker may have been stopped")
	}
	return notes
}

func (f *frames) noun() string {
	if f.foreign {
		return "the table"
	}
	return "the OpenFace file"
}
