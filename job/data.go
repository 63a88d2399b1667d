package job

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/traitfold/traitfold/spec"
)

// Data is all that a model is handed, apart from its Spec. Every trial of a search gets the same Data.
type Data struct {
	Unit       Unit
	Modalities []string // the tensor columns of inputs.csv
	Raw        bool     // whether inputs.csv ends in RawColumns
	Sound      bool     // whether SoundColumns follow those
	Inputs     []Input  // every sample below, and their partners' samples
	Features   *Table   // nil without a features table; NaN where a value is missing
	Sparse     *Sparse  // the features table in place of Features, where only a model reads the job
	Blocks     []Block  // which input each column of Features is from; for built-in models, and in none of the files
	Train      Table    // labels, a column a target; NaN where one is missing
	Validation Table
	Test       []string // samples alone
	// Final says that the fit will be passed on. A built-in model then needs no validation part, and keeps no number
	// that is one person's own. It is in none of the files.
	Final bool
}

// Block is the next columns of the features table, which one input gave.
type Block struct {
	Input   string `json:"input"`
	Columns int    `json:"columns"`
}

// Input is a row of inputs.csv.
type Input struct {
	Sample        string
	Participant   string
	PartnerSample string   // empty without a partner's recording
	Paths         []string // the absolute path of an .npy for each of Data.Modalities; empty where it is missing
	Raw           []string // a cell for each of RawColumns and SoundColumns that the job has
}

var inputColumns = []string{"sample", "participant", "partner_sample"}

// SpanColumns say which part of its recordings a sample stands for.
var SpanColumns = []string{"start", "end", "pauses"}

// SoundColumns say which track and channel of a recording hold a sample's voice.
var SoundColumns = []string{"audio_track", "audio_channel"}

// RawColumns hold the recordings' paths and the transcript, for a model that reads those itself.
var RawColumns = slices.Concat(spec.Recordings, SpanColumns)

// Recordings lists the files that the job's RawColumns name, each once.
func (d *Data) Recordings() []string {
	var paths []string
	for _, in := range d.Inputs {
		for i, column := range RawColumns {
			if d.Raw && in.Raw[i] != "" && slices.Contains(spec.Media, column) {
				paths = append(paths, in.Raw[i])
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// Numbers returns the features table, whichever form it has, or nil.
func (d *Data) Numbers() *Sparse {
	if d.Features != nil {
		return d.Features.Sparse()
	}
	return d.Sparse
}

// Targets names what the model must predict.
func (d *Data) Targets() []string { return d.Train.Columns }

// Wanted lists the samples that need a prediction: validation, then test.
func (d *Data) Wanted() []string { return slices.Concat(d.Validation.Samples, d.Test) }

// Write writes the data's CSV files into dir.
func (d *Data) Write(dir string) error {
	inputs := [][]string{slices.Concat(inputColumns, d.Modalities)}
	if d.Raw {
		inputs[0] = append(inputs[0], RawColumns...)
	}
	if d.Sound {
		inputs[0] = append(inputs[0], SoundColumns...)
	}
	for _, in := range d.Inputs {
		inputs = append(inputs, slices.Concat([]string{in.Sample, in.Participant, in.PartnerSample}, in.Paths, in.Raw))
	}
	test := Table{Samples: d.Test, Values: make([][]float64, len(d.Test))}
	err := errors.Join(
		writeRecords(filepath.Join(dir, InputsFile), inputs),
		d.Train.Write(filepath.Join(dir, TrainFile)),
		d.Validation.Write(filepath.Join(dir, ValidationFile)),
		test.Write(filepath.Join(dir, TestFile)),
	)
	features := d.Numbers()
	if err != nil || features == nil {
		return err
	}
	return features.Write(filepath.Join(dir, FeaturesFile))
}

// ReadData reads what Data.Write wrote.
func ReadData(dir string, unit Unit) (*Data, error) {
	inputs, errInputs := readRecords(filepath.Join(dir, InputsFile))
	train, errTrain := readTable(filepath.Join(dir, TrainFile))
	validation, errValidation := readTable(filepath.Join(dir, ValidationFile))
	test, errTest := readTable(filepath.Join(dir, TestFile))
	if err := errors.Join(errInputs, errTrain, errValidation, errTest); err != nil {
		return nil, err
	}
	header := inputs[0]
	d := &Data{Unit: unit, Train: train, Validation: validation, Test: test.Samples}
	first, end := len(inputColumns), len(header)
	d.Sound = header[end-1] == SoundColumns[len(SoundColumns)-1]
	if d.Sound {
		end -= len(SoundColumns)
	}
	d.Raw = header[end-1] == RawColumns[len(RawColumns)-1]
	if d.Raw {
		end -= len(RawColumns)
	}
	d.Modalities = header[first:end]
	for _, row := range inputs[1:] {
		in := Input{Sample: row[0], Participant: row[1], PartnerSample: row[2], Paths: row[first:end]}
		if d.Raw {
			in.Raw = row[end:]
		}
		d.Inputs = append(d.Inputs, in)
	}
	features, err := readTable(filepath.Join(dir, FeaturesFile))
	if err == nil {
		d.Features = &features
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return d, nil
}
