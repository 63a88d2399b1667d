package tabular

import "slices"

// Row is a row that is kept for later.
type Row struct {
	Cells []string
	Line  int
}

// Cell is Reader.Raw, without the space around the cell.
func (row Row) Cell(column int) string {
	if column < 0 || column >= len(row.Cells) {
		return ""
	}
	return trim(row.Cells[column])
}

// Row returns a copy of the current row.
func (r *Reader) Row() Row { return Row{slices.Clone(r.row), r.line} }

// Revisit makes a row the current one, until the next call of Next.
func (r *Reader) Revisit(row Row) { r.row, r.line = row.Cells, row.Line }

// Rehead gives the table other columns, for a caller that has read it to the end and revisits rows of its own making.
func (r *Reader) Rehead(names []string) {
	r.Header, r.Second, r.folded, r.named = names, nil, foldAll(names), nil
}
