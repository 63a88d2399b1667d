package audit

import (
	"fmt"
	"math"

	"github.com/traitfold/traitfold/aggregation"
)

// coding reports what the answers say about their own coding, and whether supplied labels were scored the wrong way.
func (s Subject) coding(verdicts []verdict) Finding {
	c, key := s.Study.Coding, s.Study.Key
	r := c.Evidence.Correlation
	if c.Used == "" {
		r = math.NaN()
	}
	var wrong []string
	for _, v := range verdicts {
		if v.miscoded != "" {
			wrong = append(wrong, v.miscoded)
		}
	}
	const shrunk = "Scores lose most of their variance, and any MSE looks small."
	switch {
	case c.Mixed != "":
		return finding(Coding, Fail, r, "Some answers are reversed twice or not at all: %s.", c.Mixed).
			then("Give all rows one coding.")
	case c.Unfit != "":
		return finding(Coding, Fail, r, "The labels cannot be trusted: %s.", c.Unfit)
	case c.Contradicted() && c.Used == aggregation.Raw:
		return finding(Coding, Fail, r, "The answers are reversed twice: they are stated to be raw, but forward and reversed items correlate at %+.2f, "+
			"so the file is already keyed.", r).then(shrunk).then("Set coding: keyed, or leave it out.")
	case c.Contradicted():
		return finding(Coding, Fail, r, "The answers are never reversed: they are stated to be keyed, but forward and reversed items correlate at %+.2f, "+
			"so the file is raw.", r).then(shrunk).then("Set coding: raw, or leave it out.")
	case len(wrong) > 0:
		return finding(Coding, Fail, r, "In the supplied labels, %s.", some(wrong)).
			then("Score the answers again; 'traitfold score' reverses each item once.")
	case c.Used == "":
		return skipped(Coding, "The study has scores and no item answers.")
	case len(c.Misfits) > 0:
		for _, m := range c.Misfits {
			item, trait := aggregation.ItemName(m.Item), key.Items[m.Item].Trait
			if m.Follows != "" {
				wrong = append(wrong, fmt.Sprintf("%s goes with %s, and not with %s (r = %+.2f)", item, m.Follows, trait, m.Correlation))
			} else {
				wrong = append(wrong, fmt.Sprintf("%s runs against %s (r = %+.2f)", item, trait, m.Correlation))
			}
		}
		return finding(Coding, Warn, r, "Not every item fits its scale: %s. Check whether only some items were reversed, or the columns are out of order.", some(wrong))
	case !key.TwoWay():
		return finding(Coding, Pass, r, "The key has no reversed items, and no item runs against its scale.")
	case c.Evidence.Verdict == "" && c.Stated == "" && c.Evidence.Leaning != "":
		return finding(Coding, Warn, r, "The answers are taken as %s on thin evidence. State the coding.", c.Used)
	case c.Evidence.Verdict == "" && c.Stated == "":
		return finding(Coding, Warn, r, "The answers do not show whether they are raw or already reversed. State coding: raw or coding: keyed.")
	case c.Evidence.Verdict == "":
		return finding(Coding, Skip, r, "The answers are taken as %s, as stated; they are too few or too noisy to confirm it.", c.Used)
	}
	return finding(Coding, Pass, r, "The answers are %s: forward and reversed items correlate at %+.2f. No item runs against its scale.", c.Used, r)
}
