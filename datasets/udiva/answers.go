package udiva

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/metrics"
	"github.com/traitfold/traitfold/tabular"
)

// Answers is a lab's file of BFI-2 item answers, and how to read it.
type Answers struct {
	Path string
	survey.Options
}

// label settles the people's labels: their answers if there is a file of them, and else the release's z-scores.
func (r *release) label(study *Study, src string, answers Answers) error {
	way := "unpack parts_val_unmasked.csv and parts_test_unmasked.csv beside the other metadata"
	if answers.Path == "" {
		study.note("the release has only z-scores of the five traits, so the experiment runs at trait level; " +
			"facet and nuance need the BFI-2 item answers from the data set's owners, given with --answers")
	} else if err := r.takeAnswers(study, answers); err != nil {
		return err
	} else {
		way = "add their rows to " + answers.Path
	}
	var unlabelled []string
	for _, id := range slices.SortedFunc(maps.Keys(r.people), byNumber) {
		if r.people[id].labels == nil {
			unlabelled = append(unlabelled, id)
		}
	}
	switch {
	case len(unlabelled) == len(r.people) && answers.Path != "":
		return fmt.Errorf("%s: none of its ids is a participant's ID in the release; pass --id with the column that holds those", answers.Path)
	case len(unlabelled) == len(r.people):
		return fmt.Errorf("%s: no participant has z-scores; unpack parts_train.csv, or pass --answers", src)
	case len(unlabelled) > 0:
		study.note("people without labels appear only as partners (%d): %s; to use them, %s", len(unlabelled), tabular.List(unlabelled), way)
	}
	return nil
}

// takeAnswers replaces everyone's z-scores with their raw answers, so that no study mixes two scales.
func (r *release) takeAnswers(study *Study, answers Answers) error {
	answers.Inventory = "bfi2"
	q, err := survey.Read(answers.Path, answers.Options)
	if err != nil {
		return err
	}
	if !q.HasIDs {
		return fmt.Errorf("%s: no column is named ID or participant; pass --id with the column that holds the release's ids", answers.Path)
	}
	study.Notes = append(study.Notes, q.Notes...)
	r.labelNames = q.Key.Targets(aggregation.Nuance)

	var problems tabular.Problems
	var strangers []string
	rows := map[string][]float64{}
	i := 0
	for row := range q.Answers() {
		id := personID(q.IDs[i])
		if i++; r.people[id] == nil {
			strangers = append(strangers, tabular.Shorten(id))
			continue
		}
		if rows[id] != nil {
			problems.Add(answers.Path, 0, "participant %s has a second row, number %d below the header; keep one row a person", id, i)
		}
		rows[id] = slices.Clone(row)
	}
	if len(strangers) > 0 {
		study.note("%s: ids that are not in the release are left out (%d): %s", answers.Path, len(strangers), tabular.List(strangers))
	}
	if odd := r.disagreements(q.Key, rows); odd != nil {
		study.note("warning: %s: the answers should reproduce the release's z-scores, and correlate at only %s; check the ids and the order of the items",
			answers.Path, strings.Join(odd, ", "))
	}
	for id, p := range r.people {
		p.labels = rows[id]
	}
	return problems.Err()
}

// disagreements describes the traits whose scores from the answers do not follow the z-scores.
func (r *release) disagreements(key *aggregation.Key, rows map[string][]float64) (odd []string) {
	for t, trait := range key.Targets(aggregation.Trait) {
		var theirs, ours []float64
		for _, id := range slices.Sorted(maps.Keys(rows)) {
			if score := key.Convert(rows[id], aggregation.Nuance, aggregation.Trait)[t]; r.people[id].labels != nil && !math.IsNaN(score) {
				theirs, ours = append(theirs, r.people[id].labels[t]), append(ours, score)
			}
		}
		if pcc := metrics.PCC(theirs, ours); len(ours) >= 5 && pcc < 0.9 {
			odd = append(odd, fmt.Sprintf("%.2f for %s", pcc, trait))
		}
	}
	return odd
}
