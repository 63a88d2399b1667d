package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

var errColumns = fmt.Errorf("the row has over %d columns, which is the limit; drop those that are not needed",
	MaxColumns)

// A candidate is a row that may be the header.
type candidate struct {
	layout  string
	names   []string
	second  []string // the row below it
	line    int
	filled  int
	fit     float64
	numbers bool  // it is a row of data, and stands in only to be refused
	skip    int   // the rows to pass over: those above it, itself, and Qualtrics' rows below it
	err     error // what ended the search early

	secondLine int
}

func (r *Reader) findHeader(fit func([]string) float64) error {
	best, err := r.bestLayout(fit)
	if err != nil {
		return err
	}
	rows, err := r.file.open(best.layout, true)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Path, err)
	}
	for range best.skip {
		if _, line, err := rows.next(); err != nil && !errors.Is(err, errQuote) {
			rows.close()
			return fmt.Errorf("%s: %w", Place(r.Path, line), err)
		}
	}
	r.rows, r.Header, r.HeaderLine, r.line = rows, best.names, best.line, best.line
	r.Second, r.second.line = best.second, best.secondLine
	if r.Sheets != nil {
		r.Sheet = best.layout
	}
	r.noteGarbled(r.Header, r.HeaderLine)
	r.noteGarbled(r.Second, r.second.line)
	return nil
}

func (r *Reader) bestLayout(fit func([]string) float64) (candidate, error) {
	layouts, err := r.layouts()
	if err != nil {
		return candidate{}, err
	}
	var best candidate
	var failure error
	var rivals []string
	for _, layout := range layouts {
		c, err := r.headerIn(layout, fit)
		if err != nil {
			return best, err
		}
		if c.err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", Place(r.Path, c.line), c.err)
		}
		switch {
		case c.fit > best.fit:
			best, rivals = c, []string{layout}
		case c.fit == best.fit:
			rivals = append(rivals, layout)
			if c.filled > best.filled {
				best = c
			}
		}
	}
	if _, isText := r.file.(*textFile); isText && best.fit < 1 {
		spaced, err := r.headerIn(" ", fit)
		if err == nil && spaced.fit > best.fit && spaced.headsSpacedTable() {
			return spaced, nil
		}
	}
	switch {
	case best.fit == 0 && failure != nil && (best.filled < 2 || !errors.Is(failure, errQuote)):
		return best, failure
	case best.filled == 0 && len(layouts) < len(r.Sheets) && r.options.SheetSetting != "":
		return best, r.sheetError("there is nothing on %s", cmp.Or(List(layouts), "a visible sheet"))
	case best.filled == 0:
		return best, fmt.Errorf("%s: the file is empty", r.Path)
	case best.numbers && len(layouts) > 1 && r.Sheets != nil:
		return best, r.sheetError("the sheet %s holds numbers with no header above them", Shorten(best.layout))
	case best.numbers:
		return best, fmt.Errorf("%s: the row holds numbers, and none above it names the columns; add a header",
			Place(r.Path, best.line))
	case r.Sheets != nil && best.fit > 0 && len(rivals) > 1:
		return best, r.sheetError("the sheets %s could each be the table", List(rivals))
	}
	return best, nil
}

// headerIn returns the row that is most like a header in one layout.
func (r *Reader) headerIn(layout string, fit func([]string) float64) (candidate, error) {
	rows, err := r.file.open(layout, false)
	if err != nil {
		return candidate{}, fmt.Errorf("%s: %w", r.Path, err)
	}
	defer rows.close()
	var c candidate
	if _, isNamed := r.file.(namedFile); isNamed {
		c = firstRow(rows)
	} else {
		c = bestRow(rows, fit)
	}
	c.layout = layout
	return c, nil
}

func firstRow(rows rowSource) candidate {
	names, line, err := rows.next()
	if err != nil {
		return candidate{line: line, err: err}
	}
	c := newCandidate(names, line, 1)
	cells, line, _ := rows.next() // Next meets any error again
	c.second, c.secondLine = newCandidate(cells, line, 2).names, line
	return c
}

// headsSpacedTable tells a header from a sentence, or from the header of a table with another separator. The row below
// may have one more cell, as R writes it, for Next to refuse.
func (c candidate) headsSpacedTable() bool {
	separated := func(name string) bool { return strings.ContainsAny(name, separators) }
	more := len(c.second) - len(c.names)
	return (more == 0 || more == 1) && !slices.ContainsFunc(c.names, separated)
}

