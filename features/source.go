package features

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

// Source is what inputs are made from. Nothing that is made of it reads a label.
type Source struct {
	Samples  []datasets.Sample
	People   []datasets.Participant
	Table    *job.Table // of features; nil without one
	Spectral spec.Spectral
	Home     string // the experiment file's folder
	Cache    *Cache
	Weights  weights.Resolver
	Download bool // whether to fetch weights that have no published hash at once, as their pieces' names need them

	// Recall returns what an earlier run recorded under a name of Facts, or "". It may be nil.
	Recall func(name string) string
	// Program returns a hash of a command input's code and image.
	Program func(context.Context, spec.Input) (string, error)
	// Settled says that the weights and programs were identified elsewhere, and that Recall knows them.
	Settled bool

	mu    sync.Mutex
	facts map[string]string
	names map[string][]string // of the samples' files among the facts, by path

	announced    sync.Map          // the names of the pretrained models that the user has been told of
	learned      sync.Map          // the digest that each file's facts were last given, by path
	transcribers sync.Map          // that have been opened, by their declarations as JSON
	whole        *Source           // that this is a view of, and that keeps the facts; nil if it is no view
	heard        map[string]*entry // in a transcriber's view, what writes each automatic transcript, by path
}

func (s *Source) root() *Source { return cmp.Or(s.whole, s) }

// Facts returns what has been learned of files that may one day be gone, for a later Recall.
func (s *Source) Facts() map[string]string {
	s = s.root()
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.facts)
}

// Learn adds a fact.
func (s *Source) Learn(name, value string) {
	s = s.root()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.facts == nil {
		s.facts = map[string]string{}
	}
	s.facts[name] = value
}

func (s *Source) recall(name string) string {
	if s.Recall == nil {
		return ""
	}
	return s.Recall(name)
}

// FileFact names the fact that holds the hash of a sample's file. It leaves out the folder, which may move.
func FileFact(sample, path string) string { return "file\n" + sample + "\n" + filepath.Base(path) }

// Digest returns the hash of a sample's file, or the last one known if the file is gone.
func (s *Source) Digest(path string) (string, error) {
	digest, err := s.Cache.Digest(path)
	if err == nil {
		// A file is asked about for each of the samples that are cut from it, and has a fact for each too.
		if before, _ := s.root().learned.Swap(path, digest); before == digest {
			return digest, nil
		}
	}
	for _, name := range s.factsOf(path) {
		if err == nil {
			s.Learn(name, digest)
		} else if known := s.recall(name); known != "" && errors.Is(err, fs.ErrNotExist) {
			return known, nil
		}
	}
	return digest, err
}

func (s *Source) factsOf(path string) []string {
	s = s.root()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names = map[string][]string{}
		for _, sample := range s.Samples {
			for _, file := range FilesOf(sample, spec.Recordings) {
				s.names[file] = append(s.names[file], FileFact(sample.ID, file))
			}
		}
	}
	return s.names[path]
}

// Cell returns what a sample has in one of spec.Recordings: a path, or the words of a transcript, as far as they can be
// read. What is extracted from an automatic one that was not there is never stored.
func Cell(s datasets.Sample, column string) string {
	if column == spec.Transcript {
		words, _ := Words(s)
		return words
	}
	return map[string]string{spec.OpenFace: s.OpenFace, spec.Audio: s.Audio, spec.Video: s.Video}[column]
}

// FilesOf lists the files behind some of a sample's columns.
func FilesOf(s datasets.Sample, columns []string) []string {
	var files []string
	for _, column := range columns {
		file := s.TranscriptFile
		if column != spec.Transcript {
			file = Cell(s, column)
		}
		if file != "" {
			files = append(files, file)
		}
	}
	return files
}

// Has reports whether a sample has anything in one of some columns.
func Has(s datasets.Sample, columns ...string) bool {
	return FilesOf(s, columns) != nil || slices.Contains(columns, spec.Transcript) && Cell(s, spec.Transcript) != ""
}

// Typed returns a transcript that stands in the samples file itself, for a piece's settings. One that lies in a file
// is among the piece's sources instead, unless it depends on a stated encoding too.
func Typed(s datasets.Sample) string {
	if s.TranscriptFile != "" && !s.Recoded {
		return ""
	}
	return Cell(s, spec.Transcript)
}

// Lacks says what the study would need to feed an input, or "".
func (s *Source) Lacks(in spec.Input) string {
	kind := Lookup(in.Kind)
	in = kind.complete(in)
	if in.Transcriber != nil {
		s = s.transcribed(anywhere)
	}
	if kind.Lacks != nil {
		return kind.Lacks(s, in)
	}
	if slices.ContainsFunc(s.Samples, func(sample datasets.Sample) bool { return Has(sample, in.Reads...) }) {
		return ""
	}
	lacks := "something in the samples file's column " + strings.Join(in.Reads, " or ")
	if readsText(in) && slices.ContainsFunc(s.Samples, Untranscribed) {
		lacks += "; to have the sound transcribed, add transcript to the inputs"
	}
	return lacks
}

// complete fills in an input's defaults.
func (k *Kind) complete(in spec.Input) spec.Input {
	in.Params = k.Params.With(in.Params)
	if in.Reads == nil {
		in.Reads = k.Reads
	}
	return in
}

// ProgramID returns what stands for a command input's code and image in its pieces' settings.
func (s *Source) ProgramID(ctx context.Context, in spec.Input) (id string, err error) {
	name := programFact(in)
	if s.Settled {
		id = s.recall(name)
	} else if id, err = s.Program(ctx, in); err != nil {
		return "", err
	}
	s.Learn(name, id)
	return id, nil
}

func programFact(in spec.Input) string { return "program\n" + in.Name }

// Peek answers a question about a sample's file by a look at it, or from the facts once it is gone.
func (s *Source) Peek(sample, path, question string, ask func() bool) bool {
	name := question + "\n" + FileFact(sample, path)
	if _, err := os.Stat(path); err != nil {
		return s.recall(name) == "true"
	}
	answer := ask()
	s.Learn(name, strconv.FormatBool(answer))
	return answer
}
