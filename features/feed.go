package features

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

// Feed is a model's inputs, each in a form that the model reads. It is the one way from a sample to a job.
type Feed struct {
	Inputs []*Input
	forms  []Form
	// tensors holds, for each input, the modalities that a job gets of it: those of the study, also for new samples.
	tensors [][]string
	digests func() map[string]Digests
}

// Digests hash all that one sample hands a model.
type Digests struct {
	Whole  []byte
	Origin []byte // the same under version 1 of the extractors, so that no upgrade changes it
}

// Fit is what a feed's inputs learned from a fold's training part, by their names.
type Fit map[string]Fitted

// NewFeed hands inputs to a model that reads some forms. Each must convert to one of them.
func NewFeed(inputs []*Input, reads []Form) *Feed {
	f := &Feed{Inputs: inputs}
	for _, in := range inputs {
		form, _ := in.Kind.Form.As(reads)
		var tensors []string
		if form == Maps || form == Clips {
			tensors = in.Modalities
		}
		f.forms, f.tensors = append(f.forms, form), append(f.tensors, tensors)
	}
	f.digests = sync.OnceValue(f.hashSamples)
	return f
}

// Shape lists what a job's layout depends on: the tables' columns, and then the other inputs' modalities.
func (f *Feed) Shape() []any {
	var columns, modalities []any
	for _, in := range f.Inputs {
		if in.Table != nil {
			columns = append(columns, in.Table.Columns)
		} else {
			modalities = append(modalities, in.Modalities)
		}
	}
	return append(columns, modalities...)
}

// Digests hashes what a sample is made from. It needs no extraction.
func (f *Feed) Digests(sample string) Digests {
	if len(f.Inputs) == 0 {
		return Digests{nothing[:], nothing[:]}
	}
	return f.digests()[sample]
}

var nothing = sha256.Sum256(nil)

func (f *Feed) hashSamples() map[string]Digests {
	samples := f.Inputs[0].source.Samples
	digests := make(map[string]Digests, len(samples))
	var whole, origin, numbers []byte
	for _, s := range samples {
		whole, origin, numbers = whole[:0], origin[:0], numbers[:0]
		for _, in := range f.Inputs {
			if in.Table != nil {
				rows, _ := in.rows() // a table's are in memory
				numbers = job.AppendRow(numbers, rows[s.ID].Values)
				continue
			}
			w, o := in.digests(s.ID)
			whole, origin = fmt.Appendln(whole, w), fmt.Appendln(origin, o)
		}
		w, o := sha256.Sum256(append(whole, numbers...)), sha256.Sum256(append(origin, numbers...))
		digests[s.ID] = Digests{w[:], o[:]}
	}
	return digests
}

// Fit fits the inputs on a fold's training samples. It leaves out those with nothing to learn, so it is often empty.
func (f *Feed) Fit(train []string) (Fit, error) {
	fit := Fit{}
	for i, in := range f.Inputs {
		var err error
		switch {
		case f.forms[i] == Vector && in.Table == nil:
			fit[in.Spec.Name], err = in.fit(train)
		case f.forms[i] == Maps && in.Kind.Form == Series:
			fit[in.Spec.Name] = in.firstChannels(train)
		}
		if err != nil {
			return nil, err
		}
	}
	return fit, nil
}

// Fill adds the inputs to a job that lists its samples. They must have been made.
func (f *Feed) Fill(d *job.Data, fit Fit) error {
	err := f.FillSparse(d, fit)
	if d.Sparse != nil {
		d.Features, d.Sparse = d.Sparse.Dense(), nil
	}
	return err
}

// FillSparse is Fill for a job that only a model reads. Its numbers take far less memory where most are zero.
func (f *Feed) FillSparse(d *job.Data, fit Fit) error {
	samples := make([]string, len(d.Inputs))
	for i, row := range d.Inputs {
		samples[i] = row.Sample
	}
	for i, in := range f.Inputs {
		if f.forms[i] != Files {
			continue
		}
		if err := in.fillRecordings(d); err != nil {
			return fmt.Errorf("input %s: %w", in.Spec.Name, err)
		}
	}
	for i, in := range f.Inputs {
		var err error
		switch f.forms[i] {
		case Vector:
			err = in.fillNumbers(d, fit[in.Spec.Name], samples)
		case Maps, Clips:
			err = in.fillTensors(d, fit[in.Spec.Name], f.tensors[i])
		}
		if err != nil {
			return fmt.Errorf("input %s: %w", in.Spec.Name, err)
		}
	}
	if d.Sparse != nil && len(d.Sparse.Columns) == 0 && d.Modalities == nil {
		return fmt.Errorf("the training samples give no numbers for %s", f.names())
	}
	return nil
}

func (f *Feed) names() string {
	var names []string
	for _, in := range f.Inputs {
		names = append(names, in.Spec.Name)
	}
	return english.And(names)
}

