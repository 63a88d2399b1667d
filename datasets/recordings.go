package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// ErrNoFile says that a pattern of data.recordings gives no sample.
var ErrNoFile = errors.New("no participant's file fits")

// Remembered is the files that data.recordings matched in earlier runs. Their samples stay when they are gone.
type Remembered struct {
	Path  string   // of the list, for messages
	Names []string // from the experiment file's folder
}

// cell returns the field that holds a sample's file in one of spec.PatternColumns.
func (s *Sample) cell(column string) *string {
	cells := map[string]*string{
		spec.Video: &s.Video, spec.Audio: &s.Audio, spec.OpenFace: &s.OpenFace, spec.Transcript: &s.TranscriptFile,
	}
	return cells[column]
}

// readRecordings makes the samples from the names of the files that data.recordings describes.
func (l *loader) readRecordings() error {
	if l.people == nil {
		return nil // the participants' own problem says it all
	}
	patterns := l.exp.Data.Recordings
	matches, err := l.matchPatterns()
	if err != nil {
		return err
	}
	var problems tabular.Problems
	var empty []error
	samples := map[seat]*Sample{}
	spellings := map[string]string{}
	for _, column := range patterns.Columns() {
		m := matches[column]
		for _, cause := range m.ambiguous {
			problems.Add(l.exp.Path, 0, "data.recordings.%s: %s", column, cause)
		}
		if m.clips == nil && m.ambiguous == nil {
			empty = append(empty, l.refuseEmpty(column, m))
		}
		for _, c := range m.clips {
			if samples[c.key()] == nil {
				samples[c.key()] = newSample(c.seat, spellings)
			}
			if err := l.attach(samples[c.key()], column, c); err != nil {
				problems.Add(l.exp.Path, 0, "data.recordings.%s: %v", column, err)
			}
		}
	}
	if l.NoRecordings && len(samples) > 0 {
		empty = nil // one kind of file is enough to tell the samples
	}
	if err := errors.Join(append(empty, problems.Err())...); err != nil {
		return err
	}
	if err := l.adoptSamples(samples); err != nil {
		return err
	}
	l.noteUnmatched(matches)
	l.inferPartners(l.exp.Path, "where they are not, put * in place of {session}, or list the files under data.samples")
	l.pair(l.exp.Path, nil)
	return l.refuseGivenSplit()
}

// matchPatterns matches each pattern to the files that are there, and those that were. It sets the study's Listed.
func (l *loader) matchPatterns() (map[string]*matching, error) {
	people := newRoster(l.people)
	matches := map[string]*matching{}
	listed := setOf(l.Remembered.Names)
	taken := map[string]bool{}
	for _, column := range l.exp.Data.Recordings.Columns() {
		p := newPattern(column, *l.exp.Data.Recordings.Of(column))
		found, err := listFiles(l.exp, p.folder, p.levels())
		if err != nil {
			return nil, err
		}
		present := slices.DeleteFunc(found.names, l.isTable)
		isPresent := setOf(present)
		gone := slices.DeleteFunc(slices.Clone(l.Remembered.Names), func(name string) bool { return isPresent[name] })
		m := p.match(present, gone, people)
		for _, c := range m.clips {
			listed[c.name], taken[c.name] = true, true
		}
		for _, name := range m.replaced {
			delete(listed, name)
		}
		matches[column] = &m
	}
	for _, m := range matches {
		m.unfit = slices.DeleteFunc(m.unfit, func(name string) bool { return taken[name] })
		m.strangers = slices.DeleteFunc(m.strangers, func(name string) bool { return taken[name] })
	}
	l.Listed = slices.Sorted(maps.Keys(listed))
	return matches, nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// isTable reports whether a file is one of the study's tables. No pattern takes one, as a model could then read it.
func (l *loader) isTable(name string) bool {
	data := l.exp.Data
	return slices.ContainsFunc([]string{data.Participants, data.Features, data.Inventory, l.exp.Split.File},
		func(table string) bool {
			return filepath.Base(table) == filepath.Base(name) && l.absolute(table) == l.absolute(name)
		})
}

func (l *loader) absolute(name string) string {
	path, _ := filepath.Abs(l.exp.Resolve(name)) // the working folder exists, as the participants were read from it
	return path
}

// newSample spells each session and task as the first file that had it did.
func newSample(at seat, spellings map[string]string) *Sample {
	for kind, part := range map[string]*string{spec.AnySession: &at.session, spec.AnyTask: &at.task} {
		key := kind + asTyped(*part)
		spellings[key] = cmp.Or(spellings[key], *part)
		*part = spellings[key]
	}
	return &Sample{ID: at.id(), Participant: at.participant, Session: at.session, Task: cmp.Or(at.task, AllTasks)}
}

// attach gives a sample one of its files.
func (l *loader) attach(s *Sample, column string, c clip) error {
	path := l.absolute(c.name)
	*s.cell(column) = path
	_, err := os.Stat(path)
	switch {
	case err == nil && column == spec.Transcript:
		s.Transcript, err = readTranscript(path, tablesOf(l.exp))
	case err == nil || l.NoRecordings || l.Gone != nil && l.Gone(s.ID, path):
		return nil
	case c.gone:
		return fmt.Errorf("%s is gone, and no run has read it; put it back, or take its line out of %s",
			c.name, l.Remembered.Path)
	}
	return err
}

func (l *loader) refuseEmpty(column string, m *matching) error {
	way := "correct the pattern, which starts from this file's folder"
	switch {
	case m.strangers != nil:
		way = fmt.Sprintf("the files, such as %s, must be named after the ids in %s, such as %s",
			m.strangers[0], l.exp.Data.Participants, tabular.Shorten(l.Participants[0].ID))
	case m.unfit != nil:
		way = "correct the pattern to fit names such as " + m.unfit[0]
	}
	return l.exp.Errorf(spec.At{"data", "recordings", column}, "data.recordings.%s: %w %s; %s",
		column, ErrNoFile, *l.exp.Data.Recordings.Of(column), way)
}

// adoptSamples makes the samples the study's. Where each person has one, a row of features is enough to be a sample.
func (l *loader) adoptSamples(samples map[seat]*Sample) error {
	onlyOneEach := true
	for at := range samples {
		onlyOneEach = onlyOneEach && at == seat{participant: at.participant}
	}
	for _, p := range l.Participants {
		at := seat{participant: p.ID}
		if onlyOneEach && l.exp.Data.Features != "" && samples[at] == nil {
			samples[at] = &Sample{ID: p.ID, Participant: p.ID, Task: AllTasks}
		}
	}
	byID := func(a, b *Sample) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Participant, b.Participant))
	}
	l.samples = idLines{}
	for _, s := range slices.SortedFunc(maps.Values(samples), byID) {
		if _, taken := l.samples[s.ID]; taken {
			return l.exp.Errorf(spec.At{"data", "recordings"}, "data.recordings: two samples would be named %s, from "+
				"their participant, session and task; list the files in a table under data.samples",
				tabular.Shorten(s.ID))
		}
		s.Line = l.people[s.Participant]
		l.samples[s.ID] = s.Line
		l.Samples = append(l.Samples, *s)
	}
	return nil
}

