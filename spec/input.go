package spec

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Input is something that a model can read: a kind, with its settings.
type Input struct {
	Name    string   `yaml:"-"       json:"name"`
	Kind    string   `yaml:"kind"    json:"kind"` // by default, its name
	Command []string `yaml:"command" json:"command,omitempty"`
	Image   string   `yaml:"image"   json:"image,omitempty"`
	Files   []string `yaml:"files"   json:"files,omitempty"`
	Reads   []string `yaml:"reads"   json:"reads,omitempty"`
	Params  Params   `yaml:",inline" json:"params,omitempty"`

	// Transcriber, if not nil, writes the transcripts that the samples lack. No experiment file sets it.
	Transcriber *Input `yaml:"-" json:"transcriber,omitempty"`
}

// The samples file's columns that an input can read.
const (
	OpenFace   = "openface"
	Audio      = "audio"
	Video      = "video"
	Transcript = "transcript"
)

// Media lists the columns that always name a file, and Recordings those and the transcript.
var (
	Media      = []string{OpenFace, Audio, Video}
	Recordings = []string{OpenFace, Audio, Video, Transcript}
)

// Input returns the input of a name: one that the file declares, or else the kind of that name.
func (e *Experiment) Input(name string) Input {
	if in, declared := e.Inputs[name]; declared {
		return in
	}
	return Input{Name: name, Kind: name}
}

// InputNames lists the inputs that the file declares.
func (e *Experiment) InputNames() []string { return slices.Sorted(maps.Keys(e.Inputs)) }

func (e *Experiment) normaliseInputs() {
	plain := func(word string) string { return strings.ToLower(strings.TrimSpace(word)) }
	for name, in := range e.Inputs {
		in.Name, in.Kind = name, plain(in.Kind)
		if in.Kind == "" {
			in.Kind = plain(name)
		}
		for i := range in.Reads {
			in.Reads[i] = plain(in.Reads[i])
		}
		e.Inputs[name] = in
	}
	for _, m := range e.Models {
		for i, name := range m.Inputs {
			m.Inputs[i] = plain(name)
			for declared := range e.Inputs {
				if plain(declared) == plain(name) {
					m.Inputs[i] = declared
				}
			}
		}
	}
}

// An input's name goes into the names of columns and files.
var inputName = regexp.MustCompile(`^\pL[\pL\pN_-]*$`)

// reserved are the columns of a job's inputs.csv, which a tensor's may not repeat.
var reserved = []string{"sample", "participant", "partner_sample", "start", "end", "pauses", "audio_track",
	"audio_channel"}

func (c *checker) input(name string) {
	in := c.Inputs[name]
	at := func(steps ...any) At { return append(At{"inputs", name}, steps...) }
	c.require(inputName.MatchString(name) && utf8.RuneCountInString(name) <= 50, at(),
		"%q cannot name an input; start with a letter, and use up to 50 letters, digits, _ and -", name)
	c.require(!slices.Contains(reserved, name), at(), "%q is a column of every job; give the input another name", name)
	twin := slices.IndexFunc(c.InputNames(), func(other string) bool { return other < name && strings.EqualFold(other, name) })
	c.require(twin < 0, at(), "another input's name differs from %q only in its letter case", name)
	_, err := json.Marshal(in.Params)
	c.require(err == nil, at(), "input %s: settings must be numbers, text, lists or name: value pairs: %v", name, err)
	if in.Kind != Command {
		c.require(len(in.Command) == 0 && in.Image == "" && len(in.Files) == 0 && len(in.Reads) == 0, at(),
			"command, image, files and reads are only for kind: command, and input %s is of kind %q", name, in.Kind)
		return
	}
	c.require(len(in.Command) > 0, at(), "input %s has no command; add one, such as command: [python3, extract.py]",
		name)
	c.require(len(in.Reads) > 0, at(), "input %s does not say what it reads; add that, such as reads: [audio]", name)
	for i, column := range in.Reads {
		c.oneOf(column, at("reads", i), Recordings...)
		c.require(!slices.Contains(in.Reads[:i], column), at("reads", i), "%s is listed twice", column)
	}
}
