package bundle

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/spec"
)

// tablesDir holds the study's own files, within studyDir. The code of command models lies beside it.
const tablesDir = "tables"

func inStudy(names ...string) string { return path.Join(studyDir, path.Join(names...)) }

// writeStudy adds a folder that runs as it is. The tables are written from what was read, not copied, so that
// columns which traitfold does not read, such as names and addresses, stay behind.
func (x *exporter) writeStudy() {
	file := publicSpec(x.Experiment)
	file.Split.Given, file.Split.File = false, path.Join(tablesDir, foldsFile)
	file.Data = spec.Data{Participants: path.Join(tablesDir, "participants.csv"), Samples: path.Join(tablesDir, samplesFile), Synthetic: x.Study.Synthetic}
	levels := x.Study.Levels // ready scores, or else the answers that all others follow from
	if len(x.Study.Key.Items) > 0 {
		levels = []aggregation.Level{aggregation.Nuance}
		file.Data.Inventory, file.Data.Items = x.Study.Key.Name, spec.Words{"item{n}"}
		file.Data.Coding, file.Data.Agree = string(aggregation.Raw), spec.High
	} else {
		file.Data.Inventory, file.Data.Traits = x.Study.Key.Source, x.Study.Targets(aggregation.Trait)
	}
	for _, f := range x.Study.Files {
		if f.Role == "key" {
			file.Data.Inventory = path.Join(tablesDir, "key"+filepath.Ext(f.Path))
			x.copy(inStudy(file.Data.Inventory), f.Path, ordinaryFile)
		}
	}
	if x.Study.Unit == job.PerSample {
		x.writePeople(file.Data.Participants, nil)
		x.writeSamples(file.Data.Samples, levels)
	} else {
		x.writePeople(file.Data.Participants, levels)
		x.writeSamples(file.Data.Samples, nil)
	}
	if t := x.Study.Features; t != nil {
		file.Data.Features = path.Join(tablesDir, "features.csv")
		rows := make([][]any, len(t.Samples))
		for i, sample := range t.Samples {
			rows[i] = append([]any{sample}, lists.Map(t.Values[i], anyOf)...)
		}
		x.rows(inStudy(file.Data.Features), append([]string{"sample"}, t.Columns...), rows)
	}
	text, err := yamlOf(file)
	x.fail(err)
	x.bytes(inStudy(experimentFile), zip.Deflate, text)
	x.bytes(inStudy(file.Split.File), zip.Deflate, x.FoldsCSV())
	x.writeCode()
}

func (x *exporter) withTargets(columns []string, levels []aggregation.Level) []string {
	for _, level := range levels {
		columns = slices.Concat(columns, x.Study.Targets(level))
	}
	return columns
}

func (x *exporter) withLabels(row []any, labels map[aggregation.Level][]float64, levels []aggregation.Level) []any {
	for _, level := range levels {
		if labels == nil {
			row = append(row, make([]any, len(x.Study.Targets(level)))...)
		}
		row = append(row, lists.Map(labels[level], anyOf)...)
	}
	return row
}

func (x *exporter) writePeople(name string, levels []aggregation.Level) {
	var rows [][]any
	for _, id := range x.people.ids {
		p := x.Study.Participant(id)
		rows = append(rows, x.withLabels([]any{p.ID, p.Age, p.Gender}, p.Labels, levels))
	}
	x.rows(inStudy(name), x.withTargets([]string{"participant", "age", "gender"}, levels), rows)
}

func (x *exporter) writeSamples(name string, levels []aggregation.Level) {
	packed := map[string]string{"": ""}
	gone := 0
	var rows [][]any
	for _, s := range x.Study.Samples {
		row := []any{s.ID, s.Participant, s.Partner, s.Session, s.Task, s.Split}
		for _, from := range []string{s.OpenFace, s.Audio, s.Video, s.TranscriptFile} {
			if _, ok := packed[from]; !ok {
				packed[from] = fmt.Sprintf("recordings/%d%s", len(packed), filepath.Ext(from))
				if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
					gone++
				} else if s.Recoded && from == s.TranscriptFile { // the bundle's study is all UTF-8
					x.bytes(inStudy(tablesDir, packed[from]), zip.Deflate, []byte(s.Transcript))
				} else {
					x.copy(inStudy(tablesDir, packed[from]), from, ordinaryFile)
				}
			}
			row = append(row, packed[from])
		}
		if s.TranscriptFile == "" {
			row[len(row)-1] = s.Transcript
		}
		var end any
		if s.End > 0 {
			end = s.End
		}
		pauses := lists.Map(s.Pauses, func(p [2]float64) string { return fmt.Sprintf("%v to %v", p[0], p[1]) })
		sound := s.Sound.Cells()
		row = append(row, s.Start, end, strings.Join(pauses, "; "), sound[0], sound[1])
		rows = append(rows, x.withLabels(row, s.Labels, levels))
	}
	if gone > 0 {
		x.note(fmt.Sprintf("the study is packed without %s, so it cannot be trained again",
			english.Count(gone, "recording that is gone", "recordings that are gone")))
	}
	columns := slices.Concat(sampleColumns, []string{"openface", "audio", "video", "transcript", "start", "end", "pauses"},
		datasets.SoundColumns)
	x.rows(inStudy(name), x.withTargets(columns, levels), rows)
}

// writeCode adds the files of command models and inputs that lie in the experiment's folder.
func (x *exporter) writeCode() {
	home, err := filepath.Abs(x.Spec.Dir())
	x.fail(err)
	packed := map[string]bool{}
	programs := slices.Clone(x.Spec.Models)
	for _, name := range x.Spec.InputNames() {
		in := x.Spec.Inputs[name]
		programs = append(programs,
			spec.Model{Name: name, Kind: in.Kind, Command: in.Command, Image: in.Image, Files: in.Files})
	}
	for _, m := range programs {
		code, err := runners.ReadCode(x.Spec, m)
		x.fail(err)
		for _, f := range code.Files {
			name := filepath.Clean(strings.TrimPrefix(f.Path, home+"/"))
			if !filepath.IsLocal(name) || packed[name] {
				continue
			}
			mode := os.FileMode(ordinaryFile)
			if info, err := os.Stat(filepath.Join(home, name)); err == nil && info.Mode()&0o100 != 0 {
				mode = executable
			}
			x.copy(inStudy(name), filepath.Join(home, name), mode)
			packed[name] = true
		}
	}
}
