package survey

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/tabular"
)

// Coding is how item answers were taken, and what they say about it. It is zero where there are no items.
type Coding struct {
	Stated   aggregation.Coding // by the user; may be empty
	Used     aggregation.Coding
	Evidence aggregation.Evidence
	Alphas   []aggregation.Alpha  // under Used
	Misfits  []aggregation.Misfit // under Used; none where the coding is Contradicted
	Mixed    string               // where part of the file is raw and part is keyed; empty if it is not so
	Unfit    string               // why the answers are not to this inventory, or run backwards; empty if it is not so
	Warnings []string             // the misfits in words
}

// misfitRows is how many rows, evenly spread, are plenty to find a misplaced item.
const misfitRows = 4000

func (q *Questionnaire) step() int { return 1 + q.answers.len()/misfitRows }

func collect(rows iter.Seq[[]float64]) [][]float64 {
	var all [][]float64
	for row := range rows {
		all = append(all, slices.Clone(row))
	}
	return all
}

// Contradicted reports whether the answers clearly have the other coding than the one stated.
func (c Coding) Contradicted() bool {
	return c.Evidence.Verdict != "" && c.Evidence.Verdict != c.Used
}

// String says in a line how the answers were taken, and why.
func (c Coding) String() string {
	switch {
	case c.Used == "":
		return "coding: there are no item answers"
	case c.Mixed != "":
		return "coding: " + c.Mixed
	case c.Contradicted():
		return fmt.Sprintf("coding: stated as %s, but the answers look %s: %s", c.Stated, Describe(c.Evidence.Verdict),
			c.reason())
	case c.Evidence.Verdict != "":
		return fmt.Sprintf("coding: %s; %s", Describe(c.Used), c.reason())
	case c.Stated == "" && c.Evidence.Leaning != "":
		return fmt.Sprintf("coding: %s, as far as so few answers show; %s", Describe(c.Used), c.reason())
	case c.Stated != "":
		return fmt.Sprintf("coding: %s, as stated; the answers cannot confirm it", Describe(c.Used))
	}
	return "coding: the key has no reversed items"
}

// Describe names a coding in full.
func Describe(coding aggregation.Coding) string {
	if coding == aggregation.Keyed {
		return "keyed (already reversed)"
	}
	return "raw"
}

func (c Coding) reason() string {
	people := english.Count(c.Evidence.People, "person", "people")
	if math.IsNaN(c.Evidence.Correlation) {
		return "the answers of " + people + " give no correlation between forward and reversed items"
	}
	return fmt.Sprintf("forward and reversed items correlate at %+.2f over %s", c.Evidence.Correlation, people)
}

// AlphaLines lists Cronbach's alphas: a line for each trait, with its facets indented below it.
func (q *Questionnaire) AlphaLines() []string {
	lines := []string{"Cronbach's alpha:"}
	for _, trait := range q.Key.Targets(aggregation.Trait) {
		var line string
		var facets []string
		for _, alpha := range q.Coding.Alphas {
			value := strings.Replace(fmt.Sprintf("%.3f", alpha.Value), "NaN", "-", 1)
			if alpha.Scale == trait {
				line = fmt.Sprintf("  %-26s %6s", trait, value)
			} else if q.Key.TraitOf(alpha.Scale) == trait {
				facets = append(facets, fmt.Sprintf("    %-24s %6s", alpha.Scale, value))
			}
		}
		lines = append(append(lines, line), facets...)
	}
	return lines
}

