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

// checkPole refuses answers that were reversed toward the opposite pole of the key's last trait. Their columns may be
// named after it; and emotional stability, unlike neuroticism, goes with the other traits.
func (q *Questionnaire) checkPole(r reading, o Options) error {
	if q.Coding.Used != aggregation.Keyed || o.Lenient {
		return nil
	}
	const way = "give the raw answers, or a key file with that trait"
	for _, m := range r.members {
		if m.scale != "" && q.Key.TraitOf(m.scale) == "" {
			return fmt.Errorf("the answers are already reversed, and named after %s, the opposite of the %s's trait; %s",
				m.scale, q.Key.Title, way)
		}
	}
	if !IsBuiltin(q.Key.Name) || q.Key.TraitOf(aggregation.EmotionalStability) == "" {
		return nil
	}
	if q.Key.StabilityRunsBackwards(collect(q.everyNth(q.step()))) {
		return fmt.Errorf("the answers are already reversed, and seemingly toward neuroticism: %s runs against the other traits; %s",
			aggregation.EmotionalStability, way)
	}
	q.Notes = append(q.Notes, "the answers are taken as reversed toward emotional stability, and not toward neuroticism")
	return nil
}
