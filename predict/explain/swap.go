package explain

import (
	"math"
	"slices"

	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/search"
)

// standardise fills z, as robustly as the models do it. It serves to find correlations, and is handed to no model.
func (f *fold) standardise() {
	if f.columns() == 0 {
		return
	}
	rows := f.data.Features.Values
	mean, factor, limits := inputs.Fit(rows)
	f.z, f.factor = models.NewMatrix(f.columns(), len(rows)), factor
	block := models.NewMatrix(8, f.columns()) // rows that fill a cache line of each column
	for first := 0; first < len(rows); first += len(block) {
		some := block[:min(len(block), len(rows)-first)]
		for i, row := range some {
			copy(row, rows[first+i])
			inputs.Apply(row, mean, factor, limits)
		}
		for j, column := range f.z {
			for i, row := range some {
				column[first+i] = row[j]
			}
		}
	}
}

// swap is copies of the test units, each with a donor's part.
type swap struct {
	part
	copies []copied // by unit, and then by donor

	columns []int     // of the features table that change: the part's own, and then those that move with it
	slopes  []float64 // by which the latter move, in their own units, for each SD of the part's column
	x, z    []float64 // that column, as it is and standardised; nil for any other part

	predicted models.Matrix // for each copy, once the model has been asked
}

// copied is one copy of a unit.
type copied struct {
	unit   int
	from   []int   // the donor's row for each of the unit's
	change float64 // the mean change of the swapped column, in SDs
}

// noSwap is the units as they are.
func (f *fold) noSwap() *swap {
	s := &swap{}
	for i, u := range f.units {
		s.copies = append(s.copies, copied{unit: i, from: u.rows})
	}
	return s
}

// swaps draws some donors for each unit, for each of some parts.
func (f *fold) swaps(parts []part, donors int) []*swap {
	swaps := lists.Map(parts, func(p part) *swap { return &swap{part: p, columns: slices.Clone(p.Columns)} })
	ofColumns := slices.DeleteFunc(slices.Clone(swaps), func(s *swap) bool { return !s.isColumn() })
	own := f.z.Rows(lists.Map(ofColumns, func(s *swap) int { return s.Columns[0] }))
	for i, products := range models.Product(f.z, own).T() { // the second is packed, so it is the small one
		s := ofColumns[i]
		s.x, s.z = lists.Map(f.data.Features.Values, func(row []float64) float64 { return row[s.Columns[0]] }), own[i]
		f.link(s, products)
	}
	for _, s := range swaps {
		f.draw(s, donors)
	}
	return swaps
}

// A correlation links two columns if it is at least weakest, and so many standard errors from 0.
const (
	weakest = 0.2
	surely  = 4
)

// link adds the columns that carry some of what the swapped one does, given its product with each. Were they left as
// they are, the model could read it there.
func (f *fold) link(s *swap, products []float64) {
	least := max(weakest, math.Tanh(surely/math.Sqrt(float64(max(1, len(f.people)-3)))))
	for j, product := range products {
		if r := product / float64(len(s.z)); j != s.Columns[0] && math.Abs(r) >= least {
			s.columns, s.slopes = append(s.columns, j), append(s.slopes, r/f.factor[j])
		}
	}
}

// shares puts the people into some equal shares: for a column, from those with the least of it to those with the most.
// A unit gets a donor from each, which takes most of the luck out of so few.
func (f *fold) shares(s *swap, count int) []int64 {
	const steps = 1 << 10 // in an SD
	keys := make([]int64, len(f.people))
	for person, rows := range f.people {
		var sum float64
		for i := 0; i < len(rows) && s.z != nil; i++ {
			sum += s.z[rows[i]]
		}
		keys[person] = int64(steps*sum/float64(len(rows)))<<32 | int64(person)
	}
	for share, done := 1, 0; share < count; share++ {
		next := share * len(keys) / count
		lists.PartitionAt(keys[done:], next-done)
		done = next
	}
	for i := range keys {
		keys[i] &= math.MaxUint32
	}
	return keys
}

// draw makes a swap's copies.
func (f *fold) draw(s *swap, donors int) {
	random := search.Random(f.search.Seed, "explain", s.Input, s.Feature)
	order := f.shares(s, donors)
	s.copies = make([]copied, 0, donors*len(f.units))
	from := make([]int, 0, donors*len(f.data.Test))
	for k, u := range f.units {
		for share := range donors {
			donor := f.people[order[(share*len(order)+random.IntN(len(order)))/donors]]
			first, change := random.IntN(len(donor)), 0.0
			for i, row := range u.rows {
				given := donor[(first+i)%len(donor)]
				from = append(from, given)
				if s.z != nil {
					change += (s.z[given] - s.z[row]) / float64(len(u.rows))
				}
			}
			s.copies = append(s.copies, copied{k, from[len(from)-len(u.rows):], change})
		}
	}
}

// numbers turns what a row of a table has in the swap's columns into what it has with the part of another.
func (s *swap) numbers(values []float64, table [][]float64, row, from int) {
	if s.z == nil {
		for k, j := range s.Columns {
			values[k] = table[from][j]
		}
		return
	}
	values[0] = s.x[from]
	change := s.z[from] - s.z[row]
	for k, slope := range s.slopes {
		values[1+k] += slope * change
	}
}

// input returns all else of a row, once it has the part of another.
func (s *swap) input(in job.Input, donor *job.Input) job.Input {
	if s.Tensors != nil {
		in.Paths = slices.Clone(in.Paths)
	}
	for _, j := range s.Tensors {
		in.Paths[j] = donor.Paths[j]
	}
	if s.Raw {
		in.Raw = donor.Raw
	}
	if s.partner {
		in.PartnerSample = donor.PartnerSample
	}
	return in
}