// bestRow rates the first rows. Of equals it takes the first, unless that one is a title: less than half as full.
func bestRow(rows rowSource, fit func([]string) float64) candidate {
	var best, broken candidate
	for n := 1; n <= maxTitleRows+1; n++ {
		cells, line, err := rows.next()
		if len(cells) > MaxColumns && filledWidth(cells) > MaxColumns {
			err = errColumns
		}
		if err != nil && !errors.Is(err, io.EOF) && broken.err == nil {
			broken = candidate{line: line, err: err}
		}
		if errors.Is(err, errQuote) { // a title may hold anything
			continue
		} else if err != nil {
			break
		}
		if best.filled > 0 && n <= best.skip+2 && slices.ContainsFunc(cells, isImportID) {
			best.skip = n
			continue
		}
		c := newCandidate(cells, line, n)
		if c.filled > 0 && best.filled > 0 && best.second == nil {
			best.second, best.secondLine = c.names, line
		}
		if best.fit == 1 && best.filled > 1 {
			if n > best.skip+1 {
				break
			}
			continue
		}
		if c.filled == 0 {
			continue
		}
		belowTitles := c.filled >= 2*best.filled
		c.rate(fit, belowTitles)
		if c.fit > best.fit || c.fit == best.fit && belowTitles {
			best = c
		}
	}
	if best.fit == 0 && broken.err != nil {
		return broken
	}
	return best
}

func newCandidate(cells []string, line, skip int) candidate {
	c := candidate{names: make([]string, filledWidth(cells)), line: line, skip: skip}
	for i := range c.names {
		c.names[i] = trim(cells[i])
		if c.names[i] != "" {
			c.filled++
		}
	}
	return c
}

// rate sets the row's fit. Its numbers count as names only if they number the columns. A row that is mostly other
// numbers is data, unless it is the first full row and has a wanted name too, as in sample,17,3,250.
func (c *candidate) rate(fit func([]string) float64, firstFull bool) {
	if len(c.names) == 1 && strings.ContainsAny(c.names[0], separators) {
		return // a whole line, in the wrong layout
	}
	words := slices.Clone(c.names)
	var numbers []float64
	for i, name := range words {
		x, ok := ParseNumber(name)
		if ok && !math.IsNaN(x) {
			numbers, words[i] = append(numbers, x), ""
		}
	}
	if isNumbering(numbers) {
		c.fit = fit(c.names)
		return
	}
	mostlyNumbers := 2*len(numbers) > c.filled
	if firstFull || !mostlyNumbers {
		c.fit = fit(words)
	}
	c.numbers = mostlyNumbers && c.fit == 0
}

// isNumbering reports whether whole numbers rise, or are a shuffled run such as 3, 1, 2.
func isNumbering(numbers []float64) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(numbers)))
	if len(distinct) < len(numbers) || slices.ContainsFunc(numbers, func(x float64) bool { return x != math.Floor(x) }) {
		return false
	}
	return slices.IsSorted(numbers) || distinct[len(distinct)-1]-distinct[0] == float64(len(distinct)-1)
}

// isImportID recognises the last of Qualtrics' three header rows.
func isImportID(cell string) bool {
	return strings.HasPrefix(cell, `{"ImportId"`) || strings.HasPrefix(cell, `{'ImportId'`)
}

// ColumnInSecond is Column for a name in the row below the header. Finding one shows that row to be a second header:
// Next then passes over it, and a column without a name takes the one found. Call it before Next.
func (r *Reader) ColumnInSecond(names ...string) int {
	second := foldAll(r.Second[:min(len(r.Second), len(r.Header))])
	column := r.find(second, r.second.line, names)
	if column < 0 {
		return -1
	}
	r.second.isHeader = true
	if r.Header[column] == "" {
		r.Header[column] = r.Second[column]
		r.folded = foldAll(r.Header)
	}
	return column
}

// foldAll gives the columns of each folded name.
func foldAll(names []string) map[string][]int {
	columns := map[string][]int{}
	for i, name := range names {
		folded := Fold(name)
		columns[folded] = append(columns[folded], i)
	}
	return columns
}
