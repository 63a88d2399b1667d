package job

import (
	"slices"

	"github.com/traitfold/traitfold/internal/lists"
)

// Cells is a row of numbers that may leave out its zeros. Rows share their slices, so nothing writes to them.
type Cells struct {
	Places []int32 // the column of each value, in ascending order
	Values []float64
}

// Every returns the Places of a row that leaves nothing out.
func Every(width int) []int32 {
	places := make([]int32, width)
	for j := range places {
		places[j] = int32(j)
	}
	return places
}

// NonZero returns a copy of a row without its zeros. It overwrites the row, and room, which is at least as long.
func NonZero(row []float64, room []int32) Cells {
	n := 0
	for j, x := range row {
		room[n], row[n] = int32(j), x
		n += lists.Count(x != 0)
	}
	return Cells{slices.Clone(room[:n]), slices.Clone(row[:n])}
}

// Between shares the cells of a range of the columns. They keep their places.
func (c Cells) Between(from, to int) Cells {
	first, end := c.before(from), c.before(to)
	return Cells{c.Places[first:end], c.Values[first:end]}
}

// before counts the cells before a column.
func (c Cells) before(column int) int {
	if column == 0 || len(c.Places) == 0 {
		return 0
	}
	if int(c.Places[len(c.Places)-1]) < column {
		return len(c.Places)
	}
	n, _ := slices.BinarySearch(c.Places, int32(column))
	return n
}

// Dense returns the row with its zeros. It shares the values of one that leaves none out.
func (c Cells) Dense(width int) []float64 {
	if len(c.Values) == width {
		return c.Values
	}
	row := make([]float64, width)
	for i, j := range c.Places {
		row[j] = c.Values[i]
	}
	return row
}

// Sparse is a table whose rows may leave out their zeros. Most cells of a text's n-grams are zero.
type Sparse struct {
	Columns []string
	Samples []string
	Rows    []Cells
}

// Sparse shares a table's rows.
func (t Table) Sparse() *Sparse {
	every := Every(len(t.Columns))
	return &Sparse{t.Columns, t.Samples, lists.Map(t.Values, func(row []float64) Cells { return Cells{every, row} })}
}

// Dense returns the table with its zeros.
func (s *Sparse) Dense() *Table {
	values := lists.Map(s.Rows, func(row Cells) []float64 { return row.Dense(len(s.Columns)) })
	return &Table{s.Columns, s.Samples, values}
}

// Join adds the columns of another table of the same samples.
func (s *Sparse) Join(other *Sparse) {
	first := int32(len(s.Columns))
	s.Columns = slices.Concat(s.Columns, other.Columns)
	every := Every(len(s.Columns))
	for i, more := range other.Rows {
		row := Cells{every, slices.Concat(s.Rows[i].Values, more.Values)}
		if len(row.Values) < len(every) {
			row.Places = append(make([]int32, 0, len(row.Values)), s.Rows[i].Places...)
			for _, j := range more.Places {
				row.Places = append(row.Places, first+j)
			}
		}
		s.Rows[i] = row
	}
}
