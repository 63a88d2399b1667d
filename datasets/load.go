package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// Allow lists the faults that LoadWith lets pass.
type Allow struct {
	NoRecordings bool // the files that samples name need not exist: labels alone are wanted
	AnyCoding    bool // the coding may be contradicted or unclear, for an audit to report from Study.Coding

	// Gone, unless it is nil, says which of the files that samples name need not exist.
	Gone func(sample, path string) bool
	// Remembered adds samples to those that data.recordings finds.
	Remembered Remembered
}

// Load reads an experiment's study, and checks it against the levels and tasks that the experiment asks for. The
// error holds every problem found, a line each.
func Load(exp *spec.Experiment) (*Study, error) { return LoadWith(exp, Allow{}) }

// LoadWith is Load with some checks off.
func LoadWith(exp *spec.Experiment, allow Allow) (*Study, error) {
	if exp.Data.Participants == "" {
		return nil, exp.Errorf(spec.At{"data"},
			"data.participants is missing; name the file with a row for each person")
	}
	l, err := load(exp, allow)
	if err != nil {
		return nil, err
	}
	return l.Study, nil
}

// load returns what it could read even where there are problems.
func load(exp *spec.Experiment, allow Allow) (*loader, error) {
	data := exp.Data
	l := &loader{
		Study: &Study{Unit: job.PerParticipant, Synthetic: data.Synthetic}, Allow: allow, exp: exp,
		options: surveyOptions(exp), chosen: spec.Data{Columns: map[string]string{}},
	}
	l.options.Lenient = allow.AnyCoding
	if NamesKeyFile(data) {
		l.file("key", data.Inventory)
	}
	problems := []error{l.readParticipants(l.file(roleParticipants, data.Participants))}
	if len(l.people) == 0 {
		l.people = nil // the file's own problem says it all
	}
	if data.Samples != "" {
		problems = append(problems, l.readSamples(l.file(roleSamples, data.Samples)))
	} else if len(data.Recordings.Columns()) > 0 {
		problems = append(problems, l.readRecordings())
	} else {
		problems = append(problems, l.sampleEachPerson())
	}
	if data.Columns[spec.Transcript] != "" && (data.Samples != "" || len(data.Recordings.Columns()) > 0) {
		problems = append(problems, exp.Errorf(spec.At{"data", "columns", spec.Transcript},
			"data.columns.transcript is for a study whose participants are its samples; give the texts with the samples"))
	}
	if len(l.samples) == 0 {
		l.samples = nil
	}
	problems = append(problems, l.unlabelled)
	labelled := errors.Join(problems...) == nil
	l.joinLabels()
	if data.Features != "" {
		problems = append(problems, l.readFeatures(l.file(roleFeatures, data.Features)))
	}
	l.listTasks(labelled)
	if labelled {
		problems = append(problems, l.checkLabels())
	}
	if err := errors.Join(append(problems, l.checkRequests()...)...); err != nil {
		return l, errors.Join(err, l.checkFolds())
	}
	return l, nil
}

// NamesKeyFile reports whether the inventory is the path of a file.
func NamesKeyFile(d spec.Data) bool {
	return d.Inventory != "" && !strings.EqualFold(d.Inventory, aggregation.Scores) && !survey.IsBuiltin(d.Inventory)
}

func surveyOptions(exp *spec.Experiment) survey.Options {
	o := survey.Options{Data: exp.Data, InExperiment: true}
	if NamesKeyFile(o.Data) {
		o.Inventory = exp.Resolve(o.Inventory)
	}
	if o.Coding != string(aggregation.Raw) && o.Coding != string(aggregation.Keyed) {
		o.Coding = "" // the experiment file's own check reports it
	}
	return o
}

// tablesOf says how to read a study's tables, but for the participants.
func tablesOf(exp *spec.Experiment) tabular.Options {
	return tabular.Options{Encoding: exp.Data.Encoding, EncodingSetting: "data.encoding"}
}

type loader struct {
	*Study
	Allow
	exp             *spec.Experiment
	options         survey.Options
	chosen          spec.Data         // the sheet and columns that were not stated
	people, samples idLines           // nil if the file could not be read
	dropped         map[string]bool   // the ids on rows that data.keep leaves out
	idColumn        string            // of the participants
	idColumns       []survey.IDColumn // all that could be
	labelColumns    []string          // those that come from the questionnaire, read or not
	oddAges         []string
	unlabelled      error // the participants have no labels: a problem unless the samples do

	texts  map[string]Sample // the transcripts in the participants' own table, by participant
	toldOf map[string]bool   // the files that data.recordings leaves out, and that the notes name
}

// optionsFor is tablesOf, with the participants' sheet where their workbook serves as another table too.
func (l *loader) optionsFor(path string) tabular.Options {
	if path == l.exp.Resolve(l.exp.Data.Participants) {
		return l.options.Tables()
	}
	return tablesOf(l.exp)
}

// ownID is the stated name of the participants' ids, which the other tables may use too.
func (l *loader) ownID() []string {
	if name := l.exp.Data.Columns[spec.Participant]; tabular.Fold(name) != "" {
		return []string{name}
	}
	return nil
}

func (l *loader) file(role, path string) string {
	path = l.exp.Resolve(path)
	l.Files = append(l.Files, File{role, path})
	return path
}

