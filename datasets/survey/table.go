package survey

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// A Table reads the rows that count, and can look ahead at them.
type Table struct {
	*tabular.Reader
	Notes   []string
	Dropped map[string]bool   // the ids on rows that Keep leaves out; complete after the last row
	Long    map[string]string // the columns of item and answer, where the table has one row an answer

	o     Options
	key   *aggregation.Key // the stated one, or nil
	roles map[string]int   // the columns that were looked for, by our names
	taken map[int]bool     // the columns of the labels
	keep  map[int][]string // the values that count, by column

	doubted map[int]string // by column, how its value labels contradict its numbers

	source    func() bool // moves to the next row that counts
	ahead     []tabular.Row
	preview   []tabular.Row
	previewed bool
	badCells  bool
	lines     map[int][]int // of each row's cells, by the row's own line, where the table has one row an answer
	shuffled  bool          // the order of the columns means nothing
}

// How much of a table is looked at to tell what its columns are.
const (
	previewRows  = 2000
	previewCells = 2_000_000
)

// Open opens a table of people.
func Open(path string, o Options) (*Table, error) {
	key, err := o.statedKey()
	if err != nil {
		return nil, err
	}
	t := &Table{o: o, key: key, taken: map[int]bool{}}
	t.Reader, err = o.Tables().OpenFunc(path, t.rate)
	if err != nil {
		return nil, err
	}
	t.roles, t.source = map[string]int{}, t.Reader.Next
	t.findKept()
	t.weighValueLabels()
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		t.inSecond(o.Columns[name]) // which shows a second header before any row is read
	}
	id := t.ID()
	if o.Columns[spec.Item] == "" && o.Columns[spec.Answer] == "" {
		return t, nil
	}
	item, answer := t.Role(spec.Item), t.Role(spec.Answer)
	if min(id, item, answer) < 0 {
		t.ErrorAt(t.HeaderLine, "with one row an answer, %s must name the participant, the item and the answer",
			o.setting("columns"))
		return nil, t.Close()
	}
	t.pivot(id, item, answer)
	return t, nil
}

// Over is a Table for the scores in another kind of table, some of whose columns have roles of their own.
func Over(r *tabular.Reader, o Options, roles map[string]int) *Table {
	key, _ := o.statedKey() // Open has reported it
	return &Table{Reader: r, o: o, key: key, roles: maps.Clone(roles), taken: map[int]bool{}, source: r.Next}
}

func (o Options) statedKey() (*aggregation.Key, error) {
	if o.Inventory == "" || o.onlyScores() {
		return nil, nil
	}
	return LoadKey(o.Inventory)
}

func (o Options) onlyScores() bool { return strings.EqualFold(o.Inventory, aggregation.Scores) }

// rate says how much a row looks like the header.
func (t *Table) rate(names []string) float64 {
	stated := slices.Concat(slices.Collect(maps.Values(t.o.Columns)), slices.Collect(maps.Keys(t.o.Keep)))
	stated = slices.DeleteFunc(stated, func(name string) bool { return name == "" })
	id := tabular.Any(names, append(t.statedName(spec.Participant), IDNames...)...)
	if len(stated) > 0 {
		id = (id + tabular.Share(names, stated...)) / 2
	}
	// Scores count for less than items, since a row of scale names may stand above the item columns.
	return (3*max(t.rateItems(names), float64(min(t.countTraits(names), 5))/8) + 2*id) / 5
}

func (t *Table) statedName(role string) []string {
	if name := t.o.Columns[role]; name != "" {
		return []string{name}
	}
	return nil
}

// Role finds the column that is stated for one of our names, or else the first of those names that the table has.
func (t *Table) Role(names ...string) int {
	role := names[0]
	if column, ok := t.roles[role]; ok {
		return column
	}
	column := -1
	if name, stated := t.o.Columns[role]; !stated {
		column = t.Column(names...)
	} else if name != "" {
		column = t.require(name)
	}
	t.roles[role] = column
	return column
}

