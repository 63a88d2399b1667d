package tabular

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A variable is a column of an SPSS or Stata file, as extract_metadata describes it.
type variable struct {
	Name       string
	Type       string
	Categories []struct {
		Code  any // a number; or text, which needs no label
		Label string
	}
	Missing struct {
		Values    []any
		Low, High *float64
		Single    *float64 `json:"discrete-value"`
	}

	words   map[float64]string // the labels
	numbers map[float64]string // the labels that are numbers, which the codes only stand for
}

// openRanges are the ends of SPSS's LO THRU and THRU HI, which are not JSON as extract_metadata writes them.
var openRanges = strings.NewReplacer(`"low": -inf`, `"low": -1e308`, `"high": inf`, `"high": 1e308`)

func parseVariables(text []byte) ([]variable, error) {
	text = bytes.Map(func(r rune) rune { return max(r, ' ') }, text) // it does not escape control characters
	var file struct{ Variables []variable }
	if err := json.Unmarshal([]byte(openRanges.Replace(string(text))), &file); err != nil {
		return nil, fmt.Errorf("its labels and missing values: %w", err)
	}
	for i := range file.Variables {
		file.Variables[i].sortLabels()
	}
	return file.Variables, nil
}

// sortLabels tells a column of numbers that Stata's encode or pandas has turned into codes, where each label is a
// number, from one whose labels are words.
func (v *variable) sortLabels() {
	labels, allNumbers := map[float64]string{}, true
	for _, category := range v.Categories {
		code, isNumber := category.Code.(float64)
		if isNumber && !v.isMissing(code) {
			labels[code] = trim(category.Label)
			_, ok := ParseNumber(labels[code])
			allNumbers = allNumbers && ok
		}
	}
	switch {
	case len(labels) == 0:
	case allNumbers:
		v.numbers = labels
	default:
		v.words = labels
	}
}

func (v *variable) isMissing(x float64) bool {
	m := &v.Missing
	inRange := m.Low != nil && m.High != nil && x >= *m.Low && x <= *m.High
	return inRange || m.Single != nil && x == *m.Single || slices.Contains(m.Values, any(x))
}

// value returns what a cell stands for.
func (v *variable) value(cell string) string {
	x, ok := ParseNumber(cell)
	switch {
	case v.Type == "STRING" || !ok || math.IsNaN(x):
		return cell
	case v.isMissing(x):
		return ""
	case v.numbers[x] != "":
		return v.numbers[x]
	}
	return cell
}

// Labels returns the words that an SPSS or Stata file gives to a column's numbers, or nil. Raw and Number give the
// numbers, which need not be what the words mean: 1 may be "agree strongly".
func (r *Reader) Labels(column int) map[float64]string {
	if r.named == nil || column < 0 {
		return nil
	}
	return r.named.labels(column)
}

// UseLabels puts a column's labels in place of its numbers, in the rows to come. A number without one becomes text that
// says so, since it is not on the labels' scale.
func (r *Reader) UseLabels(column int) { r.worded = append(r.worded, column) }

func (r *Reader) applyLabels() {
	for _, column := range r.worded {
		if code, ok := parseFinite(r.Raw(column)); ok {
			r.row[column] = cmp.Or(r.Labels(column)[code], r.row[column]+" (no label)")
		}
	}
}
