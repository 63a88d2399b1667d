package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// AllTasks is the one task of a study without a task column.
const AllTasks = "all"

var splitWords = map[string]string{
	"": "", "train": "train", "training": "train", "test": "test", "testing": "test",
	"validation": "validation", "val": "validation", "valid": "validation", "validate": "validation", "dev": "validation",
}

// PartName returns train, validation or test for any usual spelling of one of them.
func PartName(word string) (string, bool) {
	name := splitWords[strings.ToLower(word)]
	return name, name != ""
}

var sampleColumns = [][]string{
	sampleNames, survey.ParticipantNames, partnerNames, sessionNames,
	{"task"}, {"split"}, {"openface"}, {"audio"}, {"video"}, {"transcript"}, {"start"}, {"end"}, {"pauses"},
	SoundColumns[:1], SoundColumns[1:],
}

func rateSamples(names []string) float64 {
	return (tabular.Any(names, sampleNames...) + tabular.Any(names, survey.ParticipantNames...)) / 2
}

func (l *loader) readSamples(path string) error {
	people := slices.Concat(survey.ParticipantNames, l.ownID())
	r, err := l.optionsFor(path).OpenFunc(path, func(names []string) float64 {
		return (tabular.Any(names, sampleNames...) + tabular.Any(names, people...)) / 2
	})
	if err != nil {
		return err
	}
	at := map[string]int{}
	for _, names := range sampleColumns {
		at[names[0]] = r.Column(names...)
	}
	at[spec.Participant] = r.Require(people...)
	if min(r.Require(sampleNames...), at[spec.Participant]) < 0 {
		return r.Close()
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return errors.Join(err, r.Close())
	}
	t := survey.Over(r, l.options, at)
	scores := l.clipScores(t)
	l.noteUnread(r, at)
	var unkept []string
	l.samples = idLines{}
	hint := l.people.hints()
	person := func(column int, id string) string {
		if _, known := l.people[id]; !known && id != "" && l.people != nil {
			r.CellErrorf(column, "%s is not in %s%s; correct the id, or add a row for them there, with no answers if they gave none",
				tabular.Shorten(id), l.exp.Data.Participants, hint(id))
		}
		return id
	}
	for t.Next() {
		if l.wasDropped(r.Text(at[spec.Participant])) {
			unkept = append(unkept, r.Text(at["sample"]))
			continue
		}
		id, ok := l.samples.add(r, at["sample"], "sample")
		if !ok {
			continue
		}
		s := Sample{
			ID: id, Line: r.Line(), Task: AllTasks,
			Participant: person(at["participant"], r.ID(at["participant"])),
			Partner:     person(at["partner"], l.optionalID(r, at["partner"])),
			Session:     r.Optional(at["session"]),
		}
		s.OpenFace, _ = l.find(r, at["openface"], id, dir)
		s.Audio, _ = l.find(r, at["audio"], id, dir)
		s.Video, _ = l.find(r, at["video"], id, dir)
		s.Transcript, s.TranscriptFile = l.transcript(r, at["transcript"], id, dir)
		if at["task"] >= 0 {
			s.Task = r.ID(at["task"])
		}
		if s.Partner != "" && s.Partner == s.Participant {
			r.Errorf("%s is their own partner; name the other person, or leave partner empty",
				tabular.Shorten(s.Partner))
		}
		if s.Split, ok = splitWords[strings.ToLower(r.Optional(at["split"]))]; !ok && l.exp.Split.Given {
			r.CellErrorf(at["split"], "%q is not a part; write train, validation or test",
				tabular.Shorten(r.Raw(at["split"])))
		}
		s.Span = readSpan(r, at["start"], at["end"], at["pauses"])
		s.Sound = readSound(r, at["audio_track"], at["audio_channel"])
		if scores != nil {
			s.Labels = scores.Read()
		}
		l.Samples = append(l.Samples, s)
	}
	if scores != nil {
		l.adopt(scores)
	}
	if unkept != nil {
		l.notef("%s: left out, as data.keep leaves out their participants: %s", path, tabular.List(unkept))
	}
	if l.people != nil && l.Samples != nil && !slices.ContainsFunc(l.Samples, l.hasKnownPerson) {
		_ = r.Close() // a problem for each row would hide the cause
		return l.refuseStrangers(path, hint)
	}
	if l.exp.Split.Given && at["split"] < 0 {
		r.ErrorAt(r.HeaderLine, "split.given is set, and there is no column named split; add one that holds train, validation or test")
	}
	l.unifySpellings()
	if at["partner"] < 0 {
		l.inferPartners(path, "an empty partner column says that they are not")
	}
	l.pair(path, r)
	if err := r.Close(); err != nil || l.Samples != nil {
		return err
	}
	return fmt.Errorf("%s: there are no samples below the header", tabular.Place(path, r.HeaderLine))
}

