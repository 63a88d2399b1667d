package datasets

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// The parts that a table can play in a study, as the experiment file names them.
const (
	roleParticipants = "participants"
	roleSamples      = "samples"
	roleFeatures     = "features"
)

// What else a table can look like. Each plays a part only where no table fits that better.
const (
	withScores   = "scores"   // participants with ready scores
	withNumbered = "numbered" // participants, perhaps: some columns are numbered as items are
	withMeasures = "measures" // an id, and numbers that are mostly not whole, and so are not the answers
	withLabels   = "labelled" // samples with scores, which may be the whole study
	withAnything = "unknown"
)

var errNoPeople = errors.New("no table has a row for each person, with item answers or trait scores")

// discoverTables finds a study's tables among some files: by their names, or else by their columns. What the
// experiment has already stays as it is. If these are all the tables, a single one of no known kind is the participants.
func (d *discovery) discoverTables(tables []string, all bool) (data spec.Data, notes []string, err error) {
	data = d.exp.Data
	roles := map[string]*string{roleParticipants: &data.Participants, roleSamples: &data.Samples,
		roleFeatures: &data.Features}
	if len(data.Recordings.Columns()) > 0 {
		roles[roleSamples] = new("none is wanted")
	}
	named, shaped := map[string][]string{}, map[string][]string{}
	var unread []error
	for _, name := range tables {
		if slices.Contains([]string{data.Participants, data.Samples, data.Features, data.Inventory}, name) {
			continue
		}
		if stem := strings.ToLower(stemOf(filepath.Base(name))); roles[stem] != nil {
			named[stem] = append(named[stem], name)
			continue
		}
		found, err := d.rolesOf(name)
		if found == nil && extensionOf(name) != ".txt" {
			found, unread = []string{withAnything}, append(unread, err)
		}
		for _, role := range found {
			shaped[role] = append(shaped[role], name)
		}
	}
	for _, role := range []string{roleParticipants, roleSamples, roleFeatures} {
		found := firstOf(slices.DeleteFunc(slices.Clone(named[role]), tabular.IsForeignTable), named[role],
			shaped[role])
		if role == roleParticipants {
			found = firstOf(found, shaped[withScores], shaped[withNumbered])
		}
		if found == nil && role == roleFeatures && data.Samples == "" && data.Features == "" {
			found = shaped[withMeasures]
			if len(found) == 1 {
				notes = append(notes, found[0]+" is taken as the features, since it has ids and measurements")
			}
		}
		if *roles[role] != "" || len(found) == 0 {
			continue
		}
		if len(found) > 1 {
			err = errors.Join(err, fmt.Errorf("%s: %s could each be the %s; pass --%s with one of them",
				d.exp.Dir(), tabular.List(found), role, role))
		}
		*roles[role] = found[0]
	}
	switch {
	case data.Participants != "":
	case slices.Contains(shaped[withLabels], data.Samples):
		data.Participants = data.Samples
	case all && len(shaped[withAnything]) == 1:
		data.Participants = shaped[withAnything][0]
	default:
		none := fmt.Errorf("%s: %w; name it participants.csv, or pass --participants", d.exp.Dir(), errNoPeople)
		return data, nil, errors.Join(append(unread[:min(len(unread), 10)], none)...)
	}
	if data.Samples == "" && data.Features != "" {
		if found, _ := d.rolesOf(data.Features); slices.Contains(found, roleSamples) {
			data.Samples = data.Features
		}
	}
	return data, notes, err
}

func firstOf(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// rolesOf says what a table could be, or why it cannot be read.
func (d *discovery) rolesOf(name string) ([]string, error) {
	path := d.exp.Resolve(name)
	roles := rolesBesidePeople(path, tablesOf(d.exp))
	if roles != nil && roles[0] != withMeasures {
		return roles, nil
	}
	options := surveyOptions(d.exp)
	options.InExperiment = false
	t, err := survey.Open(path, options)
	if err != nil {
		return roles, err
	}
	defer t.Close()
	switch labels := t.FindLabels(); {
	case labels.Items != nil:
		return []string{roleParticipants}, nil
	case labels.Scores != nil && (len(labels.Scores.Key.Scales("trait")) >= 3 || len(options.Traits) > 0):
		return []string{withScores}, nil
	case labels.Scores != nil:
		return nil, nil
	case roles == nil && t.HasNumberedColumns():
		return []string{withNumbered}, nil
	}
	return roles, nil
}

// rolesBesidePeople says whether a table is of samples or features, from its header and first row.
func rolesBesidePeople(path string, options tabular.Options) []string {
	r, err := options.OpenFunc(path, func(names []string) float64 { return max(rateSamples(names), rateFeatures(names)/2) })
	if err != nil {
		return nil
	}
	defer r.Close()
	known := slices.Concat(slices.Concat(sampleColumns...), smileColumns)
	scores, others, fractions := 0, 0, 0 // others are the numbers in columns that mean nothing to a samples file
	r.Next()
	for i, name := range r.Header {
		_, isScore := survey.ScoreName(name)
		x, isNumber := r.TryNumber(i)
		switch {
		case isScore:
			scores++
		case isNumber && tabular.Any([]string{name}, known...) == 0:
			others++
			if x > math.Floor(x) {
				fractions++
			}
		}
	}
	switch hasSamples := tabular.Any(r.Header, sampleNames...) == 1; {
	case hasSamples && tabular.Any(r.Header, "fold", "target") == 1:
		return []string{"folds or predictions"}
	case rateSamples(r.Header) == 1 && others < 5 && scores >= 3:
		return []string{roleSamples, withLabels}
	case rateSamples(r.Header) == 1 && others >= 5:
		return []string{roleSamples, roleFeatures}
	case rateSamples(r.Header) == 1:
		return []string{roleSamples}
	case hasSamples && others > 0:
		return []string{roleFeatures}
	case scores == 0 && FeatureIDColumn(r) >= 0 && 2*fractions > others:
		return []string{withMeasures}
	}
	return nil
}