// settleCoding decides between raw and keyed, or says why it cannot.
func (q *Questionnaire) settleCoding(o Options) error {
	c := &q.Coding
	c.Stated, c.Evidence = aggregation.Coding(o.Coding), q.Key.ReadCoding(q.answers.rows(0, q.answers.len(), 1))
	c.Used = cmp.Or(c.Stated, c.Evidence.Verdict, c.Evidence.Leaning)
	c.Mixed = q.findMixed()
	s := q.Key.ReadStructure(collect(q.answers.rows(0, q.answers.len(), q.step())))
	if c.Mixed == "" && (s.Contradicted || s.Unlike[c.Used] && !c.Contradicted()) {
		c.Unfit = contradiction(q.Key, s)
	}
	if c.Unfit != "" && !o.Lenient {
		return errors.New(c.Unfit)
	}
	if c.Contradicted() && !o.Lenient {
		return fmt.Errorf("the coding is stated as %s, but the answers look %s: %s; %s, or leave it out",
			c.Stated, Describe(c.Evidence.Verdict), c.reason(), o.option("coding", string(c.Evidence.Verdict)))
	}
	if c.Mixed != "" && !o.Lenient {
		return errors.New(c.Mixed + "; give all rows one coding, or score the parts as separate files")
	}
	undecided := c.Used == "" && q.Key.TwoWay()
	if c.Used == "" {
		c.Used = aggregation.Raw
		if c.Evidence.Correlation > 0 {
			c.Used = aggregation.Keyed
		}
	}
	if !c.Contradicted() {
		c.Misfits = q.Key.Misfits(q.everyNth(q.step()))
		c.Warnings = q.misfitWarnings()
	}
	if len(c.Misfits) >= max(3, len(q.Key.Items)/5) && c.Unfit == "" {
		c.Unfit = fmt.Sprintf("%d of the %d items do not fit their scales, as with another order of items or a partly "+
			"reversed file; mend the file, or give a key file that has its order and directions", len(c.Misfits), len(q.Key.Items))
	}
	if c.Unfit != "" && !o.Lenient {
		return errors.New(strings.Join(append([]string{c.Unfit}, c.Warnings...), "\n"))
	}
	if undecided && !o.Lenient {
		cause := "too few rows"
		if c.Evidence.People >= 100 {
			cause = c.reason() + ", as with another inventory or a partly reversed file"
		} else if c.Evidence.People >= 10 {
			cause = c.reason() + ", which is too little to go on"
		} else if q.answers.len() >= 10 {
			cause = "too few people answered both a forward and a reversed item of every trait"
		}
		return errors.New(strings.Join(append([]string{fmt.Sprintf(
			"cannot tell whether the answers are raw or already reversed: %s; %s if they are as people gave them, or %s",
			cause, o.option("coding", "raw"), o.option("coding", "keyed"))}, c.Warnings...), "\n"))
	}
	c.Alphas = q.Key.Alphas(q.Answers())
	return nil
}

// findMixed looks for stretches of rows with opposite codings, as when two waves are pasted together. The whole
// file's evidence would follow the larger one.
func (q *Questionnaire) findMixed() string {
	n := q.answers.len()
	parts := min(n/20, 200)
	example := map[aggregation.Coding]string{}
	for part := range parts {
		first, end := part*n/parts, (part+1)*n/parts
		verdict := q.Key.ReadCoding(q.answers.rows(first, end, 1+(end-first)/100)).Verdict
		if example[verdict] == "" {
			example[verdict] = fmt.Sprintf("lines %d to %d", q.lines[first], q.lines[end-1])
		}
	}
	if example[aggregation.Raw] == "" || example[aggregation.Keyed] == "" {
		return ""
	}
	return fmt.Sprintf("the answers on %s look raw, and those on %s look already reversed", example[aggregation.Raw],
		example[aggregation.Keyed])
}

func (q *Questionnaire) misfitWarnings() []string {
	const shown = 10
	var warnings, more []string
	for i, m := range q.Coding.Misfits {
		name, trait := aggregation.ItemName(m.Item), q.Key.Items[m.Item].Trait
		item := fmt.Sprintf("warning: %s (column %s)", name, tabular.Shorten(q.Columns[m.Item]))
		switch {
		case i >= shown:
			more = append(more, name)
		case m.Follows != "":
			warnings = append(warnings, fmt.Sprintf("%s goes with %s, not with its own scale, %s (r = %+.2f); check the order of the items", item, m.Follows, trait, m.Correlation))
		default:
			warnings = append(warnings, fmt.Sprintf("%s runs against its own scale, %s (r = %+.2f); check whether it alone was reversed, or is out of order", item, trait, m.Correlation))
		}
	}
	if more != nil {
		warnings = append(warnings, fmt.Sprintf("warning: nor do %s fit their scales; check that this is the %s", strings.Join(more, ", "), q.Key.Title))
	}
	return warnings
}