func (l *loader) wasDropped(id string) bool { return l.dropped[id] && l.people[id] == 0 }

func (l *loader) hasKnownPerson(s Sample) bool { return l.people[s.Participant] > 0 }

func (l *loader) refuseStrangers(path string, hint func(string) string) error {
	first := l.Samples[0]
	way := "give both files the same ids, or name the column that holds these under data.columns"
	for _, c := range l.idColumns {
		if slices.Contains(c.Values, first.Participant) {
			way = fmt.Sprintf("it is in column %s, so %s", tabular.Shorten(c.Name),
				l.options.Mapping("columns", spec.Participant, c.Name))
		}
	}
	return fmt.Errorf("%s: none of the participants, such as %s, is in column %s of %s%s; %s",
		tabular.Place(path, first.Line),
		tabular.Shorten(first.Participant), tabular.Shorten(l.idColumn), l.exp.Data.Participants, hint(first.Participant), way)
}

// optionalID keeps an id that looks like a missing value, such as the initials NA, if someone has it. Someone whom
// data.keep leaves out is no partner.
func (l *loader) optionalID(r *tabular.Reader, column int) string {
	id := r.Text(column)
	if _, known := l.people[id]; !known && (tabular.IsMissing(id) || l.dropped[id]) {
		return ""
	}
	return id
}

// clipScores returns a reader of the samples' own labels, if they have any.
func (l *loader) clipScores(t *survey.Table) *survey.Scores {
	if t.Path == l.exp.Resolve(l.exp.Data.Participants) {
		return nil
	}
	if l.Key == nil {
		scores, columns := t.FindScores()
		if scores != nil {
			l.Unit, l.unlabelled, l.labelColumns = job.PerSample, nil, append(l.labelColumns, columns...)
		}
		return scores
	}
	isTrait := func(column string) bool {
		name, _ := survey.ScoreName(column)
		return slices.Contains(aggregation.Traits, name)
	}
	if slices.ContainsFunc(t.Header, isTrait) {
		t.ErrorAt(t.HeaderLine, "there are trait columns here, and labels in %s too; keep them here if they belong to each clip, "+
			"or there if they belong to the person", l.exp.Data.Participants)
	}
	return nil
}

// noteUnread names the columns that mean nothing here, since one may be a misspelt partner or task.
func (l *loader) noteUnread(r *tabular.Reader, at map[string]int) {
	if r.Path == l.exp.Resolve(l.exp.Data.Features) || r.Path == l.exp.Resolve(l.exp.Data.Participants) {
		return
	}
	read := map[int]bool{}
	for _, column := range at {
		read[column] = true
	}
	var unread []string
	for i, name := range r.Header {
		if _, isScore := survey.ScoreName(name); !read[i] && !isScore && name != "" &&
			!slices.Contains(l.labelColumns, name) {
			unread = append(unread, name)
		}
	}
	if unread != nil {
		l.notef("%s: columns that are not read: %s", r.Path, tabular.List(unread))
	}
}

