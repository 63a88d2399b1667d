package runners

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/search"
	"github.com/traitfold/traitfold/spec"
)

// program is what a runner places and starts: a model, or the extractor of an input.
type program struct {
	spec.Model      // an extractor has a Kind only if it is a command
	extracts   bool // whether it is an input's
	usesDevice bool // whether it may use a GPU; the models that do not also train in moments
}

func modelProgram(m spec.Model) program {
	kind, _ := models.Lookup(m.Kind)
	return program{Model: m, usesDevice: kind.Network || m.Kind == spec.Command}
}

func inputProgram(in spec.Input) program {
	p := program{extracts: true}
	p.Model = spec.Model{Name: in.Name, Command: in.Command, Image: in.Image, Files: in.Files}
	if in.Kind == spec.Command {
		p.Kind = spec.Command
	}
	return p
}

// String names the program, and tells it from all others of its experiment.
func (p program) String() string { return p.word("model ", "input ") + p.Name }

func (p program) isCommand() bool { return p.Kind == spec.Command }

// word chooses a message's word for a model, or for an extractor.
func (p program) word(ofModel, ofExtractor string) string {
	if p.extracts {
		return ofExtractor
	}
	return ofModel
}

// task is the work that a folder holds: a search, or else a batch of samples to extract.
type task struct {
	dir     string // absolute
	program program
	device  string
	home    string // the experiment file's folder

	plan  search.Plan
	data  *job.Data  // of a search; nil while they are only in its folder
	batch *batchPlan // nil for a search
}

func readTask(dir string) (task, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return task{}, err
	}
	b, err := readBatch(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return task{dir: dir, program: inputProgram(b.Input), device: b.Device, home: b.Home, batch: &b}, err
	}
	plan, err := search.ReadPlan(dir)
	return task{dir: dir, program: modelProgram(plan.Model), device: plan.Device, home: plan.Home, plan: plan}, err
}
