package inputs

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/internal/lists"
)

// column is the known values of one feature, and room to work on them. Its zeros are only counted.
type column struct {
	values          []float64
	zeros           int
	room, distances []float64
}

// reset makes it a column of zeros.
func (c *column) reset(cells int) { c.values, c.zeros = c.values[:0], cells }

// set puts a value in place of one of the zeros.
func (c *column) set(x float64) {
	if x == 0 {
		return
	}
	c.zeros--
	if finite(x) {
		c.values = append(c.values, x)
	}
}

// gather makes c column j of some rows.
func gather[F float32 | float64](c *column, rows [][]F, j int) {
	c.reset(len(rows))
	for _, row := range rows {
		c.set(float64(row[j]))
	}
}

// fit returns the limits, and the mean and SD of the column's n cells once they are cut and imputed.
// It overwrites the values.
func (c *column) fit(n int) (l Limits, mean, sd float64) {
	l, reach := c.fence()
	if reach <= constantRange*math.Abs(l.Median) {
		return l, l.Median, 0
	}
	u := c.values[:0] // from -1 to 1, so that no square overflows
	for _, x := range c.values {
		if !l.wild(x) {
			u = append(u, (x-l.Median)/reach)
		}
	}
	zero, zeros := 0.0, 0.0
	if c.zeros > 0 && !l.wild(0) {
		zero, zeros = -l.Median/reach, float64(c.zeros)
	}
	mean, sd = moments(u, zero, zeros)
	low, high := mean-cutAt*sd, mean+cutAt*sd
	for i, x := range u {
		u[i] = cut(x, low, high)
	}
	mean, sd = moments(u, cut(zero, low, high), zeros)
	l.Low, l.High = l.Median+reach*low, l.Median+reach*high
	return l, l.Median + reach*mean, reach * sd * math.Sqrt((float64(len(u))+zeros)/float64(n))
}

// moments returns the mean and the population's SD of some values, and of another that comes so many times.
func moments(values []float64, other, times float64) (mean, sd float64) {
	n := float64(len(values)) + times
	mean = (floats.Sum(values) + times*other) / n
	squares := times * (other - mean) * (other - mean)
	for _, x := range values {
		squares += (x - mean) * (x - mean)
	}
	return mean, math.Sqrt(squares / n)
}

// fence returns limits that tell wild values and cut to the median, and the furthest distance of an ordinary value.
//
// Going outwards from the median, wild values begin at the first gap of wildGap. A long tail has no such gap. Only
// distinct distances count, so a rare 0/1 column keeps its ones, and -999 is found in many cells as in one.
// At least three quarters of the cells are ordinary. Most columns have no room for a gap beyond those: they are
// not sorted.
func (c *column) fence() (l Limits, reach float64) {
	n := len(c.values) + c.zeros
	if n == 0 {
		return Limits{Fence: math.MaxFloat64}, 0
	}
	median := c.median()
	if c.zeros > 0 {
		reach = math.Abs(median)
	}
	for _, x := range c.values {
		if distance := math.Abs(x - median); distance > reach {
			reach = distance
		}
	}
	switch ordinary := sparseReach(median); {
	case c.within(median, reach/wildGap) <= 3*n/4:
		return Limits{median, wildGap * reach, median, median}, reach
	case reach <= ordinary && c.within(median, 0) > 3*n/4:
		return Limits{median, max(ordinary, wildGap*reach), median, median}, reach
	}
	return c.sortedFence()
}

// sparseReach is the distance within which a sparse column is ordinary. It has too few other values to show its scale.
func sparseReach(median float64) float64 { return wildGap * max(1, math.Abs(median)) }

// sortedFence is fence for any column that has a value.
func (c *column) sortedFence() (l Limits, reach float64) {
	c.room = append(append(c.room[:0], c.values...), make([]float64, c.zeros)...)
	slices.Sort(c.room)
	n := len(c.room)
	median := c.room[(n-1)/2]
	c.distances = appendDistances(c.distances[:0], c.room)
	ordinary := c.distances[3*n/4]
	if ordinary == 0 {
		ordinary = sparseReach(median)
	}
	d := c.distances[countUpTo(c.distances, 0):]
	if len(d) == 0 || len(d) == 1 && d[0] > ordinary { // constant, but for one wild cell at most
		return Limits{median, ordinary, median, median}, 0
	}
	d = slices.Compact(d)
	most := min(max(3, len(d)/100), len(d)/2) // distinct values that may be wild
	last := max(len(d)-1-most, countUpTo(d, ordinary)-1)
	for last+1 < len(d) && d[last+1] <= wildGap*d[last] {
		last++
	}
	return Limits{median, max(ordinary, wildGap*d[last]), median, median}, d[last]
}

// within counts the cells that lie at most a distance from a value.
func (c *column) within(centre, distance float64) (n int) {
	if math.Abs(centre) <= distance {
		n = c.zeros
	}
	for _, x := range c.values {
		n += lists.Count(math.Abs(x-centre) <= distance)
	}
	return n
}

// median returns the lower median.
func (c *column) median() float64 {
	rank, negative := (len(c.values)+c.zeros-1)/2, 0
	for _, x := range c.values {
		negative += lists.Count(x < 0)
	}
	switch {
	case rank >= negative+c.zeros:
		rank -= c.zeros
	case rank >= negative:
		return 0
	}
	c.room = append(c.room[:0], c.values...)
	lists.PartitionAt(c.room, rank)
	return c.room[rank]
}

// appendDistances appends the distances of sorted values from their lower median, in ascending order.
func appendDistances(distances, sorted []float64) []float64 {
	left := (len(sorted) - 1) / 2
	right, median := left+1, sorted[left]
	for left >= 0 || right < len(sorted) {
		if right == len(sorted) || left >= 0 && median-sorted[left] <= sorted[right]-median {
			distances = append(distances, median-sorted[left])
			left--
		} else {
			distances = append(distances, sorted[right]-median)
			right++
		}
	}
	return distances
}

// countUpTo counts the sorted values that are at most x.
func countUpTo(sorted []float64, x float64) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i] > x })
}