// noteUnmatched tells of each file without a sample, each sample without a file, and each match that is not exact.
func (l *loader) noteUnmatched(matches map[string]*matching) {
	survey := l.exp.Data.Participants
	l.toldOf = map[string]bool{}
	for _, column := range l.exp.Data.Recordings.Columns() {
		m := matches[column]
		tell := func(what string, names []string) {
			l.noteList(l.exp.Resolve(*l.exp.Data.Recordings.Of(column)), what, names)
		}
		var loose, gone, lacking []string
		for _, c := range m.clips {
			if c.spelt != c.participant {
				loose = append(loose, c.spelt+" as "+c.participant)
			}
			if c.gone {
				gone = append(gone, c.name)
			}
		}
		for i := range l.Samples {
			if *l.Samples[i].cell(column) == "" {
				lacking = append(lacking, l.Samples[i].ID)
			}
		}
		tell("files that are left out, being of no participant in "+survey, m.strangers)
		tell("files that are left out, as they do not fit", m.unfit)
		tell("files that are left out for a namesake with this extension", m.spare)
		tell("ids that are read as "+survey+" spells them", loose)
		tell("samples without such a file", lacking)
		if len(gone) < len(m.clips) {
			tell("files that are gone, and stay in the study while "+l.Remembered.Path+" lists them", gone)
		}
		maps.Copy(l.toldOf, setOf(slices.Concat(m.strangers, m.unfit, m.spare)))
	}
	recorded := setOf(lists.Map(l.Samples, func(s Sample) string { return s.Participant }))
	var unrecorded []string
	for _, p := range l.Participants {
		if !recorded[p.ID] {
			unrecorded = append(unrecorded, p.ID)
		}
	}
	slices.Sort(unrecorded)
	l.noteList(l.exp.Resolve(survey), "participants who are left out, having no recording", unrecorded)
}

func (l *loader) noteList(place, what string, names []string) {
	if len(names) > 0 {
		l.notef("%s: %s (%d): %s", place, what, len(names), tabular.List(names))
	}
}

// recordingCounts says how many files of each kind the samples have.
func (s *Study) recordingCounts() []string {
	nouns := map[string]string{
		spec.Video: "video", spec.Audio: "sound file", spec.OpenFace: "per-frame table", spec.Transcript: "transcript",
	}
	var counts []string
	for _, column := range spec.PatternColumns {
		n := 0
		for i := range s.Samples {
			if *s.Samples[i].cell(column) != "" || column == spec.Transcript && s.Samples[i].Transcript != "" {
				n++
			}
		}
		if n > 0 {
			counts = append(counts, english.Count(n, nouns[column], nouns[column]+"s"))
		}
	}
	return counts
}