func (in *Input) fillNumbers(d *job.Data, fitted Fitted, samples []string) error {
	if in.Table != nil {
		fitted.Columns = in.Table.Columns
	}
	rows, err := in.cells(fitted, samples)
	if err != nil {
		return err
	}
	own := &job.Sparse{Columns: fitted.Columns, Samples: samples, Rows: rows}
	if !in.Kind.Bare {
		own.Columns = lists.Map(fitted.Columns, func(name string) string { return in.Spec.Name + "." + name })
	}
	d.Blocks = append(d.Blocks, job.Block{Input: in.Spec.Name, Columns: len(own.Columns)})
	if d.Sparse == nil {
		d.Sparse = own
		return nil
	}
	taken := Places(d.Sparse.Columns)
	for _, name := range own.Columns {
		if _, twice := taken[name]; twice {
			return fmt.Errorf("another input also has a column %q; rename that one", name)
		}
	}
	d.Sparse.Join(own)
	return nil
}

func (in *Input) fillTensors(d *job.Data, fitted Fitted, modalities []string) error {
	for _, name := range modalities {
		if in.Kind.Form == Series {
			name = in.Spec.Name
		}
		if slices.Contains(d.Modalities, name) || d.Raw && slices.Contains(spec.Recordings, name) {
			name = in.Spec.Name + "." + name
		}
		d.Modalities = append(d.Modalities, name)
	}
	for i := range d.Inputs {
		row := &d.Inputs[i]
		if err := in.checkChannels(row.Sample, fitted); err != nil {
			return err
		}
		paths := in.Paths(row.Sample)
		for _, name := range modalities {
			path := ""
			if j := slices.Index(in.Modalities, name); j >= 0 {
				path = paths[j]
			}
			row.Paths = append(row.Paths, path)
		}
	}
	return nil
}

// firstChannels returns the channels of the first training sample that has a series.
func (in *Input) firstChannels(train []string) Fitted {
	for _, sample := range train {
		for _, e := range in.bySample[sample] {
			if r := e.records[0]; r.Channels != nil {
				return Fitted{Columns: r.Channels}
			}
		}
	}
	return Fitted{}
}

// checkChannels refuses a sample whose spectral map would have other rows than the model's.
func (in *Input) checkChannels(sample string, fitted Fitted) error {
	if in.Kind.Form != Series {
		return nil
	}
	for _, e := range in.bySample[sample] {
		switch r := e.records[0]; {
		case r.RowOnly:
			return fmt.Errorf("sample %s is one row of numbers, and the model reads %s, which need many rows with a timestamp", sample, Maps)
		case !r.Missing && !slices.Equal(r.Channels, fitted.Columns):
			return fmt.Errorf("sample %s has other channels (%d) than the training samples (%d), and %s need the same in all",
				sample, len(r.Channels), len(fitted.Columns), Maps)
		}
	}
	return nil
}

func (in *Input) fillRecordings(d *job.Data) (err error) {
	bySample := map[string]datasets.Sample{}
	for _, s := range in.source.Samples {
		bySample[s.ID] = s
	}
	d.Raw, d.Sound = true, choosesSound(in.source.Samples)
	for i := range d.Inputs {
		s := bySample[d.Inputs[i].Sample]
		if s.Transcript, err = Words(s); err != nil {
			return err
		}
		d.Inputs[i].Raw = Cells(s, spec.Recordings, d.Sound)
	}
	return nil
}

// choosesSound reports whether any sample names a track or a channel.
func choosesSound(samples []datasets.Sample) bool {
	return slices.ContainsFunc(samples, func(s datasets.Sample) bool { return s.Sound != datasets.Sound{} })
}

// Cells returns what a sample has in some columns, then its job.SpanColumns as the samples file writes them, and then
// its job.SoundColumns if asked.
func Cells(s datasets.Sample, columns []string, sound bool) []string {
	var cells, pauses []string
	for _, column := range columns {
		cells = append(cells, Cell(s, column))
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	for _, pause := range s.Pauses {
		pauses = append(pauses, number(pause[0])+" to "+number(pause[1]))
	}
	end := ""
	if s.End != 0 {
		end = number(s.End)
	}
	cells = append(cells, number(s.Start), end, strings.Join(pauses, "; "))
	if sound {
		cells = append(cells, s.Sound.Cells()...)
	}
	return cells
}

// Recordings lists the files that a job of this feed may name, and that a container must therefore be shown.
func (f *Feed) Recordings() []string {
	var paths []string
	for i, in := range f.Inputs {
		for _, s := range in.source.Samples {
			if f.forms[i] == Files {
				paths = append(paths, FilesOf(s, spec.Media)...)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Phrase says what the model read, and how much of it was missing. It follows "read".
func (f *Feed) Phrase() string {
	var phrases []string
	for _, in := range f.Inputs {
		phrases = append(phrases, in.Phrase+" ("+in.Missing()+")")
	}
	if last := len(phrases) - 1; last > 1 { // they may have commas of their own
		phrases[last] = "and " + phrases[last]
		return strings.Join(phrases, "; ") + f.automaticPhrase()
	}
	return english.And(phrases) + f.automaticPhrase()
}
