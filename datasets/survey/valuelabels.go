package survey

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/tabular"
)

// weighValueLabels sees that no column of an SPSS or Stata file is read against its labels. Its numbers stand where
// they are what the labels mean. Otherwise the labels are read, or if only some steps have one, the column is doubted.
func (t *Table) weighValueLabels() {
	scales := []*aggregation.Key{t.key}
	if t.key == nil {
		scales = []*aggregation.Key{{Min: 1, Max: 5}, {Min: 1, Max: 7}}
	}
	var readers []*answerReader
	for _, key := range scales {
		readers = append(readers, newAnswerReader(t, reading{key: key}))
	}
	t.doubted = map[int]string{}
	for column := range t.Header {
		labels := t.Labels(column)
		var agrees, whole bool
		var doubt string
		for _, a := range readers {
			steps, against := a.weighLabels(labels)
			agrees = agrees || steps > 0 && against == ""
			whole = whole || float64(steps) > a.key.Max-a.key.Min
			if doubt == "" {
				doubt = against
			}
		}
		switch {
		case agrees || doubt == "":
		case whole:
			t.UseLabels(column)
		default:
			t.doubted[column] = doubt
		}
	}
}

// weighLabels counts the steps of the scale that labels name, and describes the first label that its number belies.
func (a *answerReader) weighLabels(labels map[float64]string) (steps int, against string) {
	named := map[float64]bool{}
	for _, code := range slices.Sorted(maps.Keys(labels)) {
		meant, ok := a.words(labels[code])
		if !ok {
			_, meant = a.numberAndWords(labels[code])
		}
		if math.IsNaN(meant) {
			continue
		}
		named[meant] = true
		value, recoded := a.recoded[code]
		if !recoded {
			value = code
		}
		if a.turned(value) == meant || against != "" {
			continue
		}
		way := "give each number its value under answers in a key file"
		if a.key.Min+a.key.Max-a.turned(value) == meant {
			way = a.option("agree", a.otherWay())
		}
		against = fmt.Sprintf("%v is labelled %q, and is not read so; %s", code, tabular.Shorten(labels[code]), way)
	}
	return len(named), against
}

// refuseDoubted refuses the first of some columns of answers whose labels contradict its numbers.
func (t *Table) refuseDoubted(columns ...int) {
	for _, column := range columns {
		if doubt := t.doubted[column]; doubt != "" {
			t.ErrorAt(t.HeaderLine, "column %s: %s", t.Name(column), doubt)
			return
		}
	}
}
