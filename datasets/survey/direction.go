package survey

import (
	"errors"
	"fmt"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
)

// checkDirection stops where the means say that the scale runs the other way than is assumed. If the way is stated,
// it only warns.
func (q *Questionnaire) checkDirection(o Options) error {
	backwards, means := q.Key.RunsBackwards(collect(q.everyNth(q.step())))
	if !backwards || q.Coding.Unfit != "" || o.Agree == spec.High {
		return nil
	}
	below := fmt.Sprintf("the means of %s are %s, where most groups lie above the midpoint of %v",
		english.And(aggregation.Favoured), english.And(lists.Map(means, func(x float64) string { return fmt.Sprintf("%.2f", x) })),
		(q.Key.Min+q.Key.Max)/2)
	if o.Agree == spec.Low {
		q.Notes = append(q.Notes, fmt.Sprintf("warning: %s; check %s", below, o.setting("agree")))
		return nil
	}
	q.Coding.Unfit = fmt.Sprintf("%s; if %v meant \"agree strongly\", %s, and if it meant \"disagree strongly\", %s",
		below, q.Key.Min, o.option("agree", spec.Low), o.option("agree", spec.High))
	if o.Lenient {
		return nil
	}
	return errors.New(q.Coding.Unfit)
}

// checkPole refuses keyed columns that are named after the opposite pole of the key's trait: they were keyed to that.
func (q *Questionnaire) checkPole(r reading, o Options) error {
	for _, m := range r.members {
		if q.Coding.Used == aggregation.Keyed && m.scale != "" && q.Key.TraitOf(m.scale) == "" && !o.Lenient {
			return fmt.Errorf("the answers are already reversed, and named after %s, which is the opposite of the %s's trait; "+
				"give the raw answers, or a key file with that trait", m.scale, q.Key.Title)
		}
	}
	return nil
}
