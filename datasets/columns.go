package datasets

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// The names that a column may have, the documented one first. The first that a table has is the one read.
var (
	sampleNames    = []string{"sample", "sample_id"}
	featureIDNames = slices.Concat(sampleNames, []string{"filename", "file", "video_name", "clip"}, survey.IDNames)
	partnerNames   = []string{"partner", "partner_id", "partners"}
	sessionNames   = []string{"session", "session_id"}
)

var (
	digitRuns   = regexp.MustCompile(`[0-9]+`)
	punctuation = regexp.MustCompile(`[^\p{L}\p{M}\p{N}]+`)
)

// idLines holds the line of each id in a table.
type idLines map[string]int

// add reads the current row's id, and reports whether it is a new and proper one.
func (lines idLines) add(r *tabular.Reader, column int, what string) (string, bool) {
	id := r.ID(column)
	if id == "" || survey.RefuseSummary(r, id) {
		return id, false
	}
	if first, ok := lines[id]; ok {
		way := "keep one row, or give each its own id"
		if what == spec.Participant {
			way = "keep one row for each person, or say which rows count under data.keep"
		}
		r.Errorf("%s %s is on line %d and again on line %d; %s", what, tabular.Shorten(id), first, r.Line(), way)
		return id, false
	}
	lines[id] = r.Line()
	return id, true
}

// hints returns a function that suggests the known id that an unknown one was meant to be, as text to append to a
// message. Spreadsheets change case, drop leading zeros and add ".0".
func (lines idLines) hints() func(id string) string {
	loosely := func(id string) string {
		for _, ending := range []string{".0", ".mp4", ".wav", ".csv"} {
			id = strings.TrimSuffix(id, ending)
		}
		return strings.TrimLeft(tabular.Fold(id), "0")
	}
	var known map[string]string
	return func(id string) string {
		if known == nil {
			known = make(map[string]string, len(lines))
			for id := range lines {
				known[loosely(id)] = max(id, known[loosely(id)])
			}
		}
		if like := known[loosely(id)]; like != "" {
			return fmt.Sprintf(", which has %s", tabular.Shorten(like))
		}
		return ""
	}
}

// unify gives values of the same form their most common spelling.
func unify(values []*string, form func(string) string) {
	counts := map[string]int{}
	for _, value := range values {
		counts[*value]++
	}
	best := map[string]string{}
	for spelling, n := range counts {
		other, ok := best[form(spelling)]
		if !ok || cmp.Or(n-counts[other], cmp.Compare(spelling, other)) > 0 {
			best[form(spelling)] = spelling
		}
	}
	for _, value := range values {
		*value = best[form(*value)]
	}
}
