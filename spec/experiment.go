// Package spec reads and checks the experiment file.
package spec

import (
	"cmp"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

// Experiment is an experiment file, with its defaults filled in.
type Experiment struct {
	Name       string           `yaml:"name"`
	Seed       int64            `yaml:"seed"`
	Data       Data             `yaml:"data"`
	Split      Split            `yaml:"split"`
	Levels     []string         `yaml:"levels"` // empty: every level that the labels allow
	Tasks      []string         `yaml:"tasks"`  // empty: every task
	Spectral   Spectral         `yaml:"spectral"`
	Inputs     map[string]Input `yaml:"inputs"`
	Models     []Model          `yaml:"models"` // without the baseline, which every run adds
	Sweep      Sweep            `yaml:"sweep"`
	Controls   []string         `yaml:"controls"`
	Accept     []string         `yaml:"accept"` // audit checks that may fail
	References []Reference      `yaml:"references"`

	Path   string `yaml:"-"` // the file, as the user named it
	Source []byte `yaml:"-"` // its text
	Runs   string `yaml:"-"` // the folder for all state; empty: runs, beside the file

	root *yaml.Node
}

// Data names the study's files, relative to the experiment file, and says how to read them.
type Data struct {
	Participants string            `yaml:"participants"`
	Samples      string            `yaml:"samples"`
	Recordings   Patterns          `yaml:"recordings"` // in place of Samples
	Features     string            `yaml:"features"`
	Sheet        string            `yaml:"sheet"`     // of the participants' workbook
	Encoding     string            `yaml:"encoding"`  // of text tables
	Columns      map[string]string `yaml:"columns"`   // by one of Roles or a scale, the participants' column; "" for none
	Keep         map[string]Words  `yaml:"keep"`      // by column, the values of the participants' rows that count
	Traits       []string          `yaml:"traits"`    // the ready scores that are meant
	Inventory    string            `yaml:"inventory"` // a built-in name or a key file; empty: as the columns show
	Items        Words             `yaml:"items"`     // a pattern such as "bfi{n}", or names and ranges of columns
	Coding       string            `yaml:"coding"`    // raw or keyed; empty: read from the data
	Agree        string            `yaml:"agree"`     // Low or High
	Missing      []string          `yaml:"missing"`   // codes that mean "no answer"
	Synthetic    bool              `yaml:"synthetic"` // every output then says so
}

// Split says how the folds are made.
type Split struct {
	Folds    int    `yaml:"folds"`
	Repeats  int    `yaml:"repeats"`  // sets of that many folds
	Partners string `yaml:"partners"` // Strict or Ignore
	Given    bool   `yaml:"given"`    // one fold, from the samples' split column
	File     string `yaml:"file"`     // someone else's folds
}

// Supplied reports whether the folds are the user's, and not to be made.
func (s Split) Supplied() bool { return s.Given || s.File != "" }

// The ways to treat partners in a split.
const (
	Strict = "strict"
	Ignore = "ignore"
)

// Spectral holds the settings of the spectral maps.
type Spectral struct {
	Audio     string  `yaml:"audio"`      // Envelope or Waveform
	FrameRate float64 `yaml:"frame_rate"` // of OpenFace files without usable timestamps; 0 refuses them
}

// What the audio map is the spectrum of.
const (
	Envelope = "envelope"
	Waveform = "waveform"
)

// Model is one model of an experiment.
type Model struct {
	Name    string   `yaml:"name"    json:"name"`
	Kind    string   `yaml:"kind"    json:"kind"`
	Inputs  []string `yaml:"inputs"  json:"inputs,omitempty"` // nil: the kind's default
	Command []string `yaml:"command" json:"command,omitempty"`
	Image   string   `yaml:"image"   json:"image,omitempty"`
	Files   []string `yaml:"files"   json:"files,omitempty"`
	Params  Params   `yaml:"params"  json:"params,omitempty"`
	Search  Space    `yaml:"search"  json:"search"` // nil: the kind's default; empty: tune nothing
}

// Two kinds of model that the experiment file treats apart from the rest.
const (
	Baseline = "baseline" // the training mean; also that model's name
	Command  = "command"  // a user's program
)

// Sweep is the budget of each search.
type Sweep struct {
	Trials int `yaml:"trials"`
}

// Reference is a set of published figures, with what must match for ours to be comparable.
type Reference struct {
	Source  string   `yaml:"source"`
	Scale   string   `yaml:"scale"` // of the labels: "1-5", "0-1" or "z"
	Split   string   `yaml:"split"` // "official", or "10-fold" and the like
	Note    string   `yaml:"note"`
	Figures []Figure `yaml:"figures"`
}

// Figure is one row of a published table.
type Figure struct {
	Model   string             `yaml:"model"` // the model of this experiment that it belongs beside
	Task    string             `yaml:"task"`  // empty: every task
	Trained string             `yaml:"trained"`
	Level   string             `yaml:"level"`
	Values  map[string]float64 `yaml:"values"` // by metric, for the mean over the level's targets
	SD      map[string]float64 `yaml:"sd"`     // by metric, over folds

	Targets map[string]map[string]float64 `yaml:"targets"` // by metric and then target
}

// Dir is the folder of the experiment file.
func (e *Experiment) Dir() string { return filepath.Dir(e.Path) }

// Resolve turns a path in the experiment file into one that opens. An empty path stays empty.
func (e *Experiment) Resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Dir(), path)
}

// StateDir is the folder that holds the experiment's folds, results and weights.
func (e *Experiment) StateDir() string { return filepath.Join(e.runs(), e.Name) }

// CacheDir is the feature cache, which the experiments of one folder share.
func (e *Experiment) CacheDir() string { return filepath.Join(e.runs(), ".cache") }

func (e *Experiment) runs() string { return cmp.Or(e.Runs, filepath.Join(e.Dir(), "runs")) }
