package inputs

import (
	"math"

	"github.com/traitfold/traitfold/job"
)

const (
	// wildGap is how many times as far from the median as all ordinary values a wild one lies. The widest such gap
	// in Hazumi's 450 heavy-tailed features is 8.8.
	wildGap = 10
	// cutAt is how many SDs from the mean a value counts for at most.
	cutAt = 3
	// constantRange is the spread, relative to the median, within which a column counts as constant.
	constantRange = 1e-12
)

// Limits bound one column's values, in the column's own unit.
type Limits struct {
	Median, Fence float64 // a value further than Fence from Median is wild, and counts as missing
	Low, High     float64 // any other is cut to this range
}

// wild reports whether a value is too far out to be believed. NaN is not.
func (l *Limits) wild(x float64) bool { return math.Abs(x-l.Median) > l.Fence }

// Fit takes each column's statistics from training rows, in which NaN is a missing value. The mean and the factor,
// 1/SD, are those of the column once it is cut and imputed. A constant column has the factor 0.
func Fit[F float32 | float64](rows [][]F) (mean, factor []F, limits []Limits) {
	width := len(rows[0])
	mean, factor, limits = make([]F, width), make([]F, width), make([]Limits, width)
	var c column
	for j := range width {
		gather(&c, rows, j)
		var centre, sd float64
		limits[j], centre, sd = c.fit(len(rows))
		mean[j], factor[j] = F(centre), factorOf[F](sd)
	}
	return mean, factor, limits
}

// fitCells is Fit, to the bit, for rows that may leave out their zeros.
func fitCells(rows []job.Cells, width int) (mean, factor []float64, limits []Limits) {
	mean, factor, limits = make([]float64, width), make([]float64, width), make([]Limits, width)
	const atOnce = 64 // columns, whose values stay in the cache
	var columns [atOnce]column
	next := make([]int, len(rows)) // each row's first cell that has not been read
	for first := 0; first < width; first += atOnce {
		end := min(first+atOnce, width)
		for j := range end - first {
			columns[j].reset(len(rows))
		}
		for i, row := range rows {
			at := next[i]
			for ; at < len(row.Places) && int(row.Places[at]) < end; at++ {
				columns[int(row.Places[at])-first].set(row.Values[at])
			}
			next[i] = at
		}
		for j := first; j < end; j++ {
			var sd float64
			limits[j], mean[j], sd = columns[j-first].fit(len(rows))
			factor[j] = factorOf[float64](sd)
		}
	}
	return mean, factor, limits
}

func factorOf[F float32 | float64](sd float64) F {
	if factor := F(1 / sd); finite(factor) {
		return factor
	}
	return 0
}

// Apply standardises a row in place by what Fit gave. A missing or wild value becomes the mean, and so 0.
// Weights of version 1 have no limits, and scale any value as it is.
func Apply[F float32 | float64](row, mean, factor []F, limits []Limits) {
	mean, factor = mean[:len(row)], factor[:len(row)]
	for j, x := range row {
		row[j] = 0
		if tame, ok := limitsOf(limits, j).tame(float64(x)); ok && factor[j] != 0 {
			row[j] = (F(tame) - mean[j]) * factor[j]
		}
	}
}

var unlimited = Limits{Fence: math.Inf(1), Low: math.Inf(-1), High: math.Inf(1)}

func limitsOf(limits []Limits, column int) *Limits {
	if limits == nil {
		return &unlimited
	}
	return &limits[column]
}

// tame cuts a value to the range, and reports whether it counts, being neither missing nor wild.
func (l *Limits) tame(x float64) (float64, bool) {
	return cut(x, l.Low, l.High), math.Abs(x-l.Median) <= l.Fence
}

// cut is min(max(x, low), high), and quicker for having no NaN to mind.
func cut(x, low, high float64) float64 {
	switch {
	case x < low:
		return low
	case x > high:
		return high
	}
	return x
}

// finite reports whether x is a number, and far enough from overflow to calculate with.
func finite[F float32 | float64](x F) bool { return math.Abs(float64(x)) <= 1e300 }
