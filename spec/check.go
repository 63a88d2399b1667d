package spec

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Limits on what an experiment file may ask for.
const (
	MaxFolds  = 1000
	MaxTrials = 1000
)

// MaxProblems is how many problems of one file are reported together.
const MaxProblems = 100

// levels go from coarse to fine.
var levels = []string{"trait", "facet", "nuance"}

// The controls that an experiment may list.
const (
	Shuffled     = "shuffled"
	Demographics = "demographics"
	Duration     = "duration"
	SortedLabels = "sorted_labels"
	LeakySplit   = "leaky_split"
)

// Controls lists the controls.
var Controls = []string{Shuffled, Demographics, Duration, SortedLabels, LeakySplit}

// checker gathers the problems of one file.
type checker struct {
	*Experiment
	problems []error
}

func (c *checker) require(ok bool, at At, format string, args ...any) {
	if !ok && len(c.problems) < MaxProblems {
		c.problems = append(c.problems, c.Errorf(at, format, args...))
	}
}

func (c *checker) oneOf(word string, at At, allowed ...string) {
	c.require(slices.Contains(allowed, word), at, "%s: %q is not one of %s", label(at), word,
		strings.Join(allowed, ", "))
}

// whole refuses a fraction, which the YAML library would cut off in silence.
func (c *checker) whole(at At) {
	var x float64
	if node, _ := c.find(at); node != nil && node.Decode(&x) == nil {
		c.require(x == math.Trunc(x), at, "%s: %s is not a whole number", label(at), node.Value)
	}
}

func label(at At) string {
	var names []string
	for _, step := range at {
		if name, ok := step.(string); ok {
			names = append(names, name)
		}
	}
	return strings.Join(names, ".")
}

