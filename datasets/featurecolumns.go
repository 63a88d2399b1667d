package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/tabular"
)

var (
	traitInName  = regexp.MustCompile(`extr[ao]ver|agreeabl|conscientious|neuroti|^(value|label|self|bfi2?)?openness|openmind|negativeemotionality|emotionalstability|honestyhumility|^(value)?interview$`)
	rowNumbers   = regexp.MustCompile(`^(|unnamed\d+|index|x|row|fold)$`)
	smileColumns = []string{smileID, "frameIndex", "frameTime"}
)

// A featureColumn is a column of the features table that may turn out to hold numbers.
type featureColumn struct {
	index          int
	name           string
	numbers, texts int
	firstText      string
	firstTextLine  int
}

// featureColumns leaves out the columns that name or label a sample.
func (l *loader) featureColumns(r *tabular.Reader, id int) []featureColumn {
	isLabel, isDesign := l.labelTest(r.Header), map[string]bool{}
	for _, name := range slices.Concat(featureIDNames, smileColumns, slices.Concat(sampleColumns...)) {
		isDesign[tabular.Fold(name)] = name != "pauses" // a sample's pauses are text, so a number is a count of them
	}
	var columns []featureColumn
	var labels, design []string
	seen := map[string]int{}
	for i, name := range r.Header {
		folded := tabular.Fold(name)
		switch first, repeated := seen[name]; {
		case i == id:
		case isLabel(name):
			labels = append(labels, name)
		case isDesign[folded] || name == "" || rowNumbers.MatchString(folded) &&
			(i < id || folded == "fold" || len(folded) > len("unnamed")):
			design = append(design, r.Name(i))
		case repeated:
			r.ErrorAt(r.HeaderLine, "columns %d and %d are both named %s; rename or remove one", first+1, i+1,
				r.Name(i))
		default:
			seen[name] = i
			columns = append(columns, featureColumn{index: i, name: name})
		}
	}
	l.noteColumns(r.Path, labels, "are named like labels")
	l.noteColumns(r.Path, design, "identify or place a sample")
	order := make(map[string]string, len(columns))
	for _, c := range columns {
		order[c.name] = digitRuns.ReplaceAllStringFunc(tabular.Fold(c.name), func(digits string) string { return fmt.Sprintf("%020s", digits) })
	}
	slices.SortFunc(columns, func(a, b featureColumn) int {
		return cmp.Or(cmp.Compare(order[a.name], order[b.name]), cmp.Compare(a.name, b.name))
	})
	return columns
}

// manyScales is how many names of traits or facets mark a questionnaire's scores. One or two, such as anxiety or
// trust, are also the names of word counts.
const manyScales = 4

// labelTest returns a test for the columns of a features table that come from the questionnaire. It goes beyond the
// study's targets: a trait is the mean of its facets and items, whether or not the study uses those.
func (l *loader) labelTest(header []string) func(column string) bool {
	names := slices.Clone(l.labelColumns)
	stated, _ := aggregation.Builtin(l.exp.Data.Inventory) // of ready scores, it has more scales than the study's key
	for _, key := range []*aggregation.Key{l.Key, stated} {
		if key != nil {
			names = slices.Concat(names, key.Targets(aggregation.Trait), key.Targets(aggregation.Facet),
				key.Targets(aggregation.Nuance))
		}
	}
	names = append(names, survey.NamedItems(header)...)
	scales := map[string]bool{}
	for _, column := range header {
		if scale, ok := survey.ScoreName(column); ok {
			scales[scale] = true
		}
	}
	if len(scales) >= manyScales {
		names = slices.AppendSeq(names, maps.Keys(scales))
	}
	isLabel := map[string]bool{}
	for _, name := range names {
		isLabel[tabular.Fold(name)] = true
	}
	return func(column string) bool {
		score, isScore := survey.ScoreName(column)
		return isLabel[tabular.Fold(column)] || isScore && isLabel[tabular.Fold(score)] ||
			traitInName.MatchString(tabular.Fold(column))
	}
}

func (l *loader) noteColumns(path string, names []string, why string) {
	if names != nil {
		l.notef("%s: columns that %s are not features: %s", path, why, tabular.List(names))
	}
}

// keepNumeric drops the columns without a number, and refuses those with both numbers and text.
func (l *loader) keepNumeric(r *tabular.Reader, columns []featureColumn, table *job.Table) {
	var kept []int
	var text, empty []string
	for j, c := range columns {
		switch {
		case c.numbers > 0 && c.texts > 0:
			r.NotANumber(c.firstTextLine, c.index, c.firstText)
		case c.numbers > 0:
			kept, table.Columns = append(kept, j), append(table.Columns, c.name)
		case strings.Trim(c.firstText, "0123456789+-.,%() \u00a0\u202f") == "" &&
			strings.ContainsAny(c.firstText, "0123456789"):
			r.NotANumber(c.firstTextLine, c.index, c.firstText) // numbers after all, in a form that is not read
		case c.texts > 0:
			text = append(text, c.name)
		case table.Values != nil:
			empty = append(empty, c.name)
		}
	}
	l.noteColumns(r.Path, text, "hold text")
	l.noteColumns(r.Path, empty, "are empty")
	if kept == nil && table.Values != nil {
		r.ErrorAt(r.HeaderLine, "no column holds a feature; after the sample's id, give a column of numbers for each")
	}
	for i, row := range table.Values {
		for to, from := range kept {
			row[to] = row[from]
		}
		table.Values[i] = row[:len(kept)]
	}
}
