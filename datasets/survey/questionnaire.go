package survey

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// Questionnaire is a file of item answers, with its rows in their order.
type Questionnaire struct {
	Key     *aggregation.Key
	IDs     []string // they may repeat
	HasIDs  bool     // false where IDs only numbers the rows
	Columns []string // the column of each item
	Coding  Coding
	Notes   []string // what was read, and warnings

	answers answers
	lines   []int32 // of each row
	blanks  int
}

// Read reads item answers from a table.
func Read(path string, o Options) (*Questionnaire, error) {
	t, err := Open(path, o)
	if err != nil {
		return nil, err
	}
	found, err := t.findItemsAnyhow()
	if errors.As(err, new(noItems)) && t.key == nil && t.countTraits(t.Header) >= 3 && !t.HasNumberedColumns() {
		err = errors.New("the columns are named after traits, and not items; ready scores need no scoring, and init reads them")
	}
	if scales := o.statedScales(); len(scales) > 0 {
		err = fmt.Errorf("%s: %s is not one of %s", o.setting("columns"), tabular.Shorten(scales[0]),
			english.And(spec.Roles))
	}
	if err != nil {
		t.refuse(err)
		return nil, t.Close()
	}
	items, id := t.take(found), t.ID()
	var ids []string
	q, err := t.ReadAnswers(items, func() bool {
		name := t.Text(id)
		if id < 0 {
			name = strconv.Itoa(len(ids) + 1)
		}
		ids = append(ids, name)
		return !RefuseSummary(t.Reader, name)
	})
	if err != nil {
		return nil, err
	}
	q.IDs, q.HasIDs = ids, id >= 0
	source := "ids from column " + t.Name(id)
	if id < 0 {
		source = "rows are numbered, as no column is named participant or id (--id names one)"
	}
	q.Notes = slices.Concat([]string{
		fmt.Sprintf("%s: %s, %s, items %s; %s", path, english.Count(len(ids), "row", "rows"), q.Key.Title,
			items.span(t.Header), source),
		q.Coding.String(),
	}, t.Notes, repeatNotes(ids), q.Notes)
	return q, nil
}

// repeatNotes names the ids that are on several rows.
func repeatNotes(ids []string) []string {
	rows := make(map[string]int, len(ids))
	var repeated []string
	for _, id := range ids {
		rows[id]++
		if rows[id] == 2 && id != "" {
			repeated = append(repeated, id)
		}
	}
	if repeated == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s repeated, and each row is scored: %s; --keep chooses among rows",
		english.Count(len(repeated), "id is", "ids are"), tabular.List(repeated))}
}

// ReadAnswers reads and closes the table. It calls visit at each respondent's row, and keeps the row if that is true.
func (t *Table) ReadAnswers(items *Items, visit func() bool) (*Questionnaire, error) {
	q := &Questionnaire{
		Key: items.key, Columns: t.names(items.columns),
		answers: answers{width: len(items.columns), others: map[int]float64{}},
	}
	if items.extra != nil {
		q.Notes = append(q.Notes, fmt.Sprintf("columns %s are past the %s's last item, and are not read",
			tabular.List(t.names(items.extra)), q.Key.Title))
	}
	t.refuseDoubted(items.columns...)
	cells, id := newAnswerReader(t, items.reading), t.ID()
	answered := func(column int) bool { return !tabular.IsMissing(t.Raw(column)) }
	nameless := 0
	for t.Next() {
		if id >= 0 && strings.TrimSpace(t.Raw(id)) == "" && !slices.ContainsFunc(items.columns, answered) {
			nameless++
		} else if visit() {
			q.answers.add(cells.read())
			q.lines = append(q.lines, int32(t.Line()))
		}
	}
	if nameless > 0 {
		q.Notes = append(q.Notes, english.Count(nameless,
			"row has no id and no answers, and is left out", "rows have no id and no answers, and are left out"))
	}
	q.Notes = append(q.Notes, cells.finish()...)
	if err := t.Close(); err != nil {
		return nil, err
	}
	if cells.given == 0 {
		return nil, fmt.Errorf("%s: there are no answers below the header", tabular.Place(t.Path, t.HeaderLine))
	}
	q.blanks = len(q.answers.codes) - cells.given
	err := q.settleCoding(t.o)
	if err == nil {
		err = q.checkPole(items.reading, t.o)
	}
	if err == nil && len(cells.worded) == 0 {
		err = q.checkDirection(t.o)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	q.Notes = slices.Concat(q.Notes, q.missingNotes(), q.Coding.Warnings)
	return q, nil
}

// Answers yields each row's answers in the questionnaire's own direction, in one slice that it fills anew.
func (q *Questionnaire) Answers() iter.Seq[[]float64] { return q.everyNth(1) }

func (q *Questionnaire) everyNth(step int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for row := range q.answers.rows(0, q.answers.len(), step) {
			if q.Coding.Used == aggregation.Keyed {
				q.Key.Reverse(row)
				for i, x := range row {
					if math.IsNaN(x) {
						row[i] = math.NaN() // arithmetic may change a NaN's bits, and labels are hashed
					}
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}

// Scales names the values of Scores: the traits, then the facets.
func (q *Questionnaire) Scales() []string {
	return slices.Concat(q.Key.Targets(aggregation.Trait), q.Key.Targets(aggregation.Facet))
}

// Scores yields each row's id and scores, in one slice that it fills anew.
func (q *Questionnaire) Scores() iter.Seq2[string, []float64] {
	return func(yield func(string, []float64) bool) {
		var scores []float64
		i := 0
		for row := range q.Answers() {
			scores = q.Key.AppendConverted(scores[:0], aggregation.Mean, row, aggregation.Nuance, aggregation.Trait)
			scores = q.Key.AppendConverted(scores, aggregation.Mean, row, aggregation.Nuance, aggregation.Facet)
			if !yield(q.IDs[i], scores) {
				return
			}
			i++
		}
	}
}

// missingNotes counts the missing answers, and the scores that they touch.
func (q *Questionnaire) missingNotes() []string {
	if q.blanks == 0 {
		return nil
	}
	scales := slices.Concat(q.Key.Scales(aggregation.Trait), q.Key.Scales(aggregation.Facet))
	var rows, partial, empty int
	blanks := make([]int, q.answers.width)
	for row := range slices.Chunk(q.answers.codes, q.answers.width) {
		if !slices.Contains(row, codeMissing) {
			continue
		}
		rows++
		for i, code := range row {
			if code == codeMissing {
				blanks[i]++
			}
		}
		for _, scale := range scales {
			present := 0
			for _, i := range scale.Items {
				if row[i] != codeMissing {
					present++
				}
			}
			if !aggregation.Enough(present, len(scale.Items)) {
				empty++
			} else if present < len(scale.Items) {
				partial++
			}
		}
	}
	notes := []string{fmt.Sprintf("missing: %s in %s; %s the mean of the other answers, and %s empty for having under 75%% of them",
		english.Count(q.blanks, "answer", "answers"), english.Count(rows, "row", "rows"), english.Count(partial,
			"score is", "scores are"), english.Count(empty, "is", "are"))}
	var unanswered []string
	for i, n := range blanks {
		if n == q.answers.len() && n >= 10 {
			unanswered = append(unanswered, aggregation.ItemName(i))
		}
	}
	if unanswered != nil {
		notes = append(notes, "warning: nobody answered "+tabular.List(unanswered))
	}
	return notes
}
