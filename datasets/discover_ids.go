package datasets

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// findIDColumn names the participants' column of ids where its name does not show it: the one column that holds the
// ids in the study's other files, or without those, the one column that could be an id at all.
func (d *discovery) findIDColumn() error {
	if _, stated := d.exp.Data.Columns[spec.Participant]; stated {
		return nil
	}
	l := loadPeople(d.exp)
	where, share := d.idsElsewhere()
	found := l.idColumns
	switch {
	case share == nil && len(d.sharedColumns(found)) == 1:
		found = d.sharedColumns(found)
		d.notef("%s is taken as the id, since the other tables have that column too", found[0].Name)
	case share == nil && (l.people != nil || len(found) != 1 || !found[0].Unique()):
		return nil
	case share == nil:
		d.notef("%s is taken as the id, since no other column of %s could be", found[0].Name, d.exp.Data.Participants)
	case l.people != nil && share(l.people) > 0:
		return d.refuseRivalOfCounter(l, where, share)
	default:
		found = slices.DeleteFunc(found, func(c survey.IDColumn) bool { return share(linesOf(c.Values)) < 0.5 })
		if len(found) == 0 {
			return nil
		}
		if len(found) > 1 {
			return fmt.Errorf("%s: the columns %s could each hold the ids of %s; pass --id with one of them",
				d.exp.Resolve(d.exp.Data.Participants),
				tabular.List(lists.Map(found, func(c survey.IDColumn) string { return c.Name })), where)
		}
		d.notef("%s is taken as the id, since it alone in %s holds the ids of %s", found[0].Name,
			d.exp.Data.Participants, where)
	}
	d.exp.Data.Columns = withEntries(d.exp.Data.Columns, map[string]string{spec.Participant: found[0].Name})
	return nil
}

// refuseRivalOfCounter stops where the id merely counts the rows, and another column fits the other files as well.
func (d *discovery) refuseRivalOfCounter(l *loader, where string, share func(idLines) float64) error {
	own := slices.IndexFunc(l.idColumns, func(c survey.IDColumn) bool { return c.Name == l.idColumn })
	if own < 0 || !l.mayNameRows() || !l.idColumns[own].Counts() {
		return nil
	}
	for _, c := range l.idColumns {
		if !slices.Equal(c.Values, l.idColumns[own].Values) && c.Unique() &&
			share(linesOf(c.Values)) >= share(l.people) {
			return fmt.Errorf("%s: the columns %s and %s could each hold the ids of %s; pass --id with one of them",
				d.exp.Resolve(d.exp.Data.Participants), l.idColumn, tabular.Shorten(c.Name), where)
		}
	}
	return nil
}

// sharedColumns keeps the columns whose names the samples, or else the features, have too.
func (d *discovery) sharedColumns(columns []survey.IDColumn) []survey.IDColumn {
	table := cmp.Or(d.exp.Data.Samples, d.exp.Data.Features)
	return slices.DeleteFunc(slices.Clone(columns), func(c survey.IDColumn) bool {
		return table == d.exp.Data.Participants || d.readColumn(table, []string{c.Name}) == nil
	})
}

func linesOf(ids []string) idLines {
	lines := idLines{}
	for i, id := range ids {
		lines[id] = i + 1
	}
	return lines
}

// idsElsewhere says which of the study's other files name people, and what share of those names some ids account
// for. The function is nil where no such file can be read.
func (d *discovery) idsElsewhere() (string, func(idLines) float64) {
	data := d.exp.Data
	table, names := data.Samples, survey.ParticipantNames
	if table == "" && len(data.Recordings.Columns()) == 0 && len(d.media()) == 0 {
		table, names = data.Features, append(slices.Clip(featureIDNames), smileID)
	}
	if ids := d.readColumn(table, names); ids != nil && table != data.Participants {
		return table, func(people idLines) float64 {
			unknown := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return people[id] > 0 })
			return 1 - float64(len(unknown))/float64(len(ids))
		}
	}
	files := d.media()
	if files == nil {
		files = d.recordings[spec.Transcript]
	}
	if table != "" || len(d.media()) == 0 && len(files) < 3 { // a text or two may be notes
		return "", nil
	}
	return "the recordings", func(people idLines) float64 {
		owned, err := findOwners(files, newRoster(people))
		if err != nil {
			return 1 // matching them will say what is in doubt
		}
		return float64(len(owned)) / float64(len(files))
	}
}

func (d *discovery) readColumn(table string, names []string) (values []string) {
	if table == "" {
		return nil
	}
	r, err := tablesOf(d.exp).OpenFunc(d.exp.Resolve(table), func(header []string) float64 { return tabular.Any(header, names...) })
	if err != nil {
		return nil // loading the study reports it
	}
	defer r.Close()
	for column := r.Column(names...); column >= 0 && r.Next(); {
		values = append(values, r.ID(column))
	}
	return values
}
