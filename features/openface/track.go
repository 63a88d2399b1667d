package openface

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Track is one face through a recording.
type Track struct {
	First, Last float64     // the times of the recording's first and last frame, in seconds
	Step        float64     // the usual time from one frame to the next; 0 with a single frame
	Times       []float64   // of the frames where the face was tracked, increasing
	Channels    [][]float64 // those of Modalities, or else of Names, with a value for each of Times
	Names       []string    // of the channels, from ReadSeries
	CutShort    bool        // the last row was not whole, and was left out
	OtherFaces  bool        // faces that were seen less were left out
	Notes       []string    // what else had to be left out or assumed

	all []float64 // the times of all frames
}

// Usable returns the share of the frames, among those at times that keep takes, in which the face was tracked.
// Frames that have no row count as lost.
func (t *Track) Usable(keep func(time float64) bool) float64 {
	tracked, total := 0, 0
	for _, time := range t.Times {
		if keep(time) {
			tracked++
		}
	}
	for i, time := range t.all {
		frames := 1
		if i+1 < len(t.all) {
			frames = max(1, int(math.Round((t.all[i+1]-time)/t.Step)))
		}
		for k := range frames {
			if keep(time + float64(k)*t.Step) {
				total++
			}
		}
	}
	return float64(tracked) / float64(max(total, 1))
}

func (f *frames) track(path string, frameRate float64) (*Track, error) {
	f.deal()
	if len(f.rows) == 0 {
		return &Track{Channels: f.channels, CutShort: f.cutShort}, nil
	}
	if err := f.checkRange(path); err != nil {
		return nil, err
	}
	face, others, err := f.mainFace()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	timing, err := f.setTimes(frameRate)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	slices.SortStableFunc(f.rows, func(a, b frame) int { return cmp.Compare(a.time, b.time) })

	t := &Track{First: f.rows[0].time, Last: f.rows[len(f.rows)-1].time, Channels: f.channels, OtherFaces: others}
	t.Notes, t.CutShort = append(timing, f.notes()...), f.cutShort
	var order []int
	var previous *frame
	for i := range f.rows {
		row := &f.rows[i]
		if i == 0 || row.time > f.rows[i-1].time {
			t.all = append(t.all, row.time)
		}
		if row.face != face {
			continue
		}
		if previous != nil && previous.time == row.time {
			if f.counted {
				return nil, fmt.Errorf("%s:%d: frame %g is also on line %d; keep one recording of one face in a file",
					path, row.line, row.number, previous.line)
			}
			return nil, fmt.Errorf("%s:%d: the timestamp %g is also on line %d; keep one recording of one face in a file, with its times unrounded",
				path, row.line, row.time, previous.line)
		}
		if previous = row; row.tracked >= 0 {
			t.Times, order = append(t.Times, row.time), append(order, row.tracked)
		}
	}
	minRate := float64(MinRate)
	if f.sparse {
		minRate = MinSeriesRate
	}
	if err := t.setStep(minRate); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(order) < len(f.channels[0]) || !slices.IsSorted(order) {
		for c, values := range f.channels {
			t.Channels[c] = make([]float64, len(order))
			for i, from := range order {
				t.Channels[c][i] = values[from]
			}
		}
	}
	return t, nil
}

// mainFace picks the face that is tracked in at least twice as many frames as any other.
func (f *frames) mainFace() (face float64, others bool, err error) {
	tracked := map[float64]int{}
	for _, row := range f.rows {
		if row.tracked >= 0 {
			tracked[row.face]++
		}
	}
	faces := slices.SortedFunc(maps.Keys(tracked), func(a, b float64) int {
		return cmp.Or(cmp.Compare(tracked[b], tracked[a]), cmp.Compare(a, b))
	})
	switch {
	case len(faces) == 0 && f.blank != "":
		return 0, false, fmt.Errorf("every tracked frame lacks a number, as in column %s; use the file as OpenFace wrote it", f.blank)
	case len(faces) == 0:
		return f.rows[0].face, false, nil
	case len(faces) > 1 && tracked[faces[0]] < 2*tracked[faces[1]]:
		return 0, true, fmt.Errorf("there are several faces, and either face_id %g (%d frames) or face_id %g (%d frames) could be the participant; keep only the participant's rows",
			faces[0], tracked[faces[0]], faces[1], tracked[faces[1]])
	}
	return faces[0], len(faces) > 1, nil
}

// setStep takes the mean of the steps near the median one, which evens out the rounding of timestamps.
func (t *Track) setStep(minRate float64) error {
	if len(t.all) < 2 {
		return nil
	}
	steps := sortedSteps(t.all)
	usual := steps[(len(steps)-1)/2]
	switch {
	case usual > 1.001/minRate:
		return fmt.Errorf("the frames' times give %.3g frames a second, under the limit of %g; "+
			"timestamps must be in seconds", 1/usual, minRate)
	case t.Last-t.First > MaxSeconds:
		return errTooLong
	}
	steps = slices.DeleteFunc(steps, func(step float64) bool { return math.Abs(step-usual) > usual/2 })
	for _, step := range steps {
		t.Step += step / float64(len(steps))
	}
	return nil
}
