package survey

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// The names that a column may have, the documented one first. The first that a table has is the one read.
var (
	ParticipantNames = []string{
		spec.Participant, "participant_id", "participant_code", "participant_number",
		"subject", "subject_id", "person", "person_id",
	}
	IDNames = slices.Concat(ParticipantNames,
		[]string{"id", "pid", "respondent", "respondent_id", "response_id", "record_id"})
	AgeNames    = []string{spec.Age, "age_years"}
	GenderNames = []string{spec.Gender, "sex"}
)

// ID returns the column of ids, or -1.
func (t *Table) ID() int {
	_, known := t.roles[spec.Participant]
	_, stated := t.o.Columns[spec.Participant]
	if t.Role(IDNames...) < 0 && !known && !stated && distinct(t.Second) == len(t.Second) {
		t.roles[spec.Participant] = t.inSecond(IDNames...)
	}
	return t.roles[spec.Participant]
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

// An IDColumn could hold the ids.
type IDColumn struct {
	Name     string
	Values   []string // in the first rows
	Personal bool     // its name, in either row of the header, speaks of a person
}

// Unique reports whether no value repeats.
func (c IDColumn) Unique() bool { return distinct(c.Values) == len(c.Values) }

// Counts reports whether the values are rising numbers, as a survey tool gives its rows.
func (c IDColumn) Counts() bool {
	numbers := make([]float64, len(c.Values))
	for i, value := range c.Values {
		numbers[i], _ = tabular.ParseNumber(value)
	}
	return slices.IsSorted(numbers) && !math.IsNaN(numbers[0])
}

var personWords = regexp.MustCompile(`(participant|subj|subject|person|respondent|worker|user|prolificp?|^vpn?)` +
	`(id|code|nr|no|num|number|name)?$|email(address)?$|^[ups]id$|^code$|yourcode$`)

func (t *Table) speaksOfPerson(column int) bool {
	second := tabular.Row{Cells: t.Second}.Cell(column)
	return personWords.MatchString(tabular.Fold(t.Header[column])) ||
		!slices.ContainsFunc(t.Second, isNumber) && personWords.MatchString(tabular.Fold(second))
}

// IDColumns lists the columns that could hold the ids, but for those that are read as something else: most rows have
// a short text or a whole number there, and these vary more than answers do.
func (t *Table) IDColumns() []IDColumn {
	var found []IDColumn
	for column := range t.Header {
		if column == t.ID() || t.isFree(column) {
			if values := t.values(column); couldBeIDs(values, len(t.first())) {
				found = append(found, IDColumn{t.NameOf(column), values, t.speaksOfPerson(column)})
			}
		}
	}
	return found
}

func couldBeIDs(values []string, rows int) bool {
	const mostAnswers, highestRating, mostRepeats, longestID = 7, 10, 20, 100
	isOther := func(cell string) bool {
		x, _ := tabular.ParseNumber(cell)
		return x > math.Floor(x) || len(cell) > longestID
	}
	if 2*len(values) <= rows || slices.ContainsFunc(values, isOther) {
		return false
	}
	isRating := func(cell string) bool {
		x, _ := tabular.ParseNumber(cell)
		return x <= highestRating
	}
	n := distinct(values)
	if n < len(values) && !slices.ContainsFunc(values, func(cell string) bool { return !isRating(cell) }) {
		return false
	}
	return n > 1 && 2*n >= len(values) || n > mostAnswers && mostRepeats*n >= len(values)
}

// RefuseSummary refuses the row of totals that a spreadsheet may have below its data.
func RefuseSummary(r *tabular.Reader, id string) bool {
	if len(id) > len("grand total:") {
		return false
	}
	switch strings.ToLower(strings.TrimSuffix(id, ":")) {
	case "total", "totals", "grand total", "sum", "mean", "means", "average", "median":
		r.Errorf("%q looks like a row that sums up the others; remove it", id)
		return true
	}
	return false
}
