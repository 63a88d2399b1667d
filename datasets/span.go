package datasets

import (
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/tabular"
)

// Span is the part of a recording that a sample stands for, in seconds. The zero value is all of it.
type Span struct {
	Start, End float64      // End is 0 for the recording's own
	Pauses     [][2]float64 // the starts and ends of stretches that are left out
}

// Keeps reports whether a frame that starts at a time belongs to the sample. Starts are included, and ends are not.
func (s Span) Keeps(time float64) bool {
	time += 1e-6 // so that rounding moves no frame across a limit
	return (s.Start == 0 || time >= s.Start) && (s.End == 0 || time < s.End) &&
		!slices.ContainsFunc(s.Pauses, func(pause [2]float64) bool { return time >= pause[0] && time < pause[1] })
}

// readSpan reads a row's span from the optional columns start, end and pauses.
func readSpan(r *tabular.Reader, startColumn, endColumn, pausesColumn int) Span {
	s := Span{Start: r.Number(startColumn), End: r.Number(endColumn)}
	if math.IsNaN(s.Start) {
		s.Start = 0
	}
	if s.Start < 0 || s.End <= s.Start {
		r.Errorf("start is %v and end is %v; give seconds from the recording's beginning, with end after start",
			s.Start, s.End)
	}
	if math.IsNaN(s.End) {
		s.End = 0
	}
	pauses := r.Optional(pausesColumn)
	if pauses == "" {
		return s
	}
	for pause := range strings.SplitSeq(strings.ToLower(pauses), ";") {
		first, second, _ := strings.Cut(pause, "to")
		from, _ := tabular.ParseNumber(first)
		to, _ := tabular.ParseNumber(second)
		if from >= 0 && to > from {
			s.Pauses = append(s.Pauses, [2]float64{from, to})
		} else {
			r.CellErrorf(pausesColumn, "%q is not a list of pauses in seconds; write it as 80.5 to 95; 120 to 130",
				tabular.Shorten(pauses))
			break
		}
	}
	return s
}