// find returns the absolute path that a cell names, and whether the file is there.
func (l *loader) find(r *tabular.Reader, column int, sample, dir string) (path string, found bool) {
	if r.Optional(column) == "" {
		return "", false
	}
	// Text composes accents, and a file's name may have them either way. Windows writes \ between folders.
	var err error
	for _, name := range []string{strings.TrimSpace(r.Raw(column)), r.Text(column), strings.ReplaceAll(r.Text(column), `\`, "/")} {
		if path = filepath.Clean(name); !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		var info fs.FileInfo
		if info, err = os.Stat(path); err == nil && !info.IsDir() {
			return strings.Clone(path), true
		}
	}
	switch {
	case l.NoRecordings || l.Gone != nil && l.Gone(sample, path):
	case err == nil:
		r.CellErrorf(column, "%s is a folder; name the file in it", r.Text(column))
	case errors.Is(err, fs.ErrNotExist):
		r.CellErrorf(column, "%s does not exist; correct the path, which starts from this file's folder, or leave the cell empty", r.Text(column))
	default:
		r.CellErrorf(column, "%v", err)
	}
	return path, false
}

func (l *loader) unifySpellings() {
	tasks, sessions := make([]*string, len(l.Samples)), make([]*string, len(l.Samples))
	for i := range l.Samples {
		tasks[i], sessions[i] = &l.Samples[i].Task, &l.Samples[i].Session
	}
	unify(tasks, tabular.Plain)
	unify(sessions, tabular.Plain)
}

// pair finds each partner's recording: the partner's sample in the same session and task. Without a session, it
// is the one that names this participant back. Only a table, r, can have two that fit.
func (l *loader) pair(path string, r *tabular.Reader) {
	type seat struct{ session, task, participant, partner string }
	seatOf := func(s *Sample, participant, partner string) seat {
		if s.Session != "" {
			partner = ""
		}
		return seat{s.Session, s.Task, participant, partner}
	}
	seats := map[seat][]*Sample{}
	for i := range l.Samples {
		s := &l.Samples[i]
		at := seatOf(s, s.Participant, s.Partner)
		seats[at] = append(seats[at], s)
	}
	var alone []string
	for i := range l.Samples {
		s := &l.Samples[i]
		switch found := seats[seatOf(s, s.Partner, s.Participant)]; {
		case s.Partner == "":
		case len(found) == 1:
			s.PartnerSample = found[0].ID
		case !s.Recorded():
		case len(found) == 0:
			alone = append(alone, s.ID)
		default:
			r.ErrorAt(s.Line, "the partner's recording could be on line %d or line %d; give each pair of recordings a session or task of its own", found[0].Line, found[1].Line)
		}
	}
	if alone != nil {
		slices.Sort(alone)
		l.notef("%s: the partner has no sample in the same session and task for %s", path, tabular.List(alone))
	}
}

// inferPartners pairs the two people of each session, where most sessions have two and no column says so. Left
// unpaired, one could be trained on and the other tested.
func (l *loader) inferPartners(path, wayOut string) {
	people := map[string][]string{}
	for _, s := range l.Samples {
		if in := people[s.Session]; s.Session != "" && len(in) < 3 && !slices.Contains(in, s.Participant) {
			people[s.Session] = append(in, s.Participant)
		}
	}
	pairs := 0
	for _, in := range people {
		if len(in) == 2 {
			pairs++
		}
	}
	if 2*pairs <= len(people) {
		return
	}
	for i := range l.Samples {
		s := &l.Samples[i]
		if in := people[s.Session]; len(in) == 2 {
			s.Partner = in[1-slices.Index(in, s.Participant)]
		}
	}
	l.notef("%s: there is no partner column, so the two people of each of %s are taken as partners; %s",
		path, english.Count(pairs, "session", "sessions"), wayOut)
}

// Recorded reports whether the sample names an OpenFace, audio or video file.
func (s Sample) Recorded() bool { return cmp.Or(s.OpenFace, s.Audio, s.Video) != "" }
