package forest

import "slices"

// bins is the most ranges that a feature is cut into: one for each bit of a word.
const bins = 64

// binned is a feature's training values, as ranges. One with few distinct values has a range for each.
type binned struct {
	of        []uint8   // each row's range
	low, high []float64 // each range's least and greatest value
	rare      []int32   // the rows above the lowest range, from the highest down; nil if they are most rows
}

func bin(values []float64) binned {
	least := slices.Min(values)
	distinct := slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return x == least })
	distinct = append(distinct, least)
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	n := min(bins, len(distinct))
	b := binned{of: make([]uint8, len(values)), low: make([]float64, n), high: make([]float64, n)}
	for i := range n {
		b.low[i], b.high[i] = distinct[i*len(distinct)/n], distinct[(i+1)*len(distinct)/n-1]
	}
	var above []int32
	for row, x := range values {
		if x > b.high[0] {
			at, _ := slices.BinarySearch(b.high, x)
			b.of[row], above = uint8(at), append(above, int32(row))
		}
	}
	if 4*len(above) < 3*len(values) {
		slices.SortFunc(above, func(i, j int32) int { return int(b.of[j]) - int(b.of[i]) })
		b.rare = above
	}
	return b
}
