package aggregation

import (
	"fmt"
	"math"
	"slices"
)

// Method is how several values become one.
type Method string

// The methods.
const (
	Mean   Method = "mean"
	Median Method = "median"
)

// Convert turns one row of labels or predictions into a higher level, by means. Items are in the questionnaire's
// own direction. A scale with under 75% of its parts is NaN. Converting to the same level returns a copy; it
// panics if to is below from, or if values is not as long as Targets(from).
func (k *Key) Convert(values []float64, from, to Level) []float64 {
	return k.ConvertBy(Mean, values, from, to)
}

// ConvertBy is Convert with a choice of method.
func (k *Key) ConvertBy(method Method, values []float64, from, to Level) []float64 {
	return k.AppendConverted(make([]float64, 0, len(k.Scales(to))), method, values, from, to)
}

// AppendConverted appends the result of ConvertBy to dst.
func (k *Key) AppendConverted(dst []float64, method Method, values []float64, from, to Level) []float64 {
	width := len(k.Items)
	if from != Nuance {
		width = len(k.Scales(from))
	}
	if from.Above(to) || len(values) != width {
		panic(fmt.Sprintf("aggregation: cannot convert %d values from %s to %s level", len(values), from, to))
	}
	if from == to {
		return append(dst, values...)
	}
	scales := k.Scales(to)
	for i := range scales {
		if from == Nuance {
			dst = append(dst, k.fromItems(method, &scales[i], values))
		} else {
			dst = append(dst, k.fromFacets(method, &scales[i], values))
		}
	}
	return dst
}

func (k *Key) fromItems(method Method, scale *Scale, items []float64) float64 {
	var keyed []float64
	var sum float64
	n := 0
	for _, i := range scale.Items {
		x := items[i]
		if k.Items[i].Reversed {
			x = k.Min + k.Max - x
		}
		if math.IsNaN(x) {
			continue
		}
		if sum, n = sum+x, n+1; method == Median {
			keyed = append(keyed, x)
		}
	}
	switch {
	case !Enough(n, len(scale.Items)):
		return math.NaN()
	case method == Median:
		return method.of(keyed)
	}
	return sum / float64(n)
}

// fromFacets counts each facet once for each of its items, so that a trait is the same by either route.
func (k *Key) fromFacets(method Method, trait *Scale, facets []float64) float64 {
	var present []float64
	var sum, weight, all float64
	for _, f := range trait.facets {
		w := float64(k.facets[f].Size())
		all += w
		if !math.IsNaN(facets[f]) {
			present, sum, weight = append(present, facets[f]), sum+w*facets[f], weight+w
		}
	}
	switch {
	case !Enough(int(weight), int(all)):
		return math.NaN()
	case method == Median:
		return method.of(present)
	}
	return sum / weight
}

// Enough reports whether a scale can be scored from so many of its items: it needs 75%.
func Enough(present, all int) bool { return 4*present >= 3*all }

// Reverse turns the reversed items of one row in place: from raw to keyed, or back.
func (k *Key) Reverse(items []float64) {
	for i := range k.Items {
		if k.Items[i].Reversed {
			items[i] = k.Min + k.Max - items[i]
		}
	}
}

// Collapse makes one row of a person's samples' rows, column by column, leaving NaN out.
func Collapse(method Method, rows [][]float64) []float64 {
	if len(rows) == 0 {
		return nil
	}
	person := make([]float64, len(rows[0]))
	column := make([]float64, 0, len(rows))
	for j := range person {
		column = column[:0]
		for _, row := range rows {
			if !math.IsNaN(row[j]) {
				column = append(column, row[j])
			}
		}
		person[j] = method.of(column)
	}
	return person
}

// of may reorder values.
func (m Method) of(values []float64) float64 {
	n := len(values)
	if m == Median && n > 0 {
		slices.Sort(values)
		return (values[(n-1)/2] + values[n/2]) / 2
	}
	var sum float64
	for _, x := range values {
		sum += x
	}
	return sum / float64(n)
}
