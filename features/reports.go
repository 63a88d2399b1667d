package features

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/internal/english"
)

// Report says how much of one recording could be used.
type Report struct {
	Sample   string
	Modality string
	Missing  bool
	Usable   float64 // share of the frames
	Seconds  float64 // length of the recording
}

// Reports describes each modality of a sample, as far as it has been made.
func (in *Input) Reports(sample string) []Report {
	var reports []Report
	for _, e := range in.bySample[sample] {
		for _, r := range e.records {
			if !slices.Contains(in.Companions, r.Modality) {
				missing := r.Missing || e.Extract == nil && in.wordless(e)
				reports = append(reports, Report{sample, r.Modality, missing, r.Usable, r.Seconds})
			}
		}
	}
	return reports
}

// AllNotes lists what the user should know: the recipe's notes, and what extraction found.
func (in *Input) AllNotes() []string {
	var texts []string
	samples := map[string][]string{}
	for _, s := range in.source.Samples {
		for _, e := range in.bySample[s.ID] {
			for _, r := range e.records {
				for _, text := range r.Notes {
					if samples[text] == nil {
						texts = append(texts, text)
					}
					samples[text] = append(samples[text], s.ID)
				}
			}
		}
	}
	notes := slices.Clone(in.Notes)
	for _, text := range texts {
		notes = append(notes, SomeSamples(slices.Compact(samples[text]))+": "+text)
	}
	return notes
}

// SomeSamples counts samples, and names the first few.
func SomeSamples(ids []string) string {
	const named = 3
	switch {
	case len(ids) == 1:
		return "sample " + ids[0]
	case len(ids) <= named:
		return "samples " + strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%d samples (%s, ...)", len(ids), strings.Join(ids[:named], ", "))
}

const nothingMissing = "nothing missing"

// Missing says how much of the input the samples lack, and names none of them. It is known once the input has been
// made, and is then among the source's facts.
func (in *Input) Missing() string {
	if in.Table != nil {
		return emptyCells(in.Table.Values)
	}
	if in.transcriber != nil {
		in.automaticShare() // so that it is on record too
	}
	name := "missing\n" + hashOf(slices.Concat(in.Modalities, in.Entries(), []string{fmt.Sprint(len(in.source.Samples))})...)
	if known := in.source.recall(name); known != "" {
		return known
	}
	if len(in.pending()) > 0 || in.transcriber != nil && len(in.transcriber.pending()) > 0 {
		return "how much was missing is not on record"
	}
	text := in.missingModalities()
	in.source.Learn(name, text)
	return text
}

func emptyCells(rows [][]float64) string {
	var empty, all float64
	for _, row := range rows {
		all += float64(len(row))
		for _, x := range row {
			if math.IsNaN(x) {
				empty++
			}
		}
	}
	if empty == 0 {
		return nothingMissing
	}
	return percent(empty/all) + " of the values missing"
}

func (in *Input) missingModalities() string {
	present, usable := map[string]int{}, map[string]float64{}
	for _, s := range in.source.Samples {
		for _, r := range in.Reports(s.ID) {
			if !r.Missing {
				present[r.Modality]++
				usable[r.Modality] += r.Usable
			}
		}
	}
	// Modalities that come from one file lack the same, and are named together.
	var lacks []string
	modalities, n := map[string][]string{}, len(in.source.Samples)
	for _, modality := range in.Modalities {
		var parts []string
		if have := present[modality]; have < n {
			parts = append(parts, fmt.Sprintf("missing in %d of %d samples", n-have, n))
		}
		if lost := 1 - usable[modality]/float64(present[modality]); lost > 1e-9 {
			parts = append(parts, "lost in "+percent(lost)+" of the frames")
		}
		lack := strings.Join(parts, ", and ")
		if lack == "" || slices.Contains(in.Companions, modality) {
			continue
		}
		if modalities[lack] == nil {
			lacks = append(lacks, lack)
		}
		modalities[lack] = append(modalities[lack], modality)
	}
	if lacks == nil {
		return nothingMissing
	}
	if len(in.Modalities) > 1 {
		for i, lack := range lacks {
			lacks[i] = english.And(modalities[lack]) + " " + lack
		}
	}
	return strings.Join(lacks, "; ")
}

func percent(share float64) string {
	if share < 0.001 {
		return "under 0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
