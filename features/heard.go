package features

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/spec"
)

// An input of the form Text is a transcriber: it writes the transcripts that samples lack, and other inputs read them.
// Those see a sample whose transcript is a file in the transcriber's cache entry. The entry's name stands for the file's
// hash, so they can be planned before it is there, and after it has gone.

// TextEncoder is the kind of input that turns a transcript into numbers for a model that names no other.
const TextEncoder = "text"

// automatic is the stamp of a file that a transcriber writes.
const automatic = "automatic"

// Heard returns what a model reads that lists some inputs. Those that read transcripts get the listed transcriber, or
// else the experiment's, which may be nil. Where nothing else would read a listed one, the encoder takes its place.
func Heard(listed []spec.Input, transcriber *spec.Input, encoder spec.Input) []spec.Input {
	inputs := slices.DeleteFunc(slices.Clone(listed), Transcribes)
	if i := slices.IndexFunc(listed, Transcribes); i >= 0 {
		transcriber = &listed[i]
		reads := func(in spec.Input) bool { return readsText(in) && Lookup(in.Kind).Form != Clips }
		if !slices.ContainsFunc(inputs, reads) {
			inputs = slices.Insert(inputs, i, encoder)
		}
	}
	for i := range inputs {
		if readsText(inputs[i]) {
			inputs[i].Transcriber = transcriber
		}
	}
	return inputs
}

// Transcribes reports whether an input is a transcriber.
func Transcribes(in spec.Input) bool {
	kind := Lookup(in.Kind)
	return kind != nil && kind.Form == Text
}

func readsText(in spec.Input) bool {
	return slices.Contains(Lookup(in.Kind).complete(in).Reads, spec.Transcript)
}

// Untranscribed reports whether a sample has sound, and no transcript.
func Untranscribed(s datasets.Sample) bool { return SoundOf(s) != "" && !Has(s, spec.Transcript) }

// WithTranscribers lists some inputs, each once, and each after the transcriber that must be made before it.
func WithTranscribers(inputs []*Input) []*Input {
	var all []*Input
	for _, in := range inputs {
		for _, needed := range []*Input{in.transcriber, in} {
			if needed != nil && !slices.Contains(all, needed) {
				all = append(all, needed)
			}
		}
	}
	return all
}

// openTranscriber opens a transcriber once, however many inputs rest on it.
func (s *Source) openTranscriber(ctx context.Context, declared spec.Input) (*Input, error) {
	key, err := json.Marshal(declared)
	if known, ok := s.transcribers.Load(string(key)); ok || err != nil {
		in, _ := known.(*Input)
		return in, err
	}
	in, err := plan(ctx, s, declared)
	if err == nil {
		s.transcribers.Store(string(key), in)
	}
	return in, err
}

// openHearing opens an input of samples whose missing transcripts its transcriber writes.
func (s *Source) openHearing(ctx context.Context, declared spec.Input) (*Input, error) {
	transcriber, err := s.openTranscriber(ctx, *declared.Transcriber)
	if err != nil {
		return nil, err
	}
	in, err := plan(ctx, transcriber.hearing(), declared)
	if err == nil && in.automaticSamples() != nil {
		in.transcriber = transcriber
	}
	return in, err
}

// hearing returns a transcriber's source, with what it writes as the samples' transcripts.
func (in *Input) hearing() *Source {
	heard := map[string]*entry{}
	view := in.source.transcribed(func(sample string) string {
		e := in.bySample[sample][0]
		path := in.source.Cache.text(e.name, in.Modalities[0])
		heard[path] = e
		return path
	})
	view.heard = heard
	return view
}

// transcribed returns a view of the source in which each sample with sound has a transcript, if need be at a path.
func (s *Source) transcribed(path func(sample string) string) *Source {
	view := &Source{
		Samples: slices.Clone(s.Samples), People: s.People, Table: s.Table, Spectral: s.Spectral, Home: s.Home, Cache: s.Cache,
		Weights: s.Weights, Download: s.Download, Recall: s.Recall, Program: s.Program, Settled: s.Settled, whole: s.root(),
	}
	for i, sample := range view.Samples {
		if Untranscribed(sample) {
			view.Samples[i].Transcript, view.Samples[i].TranscriptFile = "", path(sample.ID)
		}
	}
	return view
}

// automaticFile describes a transcript that a transcriber writes. A batch has only its path to go by.
func (s *Source) automaticFile(path string) (file, bool) {
	name, cached := s.Cache.entryOf(path)
	if !cached || s.heard == nil {
		return file{}, false
	}
	f := file{digest: name, stamp: automatic}
	if e := s.heard[path]; e != nil {
		f.origin = e.origin
	}
	return f, true
}

// automaticSamples lists the samples whose automatic transcript the input reads.
func (in *Input) automaticSamples() (ids []string) {
	for _, p := range in.Pieces {
		if slices.ContainsFunc(p.Sources, func(path string) bool { return in.source.heard[path] != nil }) {
			ids = append(ids, p.Sample)
		}
	}
	return ids
}

// wordless reports whether an entry reads an automatic transcript in which nobody speaks.
func (in *Input) wordless(e *entry) bool {
	return slices.ContainsFunc(e.Sources, func(path string) bool {
		heard := in.source.heard[path]
		return heard != nil && heard.made && heard.records[0].Missing
	})
}

// automaticPhrase says how many of the transcripts that a model read were automatic. It ends a sentence.
func (f *Feed) automaticPhrase() string {
	for _, in := range f.Inputs {
		if in.transcriber != nil {
			return fmt.Sprintf("; %s were automatic, by %s", in.automaticShare(), in.transcriber.Phrase)
		}
	}
	return ""
}

// automaticShare counts the automatic transcripts that have words. The count is kept as a fact, to outlive the cache.
func (in *Input) automaticShare() string {
	total := len(in.source.Samples)
	name := "automatic\n" + hashOf(append(in.Entries(), fmt.Sprint(total))...)
	if known := in.source.recall(name); known != "" {
		return known
	}
	if len(in.transcriber.pending()) > 0 {
		return "some transcripts"
	}
	spoken := slices.DeleteFunc(in.automaticSamples(), func(id string) bool {
		return in.transcriber.bySample[id][0].records[0].Missing
	})
	share := fmt.Sprintf("the transcripts of %d of %d samples", len(spoken), total)
	in.source.Learn(name, share)
	return share
}

// Words returns a sample's transcript. An automatic one must have been made.
func Words(s datasets.Sample) (string, error) {
	if s.Transcript == "" && s.TranscriptFile != "" {
		return datasets.ReadTranscript(s.TranscriptFile)
	}
	return strings.TrimSpace(s.Transcript), nil
}

// Transcripts returns each sample's words: its own, or those of the transcriber, which must have been made.
func (in *Input) Transcripts() ([]string, error) {
	texts := make([]string, len(in.source.Samples))
	for i, s := range in.hearing().Samples {
		var err error
		if texts[i], err = Words(s); err != nil {
			return nil, err
		}
	}
	return texts, nil
}
