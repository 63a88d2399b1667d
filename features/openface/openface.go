// Package openface reads the action units, gaze and head pose in the CSV files of OpenFace 1 and 2, and the
// channels of any other table that has a row a frame.
package openface

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/traitfold/traitfold/tabular"
)

// The limits of a recording.
const (
	MaxRows    = 1_000_000
	MaxSeconds = 6 * 60 * 60
	MinRate    = 2   // frames a second
	MaxRate    = 400 // by the timestamps; a faster camera needs its rate given
)

var errTooLong = fmt.Errorf("the recording is over the limit of %d rows or %d hours; cut it into several samples", MaxRows, MaxSeconds/3600)

// Read returns the track of a file's main face. The frame rate is for a file whose timestamps are absent, never move,
// or are faster than MaxRate; 0 refuses such a file.
func Read(ctx context.Context, path string, frameRate float64) (*Track, error) {
	f, err := readFrames(ctx, path, allRows)
	if err != nil {
		return nil, err
	}
	return f.track(path, frameRate)
}

// Use is Read for a caller that needs the track only during a call. The next track then takes no new memory.
func Use(ctx context.Context, path string, frameRate float64, use func(*Track) error) error {
	f, err := readFrames(ctx, path, allRows)
	if err != nil {
		return err
	}
	defer spare.Put(f.memory)
	track, err := f.track(path, frameRate)
	if err != nil {
		return err
	}
	return use(track)
}

const allRows = math.MaxInt

// readFrames reads a file's first rows, the fast way if it can.
func readFrames(ctx context.Context, path string, rows int) (*frames, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if f, ok := readPlain(ctx, file, info.Size(), rows); ok {
		return f, nil
	}
	return readTable(ctx, path, rows)
}

// readTable reads the file's first rows in any form that a table may take, and explains what is wrong with them.
func readTable(ctx context.Context, path string, rows int) (*frames, error) {
	r, err := tabular.OpenFunc(path, func(names []string) float64 { return tabular.Share(names, "AU01_r", "pose_Rx") })
	if err != nil {
		return nil, err
	}
	r.MayEndShort = true
	l := locate(func(name string) int { return r.Column(name) })
	if lacks := l.lacking(); lacks != nil {
		r.ErrorAt(r.HeaderLine, "the file lacks %s; use the output of OpenFace's FeatureExtraction -aus -gaze -pose, with all its columns",
			strings.Join(lacks, ", "))
		return nil, r.Close()
	}
	f, row := newFrames(l, 0), make([]float64, len(fields))
	for ctx.Err() == nil && len(f.rows) < rows && r.Next() {
		sound := true
		for i, column := range l.columns {
			var ok bool
			if row[i], ok = r.TryNumber(column); ok {
				continue
			}
			if row[i], ok = word(r.Raw(column)); !ok && sound {
				r.NotANumber(r.Line(), column, r.Raw(column))
				sound = false
			}
		}
		if !sound {
			continue
		}
		if err := f.add(r.Line(), row); err != nil {
			r.Errorf("%v", err)
			break
		}
	}
	f.cutShort = r.EndedShort()
	return f, errors.Join(r.Close(), ctx.Err())
}

// word reads what C++ libraries print for a value that is not finite, and the truth values of R and pandas.
func word(cell string) (float64, bool) {
	switch strings.TrimPrefix(strings.ToLower(strings.TrimSpace(cell)), "-") {
	case "nan", "nan(ind)", "inf", "1.#ind", "1.#inf", "1.#qnan":
		return math.NaN(), true
	case "true":
		return 1, true
	case "false":
		return 0, true
	}
	return math.NaN(), false
}
