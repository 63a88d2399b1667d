// Package datasets reads and checks a study: its people and their labels, its samples, and its features table.
package datasets

import (
	"cmp"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// Study is the data of an experiment. People, samples and features are in order of their ids and names, so that the
// order of a file's rows and columns changes no result.
type Study struct {
	Key          *aggregation.Key    // also for ready scores
	Levels       []aggregation.Level // that the labels support, highest first
	Unit         job.Unit
	Scale        string     // of the labels: "1-5", "1-7", "0-1", "z" and the like, or "" if they do not show it
	Items        spec.Words // the item columns, as data.items takes them; empty for ready scores
	Coding       survey.Coding
	Participants []Participant
	Samples      []Sample
	Tasks        []string   // that have a labelled sample, sorted
	Features     *job.Table // nil without one; it has a row for every labelled sample
	Files        []File
	Listed       []string // the files that data.recordings has matched, now or before, for Allow.Remembered
	Notes        []string // warnings, for stderr
	Synthetic    bool
}

// File is a table or key file that the study was read from.
type File struct {
	Role string // participants, samples, features or key
	Path string // as it opens from the working folder
}

// Participant is a person.
type Participant struct {
	ID     string
	Age    float64 // NaN if unknown
	Gender string  // in lower case; empty if unknown
	// Labels holds a row for each of the study's levels, with items in the questionnaire's own direction. It is nil
	// for someone without any trait score. Where labels belong to clips, it is the mean of the person's clips.
	Labels map[aggregation.Level][]float64
	Line   int
}

// Sample is one recording of one participant.
type Sample struct {
	ID, Participant, Partner string
	Session, Task            string
	Split                    string                          // "", train, validation or test
	PartnerSample            string                          // the partner's recording, if there is one
	OpenFace, Audio, Video   string                          // absolute paths
	Transcript               string                          // the words
	TranscriptFile           string                          // the absolute path that they were read from, if any; where it is gone, Transcript is empty
	Recoded                  bool                            // that file was read in a stated encoding, so its bytes alone do not give the words
	Span                                                     // the part of the recordings that counts
	Sound                    Sound                           // the track and channel that count
	Labels                   map[aggregation.Level][]float64 // the participant's, or the clip's own; nil if there are none
	Line                     int
}

// Targets names the labels of a level.
func (s *Study) Targets(level aggregation.Level) []string { return s.Key.Targets(level) }

// Participant returns the person with that id, or nil.
func (s *Study) Participant(id string) *Participant {
	i, ok := slices.BinarySearchFunc(s.Participants, id, func(p Participant, id string) int { return cmp.Compare(p.ID, id) })
	if !ok {
		return nil
	}
	return &s.Participants[i]
}

// People returns, in order, the ids of those who are in a sample, as its participant or partner. Where ids are
// withheld, a person goes by their place in this list, counted from 1.
func (s *Study) People() []string {
	ids := make([]string, 0, len(s.Samples))
	for i := range s.Samples {
		if ids = append(ids, s.Samples[i].Participant); s.Samples[i].Partner != "" {
			ids = append(ids, s.Samples[i].Partner)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Sample returns the sample with that id, or nil.
func (s *Study) Sample(id string) *Sample {
	i, ok := slices.BinarySearchFunc(s.Samples, id, func(s Sample, id string) int { return cmp.Compare(s.ID, id) })
	if !ok {
		return nil
	}
	return &s.Samples[i]
}

// Task returns the study's spelling of a task, given in any letter case.
func (s *Study) Task(name string) (string, bool) {
	i := slices.IndexFunc(s.Tasks, func(task string) bool { return tabular.Plain(task) == tabular.Plain(name) })
	if i < 0 {
		return name, false
	}
	return s.Tasks[i], true
}
