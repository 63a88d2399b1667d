package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// readParticipants reads the people, with their item answers or ready scores if they have either. Whatever else is
// wrong, it keeps the ids that it could read, so that the samples can be checked against them.
func (l *loader) readParticipants(path string) error {
	t, err := survey.Open(path, l.options)
	var option survey.OptionError
	if errors.As(err, &option) {
		return errors.Join(l.exp.Errorf(spec.At{"data", option.Name}, "%w", err), l.readIDsAlone(path))
	} else if err != nil {
		return err
	}
	l.textColumn(t)
	labels := t.FindLabels()
	l.labelColumns, l.unlabelled = labels.Columns, labels.None
	visit := l.personReader(t)
	switch {
	case labels.Items != nil:
		err = l.readItems(t, labels.Items, visit)
	case labels.Scores != nil:
		err = l.readScores(t, labels.Scores, visit)
	default:
		for t.Next() {
			visit()
		}
		err = t.Close()
	}
	l.dropped = t.Dropped
	for _, note := range t.Notes {
		l.notef("%s: %s", path, note)
	}
	l.settleGenders(path)
	if errors.As(err, new(*tabular.EncodingError)) {
		l.unlabelled = nil
	} else if err != nil && labels.Hint != "" {
		err = fmt.Errorf("%w\n%s: %s", err, path, labels.Hint)
	}
	return err
}

func (l *loader) readIDsAlone(path string) error {
	options := l.options
	options.Inventory = ""
	t, err := survey.Open(path, options)
	if err != nil {
		return err
	}
	if t.ID() >= 0 {
		for visit := l.personReader(t); t.Next(); {
			visit()
		}
	}
	return t.Close()
}

// personReader returns a function that adds the current row's person, or is false if the row has no new id.
func (l *loader) personReader(t *survey.Table) func() bool {
	id, age, gender := t.ID(), t.Role(survey.AgeNames...), t.Role(survey.GenderNames...)
	l.idColumns = t.IDColumns()
	l.noteChoices(t, map[string]int{spec.Participant: id, spec.Age: age, spec.Gender: gender})
	if id >= 0 {
		l.people, l.idColumn = idLines{}, t.NameOf(id)
		l.refuseRowID(t)
	} else {
		l.refuseNoID(t)
	}
	missing, readText := survey.NewMissing(l.options.Missing), l.textReader(t)
	return func() bool {
		p := Participant{ID: strconv.Itoa(len(l.Participants) + 1), Line: t.Line()}
		var ok bool
		if id >= 0 {
			if p.ID, ok = l.people.add(t.Reader, id, "participant"); !ok {
				return false
			}
		}
		p.Gender = genderOf(t.Optional(gender), missing)
		p.Age, ok = missing.Number(t.Reader, age)
		class := t.Labels(age)[p.Age] // such as 1 for "18 to 24"
		if !ok || class != "" || p.Age < 0 || p.Age > 120 {
			p.Age = math.NaN()
			l.oddAges = append(l.oddAges, fmt.Sprintf("%q on line %d", cmp.Or(class, t.Raw(age)), t.Line()))
		}
		readText(p.ID)
		l.Participants = append(l.Participants, p)
		return true
	}
}

// noteChoices keeps, for init to write down, what was chosen and does not go without saying.
func (l *loader) noteChoices(t *survey.Table, roles map[string]int) {
	for role, column := range roles {
		if column >= 0 && tabular.Fold(t.NameOf(column)) != role {
			l.chosen.Columns[role] = t.NameOf(column)
		}
	}
	for role, name := range t.Long {
		l.chosen.Columns[role] = name
	}
	if len(t.Sheets) > 1 {
		l.chosen.Sheet = t.Sheet
	}
}

// mayNameRows reports whether the column of ids was taken by a name that survey tools give to their own ids of rows.
func (l *loader) mayNameRows() bool {
	_, stated := l.exp.Data.Columns[spec.Participant]
	return !stated && tabular.Any([]string{l.idColumn}, "id", "response_id", "record_id") == 1
}

// refuseRowID stops where such an id differs on rows that another column gives to one person.
func (l *loader) refuseRowID(t *survey.Table) {
	for _, c := range l.idColumns {
		if l.mayNameRows() && c.Personal && !c.Unique() && c.Name != l.idColumn {
			delete(l.chosen.Columns, spec.Participant)
			t.ErrorAt(t.HeaderLine, "%s may tell rows apart and not people, as column %s has repeats; if that is the person, %s; "+
				"if not, {participant: %[1]s}", l.idColumn, tabular.Shorten(c.Name), l.options.Mapping("columns",
				spec.Participant, c.Name))
			return
		}
	}
}

// refuseNoID lets rows be numbered only where nothing is joined to them, and no column could be the id. Otherwise
// one person's two rows would count as two people, and could be trained on and tested.
func (l *loader) refuseNoID(t *survey.Table) {
	d := l.exp.Data
	name, stated := d.Columns[spec.Participant]
	joined := d.Samples != "" || d.Features != "" || len(d.Recordings.Columns()) > 0
	names := lists.Map(l.idColumns, func(c survey.IDColumn) string { return c.Name })
	switch {
	case name != "": // and the table has said that it lacks that
	case len(names) > 0 && (joined || !stated):
		guess := "COLUMN"
		if len(names) == 1 {
			guess = names[0]
		}
		way := l.options.Mapping("columns", spec.Participant, guess)
		if !joined {
			way += `, or to number the rows, {participant: ""}`
		}
		t.ErrorAt(t.HeaderLine, "there is no column named participant, and the ids could be in these: %s; "+
			"name the one that tells people apart: %s",
			tabular.List(names), way)
	case joined:
		t.Lacks(spec.Participant)
	}
}

func (l *loader) readItems(t *survey.Table, items *survey.Items, visit func() bool) error {
	l.setKey(items.Key, fmt.Sprintf("%v-%v", items.Key.Min, items.Key.Max))
	l.Items = items.Spelling(t.Header)
	q, err := t.ReadAnswers(items, visit)
	if err != nil {
		return err
	}
	l.Coding = q.Coding
	for _, note := range q.Notes {
		l.notef("%s: %s", t.Path, note)
	}
	if q.Coding.Used == aggregation.Keyed && q.Coding.Stated == "" {
		l.notef("%s: %s", t.Path, q.Coding)
	}
	i := 0
	for answers := range q.Answers() {
		labels := make(map[aggregation.Level][]float64, len(l.Levels))
		for _, level := range l.Levels {
			labels[level] = l.Key.Convert(answers, aggregation.Nuance, level)
		}
		l.Participants[i].Labels = survey.Usable(labels)
		i++
	}
	return nil
}

func (l *loader) readScores(t *survey.Table, scores *survey.Scores, visit func() bool) error {
	for t.Next() {
		if visit() {
			l.Participants[len(l.Participants)-1].Labels = scores.Read()
		}
	}
	if l.Participants != nil {
		l.adopt(scores)
	} else {
		t.ErrorAt(t.HeaderLine, "there are no participants below the header")
	}
	return t.Close()
}

func (l *loader) adopt(scores *survey.Scores) {
	scale := scores.Finish()
	l.setKey(scores.Key, scale)
	l.Notes = append(l.Notes, scores.Notes...)
	for scale, name := range scores.Renamed {
		l.chosen.Columns[scale] = name
	}
}

func (l *loader) setKey(key *aggregation.Key, scale string) {
	l.Key, l.Levels, l.Scale = key, key.Levels(), scale
}