// check applies the rules that need neither the study nor the kinds of model.
func (e *Experiment) check() []error {
	c := &checker{Experiment: e}
	c.require(e.Name != "" && e.Name[0] != '.' && len(e.Name) <= 200 && !strings.ContainsAny(e.Name, `/\`) && printable(e.Name),
		At{"name"}, "name: %q cannot name a folder under runs/; leave out slashes and a leading dot", e.Name)
	c.data()
	c.whole(At{"seed"})
	c.whole(At{"split", "folds"})
	c.whole(At{"sweep", "trials"})
	c.require(e.Split.Given || e.Split.File != "" || e.Split.Folds >= 3 && e.Split.Folds <= MaxFolds,
		At{"split", "folds"},
		"split.folds: %d is outside 3 to %d; a fold needs a group each to test, validate and train on", e.Split.Folds, MaxFolds)
	c.repeats()
	c.require(!e.Split.Given || e.Split.File == "", At{"split", "file"},
		"split.given and split.file both supply folds; keep one")
	c.oneOf(e.Split.Partners, At{"split", "partners"}, Strict, Ignore)
	c.oneOf(e.Spectral.Audio, At{"spectral", "audio"}, Envelope, Waveform)
	c.require(e.Spectral.FrameRate == 0 || e.Spectral.FrameRate >= 2 && e.Spectral.FrameRate <= 1000,
		At{"spectral", "frame_rate"},
		"spectral.frame_rate: %g is outside 2 to 1000 frames a second", e.Spectral.FrameRate)
	c.require(e.Sweep.Trials >= 1 && e.Sweep.Trials <= MaxTrials, At{"sweep", "trials"},
		"sweep.trials: %d is outside 1 to %d", e.Sweep.Trials, MaxTrials)
	for i, level := range e.Levels {
		c.oneOf(level, At{"levels", i}, levels...)
	}
	for i, control := range e.Controls {
		c.oneOf(control, At{"controls", i}, Controls...)
	}
	for _, name := range e.InputNames() {
		c.input(name)
	}
	for i := range e.Models {
		c.model(i)
	}
	for i, reference := range e.References {
		for j, figure := range reference.Figures {
			c.figure(figure, At{"references", i, "figures", j})
		}
	}
	c.noGaps(e.root, nil)
	return c.problems
}

func (c *checker) repeats() {
	at, split := At{"split", "repeats"}, c.Split
	c.whole(at)
	if split.Supplied() {
		c.require(split.Repeats == 1, at, "split.repeats: supplied folds are used as they are; leave repeats out")
		return
	}
	most := max(1, MaxFolds/max(1, split.Folds))
	c.require(split.Repeats >= 1 && split.Repeats <= most, at,
		"split.repeats: %d is outside 1 to %d; all repeats together may have %d folds", split.Repeats, most, MaxFolds)
}

func (c *checker) model(i int) {
	m := c.Models[i]
	at := func(steps ...any) At { return append(At{"models", i}, steps...) }
	c.require(m.Kind != "", at(), "this model has no kind; add one, such as kind: ridge")
	c.require(m.Name != Baseline && m.Kind != Baseline, at(),
		"the baseline is always added; remove this model, or rename it")
	c.require(printable(m.Name) && m.Name == strings.TrimSpace(m.Name), at("name"),
		"the name %q has a control character, or space at an end", m.Name)
	c.require(m.Name == "" || !slices.ContainsFunc(c.Models[:i], func(other Model) bool { return other.Name == m.Name }),
		at("name"), "a second model is named %q; give each its own name", m.Name)
	control, _, _ := strings.Cut(m.Name, ":")
	c.require(control == m.Name || !slices.Contains(Controls, control), at("name"),
		"names that start with %q are for controls", control+":")
	if m.Kind == Command {
		c.require(len(m.Command) > 0, at(), "model %s has no command; add one, such as command: [python3, train.py]",
			m.Name)
	} else {
		c.require(len(m.Command) == 0 && m.Image == "" && len(m.Files) == 0, at(),
			"command, image and files are only for kind: command, and model %s is of kind %q", m.Name, m.Kind)
	}
	c.require(m.Inputs == nil || len(m.Inputs) > 0, at("inputs"),
		"model %s has an empty list of inputs; name some, or leave the key out", m.Name)
	for j, name := range m.Inputs {
		c.require(!slices.Contains(m.Inputs[:j], name), at("inputs", j), "%s is listed twice", name)
	}
	_, err := json.Marshal(m.Params)
	c.require(err == nil, at("params"), "params must be numbers, text, lists or name: value pairs: %v", err)
	for _, name := range m.Search.Names() {
		_, fixed := m.Params[name]
		c.require(!fixed, at("search", name), "%s is under both params and search; keep one", name)
		if problem := c.rangeProblem(m.Search[name], at("search", name)); problem != "" {
			c.require(false, at("search", name), "search.%s: %s", name, problem)
		}
	}
}

func (c *checker) rangeProblem(r Range, at At) string {
	has := func(key string) bool { node, _ := c.find(append(at, key)); return node != nil }
	_, err := json.Marshal(r)
	switch {
	case err != nil:
		return "every number must be finite"
	case len(r.Values) > 0 && (r.Min != 0 || r.Max != 0 || r.Log || r.Integer):
		return "give either values, or min and max"
	case len(r.Values) > 0:
		listed := map[string]bool{}
		for _, value := range r.Values {
			text := fmt.Sprint(value)
			if listed[text] {
				return text + " is listed twice"
			}
			listed[text] = true
		}
	case has("min") != has("max") || r.Min == 0 && r.Max == 0:
		return "give min and max, or a list of values"
	case r.Min >= r.Max:
		return "min must be below max; a fixed value goes under params"
	case r.Log && r.Min <= 0:
		return "a log range must start above 0"
	case r.Integer && (r.Min != math.Trunc(r.Min) || r.Max != math.Trunc(r.Max)):
		return "an integer range needs whole numbers"
	}
	return ""
}

func printable(text string) bool { return !strings.ContainsFunc(text, unicode.IsControl) }

// noGaps refuses the empty entries of lists, which the YAML library drops in silence. It leaves alone the keys under
// which null has a meaning.
func (c *checker) noGaps(node *yaml.Node, at At) {
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			here := append(slices.Clip(at), i)
			c.require(child.ShortTag() != "!!null", here,
				"%s: an entry is empty; remove it, or put quotes around the word null", label(at))
			c.noGaps(child, here)
		case i%2 == 0 && !slices.Contains([]string{"params", "search", "missing"}, child.Value):
			c.noGaps(node.Content[i+1], append(slices.Clip(at), child.Value))
		}
	}
}
