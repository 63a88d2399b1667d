package survey

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// mostQuestions is the limit on the different values of an item column.
const mostQuestions = 5000

// A respondent gathers one person's rows of a table with one row an answer.
type respondent struct {
	row     tabular.Row // the first value of each other column
	answers []longAnswer
}

type longAnswer struct {
	question, line int
	text           string
}

// pivot turns a table with one row an answer into one with a row for each person, and a column for each question.
// The other columns stay if they have one value for each person.
func (t *Table) pivot(id, item, answer int) {
	t.Long = map[string]string{spec.Item: t.NameOf(item), spec.Answer: t.NameOf(answer)}
	t.refuseDoubted(answer)
	t.skipSecondHeader(id, item)
	people, questions, varies := t.gather(id, item, answer)
	varies[item], varies[answer] = true, true
	var others []int
	for column := range t.Header {
		if !varies[column] {
			others = append(others, column)
		}
	}
	order := t.orderQuestions(questions, people)
	header := t.names(others)
	place := make([]int, len(questions))
	for _, question := range order {
		place[question] = len(header)
		header = append(header, questions[question])
	}
	idName := t.Name(id)
	t.Rehead(header)
	t.doubted = nil
	t.roles, t.keep = map[string]int{spec.Participant: slices.Index(others, id), spec.Item: -1, spec.Answer: -1}, nil
	t.ahead, t.preview, t.previewed, t.lines = nil, nil, false, map[int][]int{}
	t.source = func() bool {
		if len(people) == 0 {
			return false
		}
		p := people[0]
		people = people[1:]
		row, lines := tabular.Row{Cells: make([]string, len(header)), Line: p.row.Line}, make([]int, len(header))
		for i, column := range others {
			row.Cells[i] = p.row.Cell(column)
		}
		for _, a := range p.answers {
			column := place[a.question]
			if lines[column] > 0 {
				t.ErrorAt(a.line, "%s %s answers %s on line %d and again here; choose the rows that count with %s",
					idName, tabular.Shorten(p.row.Cell(id)), t.Name(column), lines[column], t.o.setting("keep"))
			}
			row.Cells[column], lines[column] = a.text, a.line
		}
		t.lines[row.Line] = lines
		t.Revisit(row)
		return true
	}
}

// skipSecondHeader passes over a first row whose person and item are both on no other row.
func (t *Table) skipSecondHeader(id, item int) {
	rows := t.first()
	shares := func(row tabular.Row) bool {
		return row.Cell(id) == rows[0].Cell(id) || row.Cell(item) == rows[0].Cell(item)
	}
	if len(rows) > 1 && !slices.ContainsFunc(rows[0].Cells, isNumber) && !slices.ContainsFunc(rows[1:], shares) {
		t.skipFirst()
	}
}

// gather reads all rows. It also says which columns have several values for one person.
func (t *Table) gather(id, item, answer int) (people []*respondent, questions []string, varies map[int]bool) {
	byID, index, varies := map[string]*respondent{}, map[string]int{}, map[int]bool{}
	for t.Next() {
		question := t.Optional(item)
		if question == "" && t.Text(id) == "" {
			continue
		}
		name, row := t.Reader.ID(id), t.Row()
		p := byID[name]
		if p == nil {
			p = &respondent{row: tabular.Row{Cells: make([]string, len(t.Header)), Line: row.Line}}
			byID[name], people = p, append(people, p)
		}
		for column := range row.Cells {
			if t.Labels(column) != nil && column != answer {
				row.Cells[column] = t.Text(column)
			}
		}
		for column := range t.Header {
			if cell := row.Cell(column); tabular.IsMissing(p.row.Cells[column]) {
				p.row.Cells[column] = cell
			} else if cell != p.row.Cells[column] && !tabular.IsMissing(cell) && column != id {
				varies[column] = true
			}
		}
		if question == "" { // such as a page of instructions
			continue
		}
		if _, seen := index[question]; !seen {
			index[question], questions = len(questions), append(questions, question)
		}
		if len(questions) > mostQuestions {
			t.CellErrorf(item, "there are over %d different items, which is the limit; choose the rows that count with %s",
				mostQuestions, t.o.setting("keep"))
			return nil, nil, varies
		}
		text := t.Text(answer)
		if t.Labels(answer) != nil {
			text = row.Cell(answer) // as weighValueLabels has left it
		}
		p.answers = append(p.answers, longAnswer{index[question], row.Line, text})
	}
	return people, questions, varies
}

// orderQuestions puts numbers in their order, and other names in the order in which they were asked.
func (t *Table) orderQuestions(questions []string, people []*respondent) []int {
	order, numbered := make([]int, len(questions)), true
	for i, question := range questions {
		order[i] = i
		if x, _ := tabular.ParseNumber(question); x == float64(int(x)) {
			questions[i] = strconv.Itoa(int(x)) // a column with gaps is saved as 1.0
		} else {
			numbered = false
		}
	}
	if numbered {
		slices.SortFunc(order, func(a, b int) int {
			return cmp.Or(len(questions[a])-len(questions[b]), cmp.Compare(questions[a], questions[b]))
		})
		return order
	}
	t.shuffled = slices.ContainsFunc(people, func(p *respondent) bool {
		return !slices.IsSortedFunc(p.answers, func(a, b longAnswer) int { return a.question - b.question })
	})
	return order
}

// findLong looks for one row an answer. It pivots the table where only one column each can be the person, the item
// and the answer. Otherwise it returns advice, or nil if the table does not have that layout.
func (t *Table) findLong() error {
	const leastItems, mostAnswers = 5, 11
	id := t.personOfLong(leastItems)
	if id < 0 {
		return nil
	}
	var items, answers []int
	for column := range t.Header {
		var pairs []string
		for _, row := range t.first() {
			if cell := row.Cell(column); !tabular.IsMissing(cell) {
				pairs = append(pairs, row.Cell(id)+"\n"+cell)
			}
		}
		values, people := distinct(t.values(column)), distinct(t.values(id))
		switch {
		case distinct(pairs) <= people: // it describes the person
		case distinct(pairs) == len(pairs) && values >= leastItems && (2*values <= len(pairs) || people == 1):
			items = append(items, column)
		case distinct(pairs) < len(pairs) && values <= mostAnswers:
			answers = append(answers, column)
		}
	}
	if len(items) == 1 && len(answers) == 1 {
		t.notef("each row is one answer, with the person in column %s, the item in %s and the answer in %s",
			t.Name(id), t.Name(items[0]), t.Name(answers[0]))
		t.pivot(id, items[0], answers[0])
		return nil
	}
	guess := func(columns []int) string {
		if len(columns) == 1 {
			return t.NameOf(columns[0])
		}
		return "COLUMN"
	}
	return fmt.Errorf("each value of %s is on many rows, as with one row an answer; if so, %s, out of %s", t.Name(id),
		t.o.Mapping("columns", spec.Participant, t.NameOf(id), spec.Item, guess(items), spec.Answer, guess(answers)),
		tabular.List(t.Header))
}

// personOfLong returns the column of ids if each is on many rows. Without one, it takes the column that has the most
// values, each on one stretch of many rows.
func (t *Table) personOfLong(leastRows int) int {
	best, most := -1, 0
	for column := range t.Header {
		if t.ID() >= 0 && column != t.ID() {
			continue
		}
		values := t.values(column)
		n := distinct(values)
		inStretches := n > 1 && len(slices.Compact(slices.Clone(values))) == n
		if n > most && leastRows*n <= len(values) && (column == t.ID() || inStretches) {
			best, most = column, n
		}
	}
	return best
}
