package inputs

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/job"
)

// mostNamed is the most columns that a warning names.
const mostNamed = 3

// WildColumn is a column that holds wild cells, with the wildest of them.
type WildColumn struct {
	Column, Sample string
	Value          float64
	Cells          int     // that are wild
	Low, High      float64 // the range of the other cells

	excess float64 // Value's distance from the median, in fences
}

// Wild lists the columns of a table that hold wild cells, the wildest first.
type Wild []WildColumn

// FindWild judges each cell by its whole column. That is for telling the user: a model judges by its training part.
func FindWild(table job.Table) Wild {
	var found Wild
	var c column
	for j, name := range table.Columns {
		gather(&c, table.Values, j)
		limits, _ := c.fence()
		w := WildColumn{Column: name, Low: limits.Median, High: limits.Median}
		for i, row := range table.Values {
			x := row[j]
			if limits.wild(x) {
				w.Cells++
				if excess := math.Abs(x-limits.Median) / limits.Fence; excess > w.excess {
					w.Sample, w.Value, w.excess = table.Samples[i], x, excess
				}
			} else if !math.IsNaN(x) {
				w.Low, w.High = min(w.Low, x), max(w.High, x)
			}
		}
		if w.Cells > 0 {
			found = append(found, w)
		}
	}
	slices.SortStableFunc(found, func(a, b WildColumn) int { return cmp.Compare(b.excess, a.excess) })
	return found
}

// Warnings words the cells of the table at path in a few lines, however many there are.
func (w Wild) Warnings(path string) []string {
	if len(w) == 0 {
		return nil
	}
	var lines []string
	for _, c := range w[:min(len(w), mostNamed)] {
		line := fmt.Sprintf("%s: sample %s, column %s: %g is far outside the column's range of %g to %g",
			path, c.Sample, c.Column, c.Value, c.Low, c.High)
		if c.Cells > 1 {
			line += ", like " + english.Count(c.Cells-1, "more cell", "more cells")
		}
		lines = append(lines, line)
	}
	var rest string
	if len(w) > mostNamed {
		rest = "such cells are also in " + english.Count(len(w)-mostNamed, "more column", "more columns") + "; "
	}
	return append(lines, path+": "+rest+"built-in models read such a cell as missing; correct it, or leave it empty")
}
