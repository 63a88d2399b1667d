package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

const experimentFile = "experiment.yaml"

// Draft is an experiment file written for a study.
type Draft struct {
	Path  string
	Study *Study // nil where the study has problems
	Notes []string
}

// Offer is what the packages above this one have for a draft.
type Offer struct {
	Models   []string              // the kinds
	Defaults func(*Study) []string // the default inputs that a study can feed
}

// Init writes experiment.yaml for the study in a folder, and never replaces one. Paths in known are relative to the
// folder. Where the study has problems, it writes the file all the same, since the way out is often a line in it,
// and returns the problems with the draft.
func Init(dir string, known spec.Data, offer Offer) (*Draft, error) {
	exp := &spec.Experiment{Path: filepath.Join(dir, experimentFile), Data: known}
	if _, err := os.Lstat(exp.Path); err == nil {
		return nil, existsError(exp.Path)
	}
	absolute, err := filepath.Abs(dir)
	if err := errors.Join(err, exp.CheckPatterns()); err != nil {
		return nil, err
	}
	d := &discovery{exp: exp}
	if err := d.search(); err != nil {
		return nil, err
	}
	l, problems := load(exp, Allow{})
	name := strings.TrimLeft(strings.Join(punctuation.Split(filepath.Base(absolute), -1), "-"), "-")
	text, err := l.draft(cmp.Or(name, "study"), exp.Data, offer)
	if err == nil {
		err = writeNew(exp.Path, text)
	}
	if err != nil {
		return nil, err
	}
	if problems != nil {
		d.noteUnusedTables()
		return &Draft{Path: exp.Path, Notes: d.notes}, problems
	}
	d.noteUnusedRecordings(l)
	d.noteUnusedTables()
	if offer.Defaults(l.Study) == nil && !slices.ContainsFunc(l.Samples, Sample.Recorded) {
		d.notef("no recordings, texts or features were found, so only the baseline can run")
	}
	return &Draft{Path: exp.Path, Study: l.Study, Notes: append(d.notes, l.Notes...)}, nil
}

func existsError(path string) error {
	return fmt.Errorf("%s: the file exists; edit it, or move it away to start again", path)
}

func writeNew(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return existsError(path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// discovery fills in an experiment's data from what its folder holds.
type discovery struct {
	exp        *spec.Experiment
	tables     []string            // .txt files too, which may be transcripts
	recordings map[string][]string // by column
	told       map[string]bool     // the files that a note accounts for
	notes      []string
}

func (d *discovery) notef(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// tell notes some files, if there are any.
func (d *discovery) tell(what string, names []string) {
	for _, name := range names {
		d.told[name] = true
	}
	if len(names) > 0 {
		d.notef("%s (%d): %s", what, len(names), tabular.List(names))
	}
}

func (d *discovery) search() error {
	if _, err := os.Stat(d.exp.Dir()); err != nil {
		return err
	}
	found, err := listFiles(d.exp, "", maxFolderDepth)
	if err != nil {
		return err
	}
	d.told = map[string]bool{}
	d.tell("folders that were not searched", found.passed)
	d.sortFiles(found.names)
	atTop := slices.DeleteFunc(slices.Clone(d.tables), func(name string) bool { return strings.Contains(name, "/") })
	data, notes, err := d.discoverTables(atTop, false)
	if errors.Is(err, errNoPeople) {
		data, notes, err = d.discoverTables(d.tables, true)
	}
	if err != nil {
		return err
	}
	d.exp.Data, d.notes = data, append(d.notes, notes...)
	d.tables = slices.DeleteFunc(d.tables, d.isUsedTable)
	for column, names := range d.recordings {
		d.recordings[column] = slices.DeleteFunc(names, d.isUsedTable)
	}
	if err := d.findIDColumn(); err != nil {
		return err
	}
	if data.Samples != "" || len(data.Recordings.Columns()) > 0 {
		return nil
	}
	return d.matchRecordings()
}

func (d *discovery) isUsedTable(name string) bool {
	data := d.exp.Data
	tables := []string{data.Participants, data.Samples, data.Features, data.Inventory}
	return slices.ContainsFunc(tables, func(table string) bool { return filepath.Clean(table) == name })
}

// noteUnusedRecordings names each recording that the study does not read, and that no other note names.
func (d *discovery) noteUnusedRecordings(l *loader) {
	read := map[string]bool{}
	for i := range l.Samples {
		for _, column := range spec.PatternColumns {
			read[*l.Samples[i].cell(column)] = true
		}
	}
	var unused []string
	for _, column := range spec.PatternColumns {
		for _, name := range d.recordings[column] {
			if read[l.absolute(name)] || l.toldOf[name] {
				d.told[name] = true
			} else if !d.told[name] && column != spec.Transcript { // which are among the tables
				unused = append(unused, name)
			}
		}
	}
	d.tell("recordings that are in no sample", unused)
}

func (d *discovery) noteUnusedTables() {
	unused := slices.DeleteFunc(d.tables, func(name string) bool { return d.told[name] })
	switch {
	case len(unused) == 0:
	case d.exp.Data.Features == "":
		d.notef("tables that are not used: %s; if one holds features, name it under data.features",
			tabular.List(unused))
	default:
		d.notef("tables that are not used: %s", tabular.List(unused))
	}
}

// String sums up the study in a line.
func (s *Study) String() string {
	parts := []string{
		english.Count(len(s.Participants), "participant", "participants"),
		english.Count(len(s.Samples), "sample", "samples"),
	}
	if len(s.Tasks) > 1 {
		parts = append(parts, english.Count(len(s.Tasks), "task", "tasks"))
	}
	parts = append(parts, s.recordingCounts()...)
	if s.Features != nil {
		parts = append(parts, english.Count(len(s.Features.Columns), "feature", "features"))
	}
	labels := s.Key.Title
	if len(s.Items) > 0 {
		labels = fmt.Sprintf("%s answers in %s, %s", labels, tabular.List(s.Items), survey.Describe(s.Coding.Used))
	}
	return strings.Join(parts, ", ") + "; " + labels
}
