package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/traitfold/traitfold/internal/yamlsize"
)

// MaxBytes is the size limit of an experiment file.
const MaxBytes = 1 << 20

// Load reads an experiment file. Where the file is YAML but breaks rules, it returns what it could read together
// with every problem, so that the caller can add the study's problems to the same message.
func Load(path string) (*Experiment, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "experiment.yaml")
	}
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such experiment file; 'traitfold init' writes one for a study", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(source, []byte("PK\x03\x04")) {
		return nil, fmt.Errorf("%s: a ZIP file or a workbook, not an experiment file; 'traitfold verify' reads a bundle", path)
	}
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("%s: over the limit of 1 MiB for an experiment file", path)
	}
	return Parse(path, source)
}

// Parse is Load for text that is already in memory. Path is where the text is taken to lie.
func Parse(path string, source []byte) (*Experiment, error) {
	e := &Experiment{
		Name:     strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)),
		Seed:     1,
		Split:    Split{Folds: 10, Repeats: 1, Partners: Strict},
		Spectral: Spectral{Audio: Envelope},
		Sweep:    Sweep{Trials: 10},
		Path:     path,
		Source:   source,
	}
	if err := yamlsize.CheckText(path, source); err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, e.explain(err.Error())
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s: not an experiment file, which has keys such as name and data; "+
			"'traitfold init' writes one", path)
	}
	e.root = document.Content[0]
	if err := yamlsize.Check(path, e.root); err != nil {
		return nil, err
	}

	decoder := yaml.NewDecoder(bytes.NewReader(source))
	decoder.KnownFields(true)
	var problems []error
	var mismatch *yaml.TypeError
	if err := decoder.Decode(e); errors.As(err, &mismatch) {
		for _, message := range mismatch.Errors[:min(len(mismatch.Errors), MaxProblems)] {
			problems = append(problems, e.explain(message))
		}
	} else if err != nil {
		return nil, e.explain(err.Error())
	}
	var more yaml.Node
	err := decoder.Decode(&more)
	if !errors.Is(err, io.EOF) && (err != nil || len(more.Content) > 0 && more.Content[0].ShortTag() != "!!null") {
		problems = append(problems, fmt.Errorf("%s: text follows a '---' line; a file holds one experiment", path))
	}
	e.normalise()
	e.normaliseInputs()
	return e, errors.Join(append(problems, e.check()...)...)
}

// normalise gives the file's fixed words one spelling.
func (e *Experiment) normalise() {
	e.Data.Normalise()
	words := []*string{&e.Split.Partners, &e.Spectral.Audio}
	for _, list := range [][]string{e.Levels, e.Controls, e.Accept} {
		for i := range list {
			words = append(words, &list[i])
		}
	}
	for i := range e.Models {
		words = append(words, &e.Models[i].Kind)
	}
	for _, word := range words {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	for i := range e.Models {
		if m := &e.Models[i]; m.Name == "" {
			m.Name = m.Kind
		}
	}
}

// At is a place in the experiment file: a key for each mapping on the way, and an index for each list.
type At []any

// Errorf returns an error that starts with the file and the line of a place, or of the nearest place that exists.
func (e *Experiment) Errorf(at At, format string, args ...any) error {
	if _, line := e.find(at); line > 0 {
		return fmt.Errorf("%s:%d: %w", e.Path, line, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s: %w", e.Path, fmt.Errorf(format, args...))
}

// find returns the value at a place, or nil, and the last line on the way to it.
func (e *Experiment) find(at At) (node *yaml.Node, line int) {
	node = e.root
	for _, step := range at {
		if node == nil {
			break
		}
		parent := node
		if parent.Alias != nil {
			parent = parent.Alias
		}
		node = nil
		for i, child := range parent.Content {
			if parent.Kind == yaml.SequenceNode && step == i {
				node, line = child, child.Line
			} else if parent.Kind == yaml.MappingNode && i%2 == 0 && step == child.Value {
				node, line = parent.Content[i+1], child.Line
			}
		}
	}
	return node, line
}
