// Package features makes what models read. A Kind of input turns each sample into one Form, by extractions that are
// cached by content. A Feed hands a model's inputs to it in the forms that it reads.
package features

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/npy"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

// Form is the shape of what an input makes of a sample. Its value is what messages call it.
type Form string

// The forms.
const (
	Vector Form = "named numbers"
	Series Form = "channels over time"
	Text   Form = "a transcript"
	Maps   Form = "spectral maps"
	Clips  Form = "MFLF-GSL's tensors"
	Files  Form = "the recordings themselves"
)

// conversions lists the other forms that each can be handed over in. Heard converts Text.
var conversions = map[Form][]Form{Series: {Vector, Maps}, Clips: {Vector}, Text: {Vector}}

// As returns the first of the forms that a model reads which f can be handed over in.
func (f Form) As(reads []Form) (Form, bool) {
	i := slices.IndexFunc(reads, func(read Form) bool { return read == f || slices.Contains(conversions[f], read) })
	if i < 0 {
		return "", false
	}
	return reads[i], true
}

// Kind is a kind of input.
type Kind struct {
	Name    string
	Version int // raised when the same sample would give other numbers
	Form    Form
	Phrase  string      // what a methods section calls it, after "read"
	Reads   []string    // the samples file's columns, unless the experiment file chooses them
	Params  spec.Params // every setting, with its default
	Bare    bool        // whether its numbers keep their own names in a job, without the input's in front
	Default bool        // whether it is among Defaults

	// Lacks says what the study would need to feed the input, or "". If nil, any sample with one of Reads will do.
	Lacks func(*Source, spec.Input) string
	// Plan says how to make the input of the source's samples. It does none of the work.
	Plan func(context.Context, *Source, spec.Input) (Recipe, error)
	// Preview, if not nil, draws what the input finds in some samples into dir, and lists the pictures.
	Preview func(ctx context.Context, src *Source, in spec.Input, samples []datasets.Sample, dir string) ([]string, error)
}

// Recipe is how an input is made of one set of samples: from a Table, or from Pieces.
type Recipe struct {
	Table  *job.Table
	Pieces []Piece

	Modalities []string // the names of the pieces' outputs; the kind's name if empty
	Companions []string // those of them that only come with another, and are never reported
	Phrase     string   // in place of the kind's
	Notes      []string // for the user; they may name samples
	Caveats    []string // for every table, each following a model's name; they name no sample or folder

	// OnDevice says that extraction can use a GPU. It goes without saying where a piece has Weights.
	OnDevice bool
	// AtOnce, if not 0, is how many pieces to have in hand for each worker, where they share work. The kind then sees to
	// it that they take no more threads than there are workers.
	AtOnce int
	// Learned, if not nil, are the settings for new samples, where the study could not feed all that were asked for.
	Learned spec.Params
	// Make, if not nil, does what the pieces need first, such as loading networks, and then calls extract for them.
	Make func(ctx context.Context, tools Tools, todo []*Piece, extract func([]*Piece) error) error
	// Row, if not nil, gives a sample's numbers, in place of those that its pieces wrote.
	Row func(in *Input, sample *datasets.Sample) (Row, error)
	// Learner, if not nil, gives all the numbers, where they depend on a fold's training part.
	Learner Learner
}

// Learner chooses an input's columns from some training samples, and puts any samples into them.
type Learner interface {
	Fit(train []string) (Fitted, error)
	Rows(fitted Fitted, samples []string) ([]job.Cells, error)
}

// Piece is one extraction from one sample. Pieces with the same settings and content share a cache entry.
type Piece struct {
	Sample   string
	Name     string // of the extractor; if empty, the kind's name and version
	Version  int
	Settings string          // all else that decides the outputs
	Sources  []string        // the files that it reads
	Weights  []weights.Model // the pretrained models that it runs; their identities belong in Settings
	Bytes    int64           // about how much of the disk its outputs take

	// Extract is called from many goroutines at once, and its error names the file. It is nil where the sources are
	// read as they are: nothing is then cached, and Name is the modality.
	Extract func(context.Context) ([]Output, error)
}

// Output is one modality of a piece. Without a tensor, a row or any words, the modality is missing.
type Output struct {
	Modality string
	Array    npy.Array
	Channels []string // of a series, which Array is the spectral map of
	Row      Row
	Text     *string // a transcriber's words
	Usable   float64 // share of the frames
	Seconds  float64
	Notes    []string // what was unusual, naming no file; the input counts the samples that have each
}

// Row is a sample's named numbers. It has no names where the sample lacks the input.
type Row struct {
	Names  []string
	Values []float64
}

// Fitted is what an input learned from a fold's training part.
type Fitted struct {
	Columns []string  `json:"columns"`
	Weights []float64 `json:"weights,omitempty"` // one a column
}

// Tools are what the machine that extracts has to offer.
type Tools struct {
	Workers int
	Device  string
	Weights map[string][]string // the files of each pretrained model, by WeightsName
	// Program runs a command input's program to its end, on a job folder that fill has written, and returns the folder.
	Program  func(ctx context.Context, fill func(dir string) error) (dir string, err error)
	Progress func(samples int) // told how many more are done; may be nil
	// Reached, if not nil, is told how much is done in all, counting the parts of samples too. It is told 0 as the work
	// begins.
	Reached func(samples float64)
}

var kinds = map[string]*Kind{}

// Register adds a kind of input. Each does so from its own file.
func Register(k Kind) { kinds[k.Name] = &k }

// Lookup finds a kind by name, or returns nil.
func Lookup(name string) *Kind { return kinds[name] }

// KindNames lists the kinds, in order.
func KindNames() []string { return slices.Sorted(maps.Keys(kinds)) }

// CheckParam says why a value will not do for a setting: it must be of the default's type.
func (k *Kind) CheckParam(name string, value any) error {
	usual, known := k.Params[name]
	_, wantsNumber := spec.Number(usual)
	_, isNumber := spec.Number(value)
	_, wantsText := usual.(string)
	_, isText := value.(string)
	switch {
	case len(k.Params) == 0:
		return fmt.Errorf("%s takes no settings, such as %q", k.Name, name)
	case !known:
		return fmt.Errorf("%s has no setting %q; it takes %s", k.Name, name, strings.Join(slices.Sorted(maps.Keys(k.Params)), ", "))
	case wantsNumber && !isNumber:
		return fmt.Errorf("%s is %v; it must be a number", name, value)
	case wantsText && !isText:
		return fmt.Errorf("%s is %v; it must be text", name, value)
	}
	return nil
}