// lookUp finds a column as the user names it: in either row of the header, or by its position.
func (t *Table) lookUp(name string) int {
	if exact := slices.Index(t.Header, name); exact >= 0 && !slices.Contains(t.Header[exact+1:], name) {
		return exact
	}
	if column := byPosition(t.Header, name); column >= 0 {
		return column
	}
	if column := t.Column(name); column >= 0 {
		return column
	}
	return t.inSecond(name)
}

func (t *Table) require(name string) int {
	column := t.lookUp(name)
	if column < 0 {
		t.Lacks(tabular.Shorten(name))
	}
	return column
}

// inSecond finds a name that only a second row of the header has.
func (t *Table) inSecond(names ...string) int {
	if tabular.Share(t.Header, names...) > 0 || tabular.Fold(names[0]) == "" ||
		slices.ContainsFunc(t.Second, isNumber) {
		return -1
	}
	return t.ColumnInSecond(names...)
}

func isNumber(cell string) bool {
	x, _ := tabular.ParseNumber(cell)
	return !math.IsNaN(x)
}

// Next moves to the next row that counts.
func (t *Table) Next() bool {
	t.previewed = true
	if len(t.ahead) == 0 {
		return t.source()
	}
	t.Revisit(t.ahead[0])
	t.ahead = t.ahead[1:]
	return true
}

// first returns the first rows that count, which Next still visits. Call it before Next.
func (t *Table) first() []tabular.Row {
	if !t.previewed {
		most := min(previewRows, max(50, previewCells/len(t.Header)))
		for len(t.preview) < most && t.source() {
			t.preview = append(t.preview, t.Row())
		}
		t.ahead, t.previewed = t.preview, true
	}
	return t.preview
}

// values returns the cells of a column in the first rows, but for those that are missing.
func (t *Table) values(column int) []string {
	var values []string
	for _, row := range t.first() {
		if cell := row.Cell(column); !tabular.IsMissing(cell) {
			values = append(values, cell)
		}
	}
	return values
}

// skipDescription passes over a first row that describes some columns, such as a survey tool's question texts.
func (t *Table) skipDescription(columns []int, isValue func(cell string) bool) {
	if len(t.first()) == 0 || t.Long != nil {
		return
	}
	row, texts := t.preview[0], map[string]bool{}
	for _, column := range columns {
		cell := row.Cell(column)
		if _, ok := tabular.ParseNumber(cell); ok || isValue(cell) {
			return
		}
		texts[cell] = true
	}
	if len(texts) > min(len(columns)-1, 7) {
		t.skipFirst()
	}
}

func (t *Table) skipFirst() {
	t.notef("line %d describes the columns, and is not read as answers", t.preview[0].Line)
	t.preview, t.ahead = t.preview[1:], t.ahead[1:]
}

// isFree reports whether nothing is read from a column so far.
func (t *Table) isFree(column int) bool {
	for _, used := range t.roles {
		if used == column {
			return false
		}
	}
	return t.keep[column] == nil && !t.taken[column]
}

// lineOf is the line of a cell in the current row.
func (t *Table) lineOf(column int) int {
	if lines := t.lines[t.Line()]; lines != nil && lines[column] > 0 {
		return lines[column]
	}
	return t.Line()
}

func (t *Table) cellErrorf(column int, format string, args ...any) {
	t.badCells = true
	t.ErrorAt(t.lineOf(column), "column %s: "+format, append([]any{t.Name(column)}, args...)...)
}

func (t *Table) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// refuse records a problem with the header.
func (t *Table) refuse(err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		t.ErrorAt(t.HeaderLine, "%s", line)
	}
}

func (t *Table) names(columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = cmp.Or(t.Header[column], strconv.Itoa(column+1))
	}
	return names
}

// NameOf is the name by which an option finds a column.
func (t *Table) NameOf(column int) string {
	if isNameless(t.Header, column) {
		return strconv.Itoa(column + 1)
	}
	return t.Header[column]
}

// isNameless reports whether a column has no name, or shares it. Such a column goes by its position.
func isNameless(names []string, column int) bool {
	name := names[column]
	return name == "" || slices.Contains(names[:column], name) || slices.Contains(names[column+1:], name)
}

func byPosition(names []string, name string) int {
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(names) && isNameless(names, n-1) {
		return n - 1
	}
	return -1
}