func (l *loader) notef(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

func (l *loader) sampleEachPerson() error {
	for _, p := range l.Participants {
		s := l.texts[p.ID]
		s.ID, s.Participant, s.Task, s.Line = p.ID, p.ID, AllTasks, p.Line
		l.Samples = append(l.Samples, s)
	}
	l.samples = l.people
	return l.refuseGivenSplit()
}

func (l *loader) refuseGivenSplit() error {
	if l.exp.Split.Given {
		return l.exp.Errorf(spec.At{"split", "given"},
			"split.given needs a split column in a samples file; name one under data.samples")
	}
	return nil
}

// joinLabels sorts people and samples, and hands the labels of the one to the other.
func (l *loader) joinLabels() {
	slices.SortFunc(l.Participants, func(a, b Participant) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(l.Samples, func(a, b Sample) int { return cmp.Compare(a.ID, b.ID) })
	clips := map[*Participant][]*Sample{}
	for i := range l.Samples {
		s := &l.Samples[i]
		s.Recoded = s.TranscriptFile != "" && l.exp.Data.Encoding != ""
		switch p := l.Participant(s.Participant); {
		case p == nil:
		case l.Unit == job.PerParticipant:
			s.Labels = p.Labels
		case s.Labels != nil:
			clips[p] = append(clips[p], s)
		}
	}
	for p, samples := range clips {
		p.Labels = map[aggregation.Level][]float64{}
		for _, level := range l.Levels {
			rows := make([][]float64, len(samples))
			for i, s := range samples {
				rows[i] = s.Labels[level]
			}
			p.Labels[level] = aggregation.Collapse(aggregation.Mean, rows)
		}
	}
}

func (l *loader) listTasks(labelled bool) {
	tasks := map[string]bool{}
	for _, s := range l.Samples {
		if s.Labels != nil || !labelled {
			tasks[s.Task] = true
		}
	}
	l.Tasks = slices.Sorted(maps.Keys(tasks))
}

// checkLabels notes who is left out, and sees that something is left.
func (l *loader) checkLabels() error {
	path := l.exp.Resolve(l.exp.Data.Participants)
	if l.oddAges != nil {
		l.notef("%s: ages that are not a number from 0 to 120 count as unknown: %s", path, tabular.List(l.oddAges))
	}
	var unlabelled []string
	for _, s := range l.Samples {
		if s.Labels == nil && l.Unit == job.PerSample {
			unlabelled = append(unlabelled, s.ID)
		} else if s.Labels == nil {
			unlabelled = append(unlabelled, s.Participant)
		}
	}
	if l.Unit == job.PerSample {
		path = l.exp.Resolve(l.exp.Data.Samples)
	}
	if len(unlabelled) == len(l.Samples) {
		return fmt.Errorf("%s: no sample has a label; a trait needs a score, or answers to 75%% of its items", path)
	}
	if slices.Sort(unlabelled); unlabelled != nil {
		l.notef("%s: not trained on or tested, having no trait score: %s", path,
			tabular.List(slices.Compact(unlabelled)))
	}
	for j, trait := range l.Targets(aggregation.Trait) {
		if !slices.ContainsFunc(l.Samples, func(s Sample) bool { return s.Labels != nil && !math.IsNaN(s.Labels[aggregation.Trait][j]) }) {
			return fmt.Errorf("%s: no sample has a label for %s; a trait needs a score, or answers to 75%% of its items", path, trait)
		}
	}
	return nil
}

// checkRequests compares the levels and tasks that the experiment names with those that the study has.
func (l *loader) checkRequests() (problems []error) {
	for i, name := range l.exp.Levels {
		level := aggregation.Level(name)
		if l.Key == nil || !slices.Contains(aggregation.Levels, level) || slices.Contains(l.Levels, level) {
			continue
		}
		cause := "the " + l.Key.Title + " has no facets"
		if len(l.Key.Items) == 0 && level == aggregation.Nuance {
			cause = "it needs the item answers, and the study has only ready scores"
		} else if len(l.Key.Items) == 0 {
			cause = "it needs the item answers, or scores for all facets that average to the traits"
		}
		problems = append(problems, l.exp.Errorf(spec.At{"levels", i}, "the labels cannot support level %s: %s; take it out of levels", level, cause))
	}
	for i, name := range l.exp.Tasks {
		if _, ok := l.Task(name); !ok && l.Tasks != nil {
			problems = append(problems, l.exp.Errorf(spec.At{"tasks", i}, "no labelled sample has the task %q; the study has %s", name, strings.Join(l.Tasks[:min(len(l.Tasks), 20)], ", ")))
		}
	}
	return problems
}

// checkFolds adds to a refusal what making the folds would say next. It is no reason of its own to refuse a study,
// since not every command makes folds.
func (l *loader) checkFolds() error {
	people := map[string]bool{}
	for _, s := range l.Samples {
		people[s.Participant] = true
	}
	if split := l.exp.Split; !split.Given && split.File == "" && len(people) > 0 && len(people) < split.Folds {
		return l.exp.Errorf(spec.At{"split", "folds"},
			"the study has fewer people (%d) than folds (%d); lower split.folds", len(people), split.Folds)
	}
	return nil
}
