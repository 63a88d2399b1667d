package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/predict"
	"github.com/traitfold/traitfold/report/sheet"
)

func init() { register(newPredictCommand) }

func newPredictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "predict EXPERIMENT|MODEL FILE...",
		Short:   "Score new recordings with a trained model",
		GroupID: groupResults,
		Long: `Predict scores each file, with a 90% interval from the model's errors on test
people. Of an experiment, it averages every fold's chosen trial, for the first
model, task and level that has been trained, unless the flags pick another.
A model file from 'traitfold fit' needs no study; alone, it prints its card.

Name one file for each sample, of what the model learned from: a video, a sound
file, OpenFace's output or a .txt transcript. Its namesakes are read too, so
talk.txt goes with talk.mp4. Of a table of features, each row is scored.

A note names each one that is far from the training data. The scores are
research estimates, unfit for decisions about a person.`,
		Example: `  traitfold predict demo demo/openface/s01_p001.csv
  traitfold predict videos/experiment.yaml talk.mp4 --transcript "Hi, all"
  traitfold predict ridge.traitfold demo/openface/s01_p002.csv`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && predict.IsFile(args[0]) {
				return nil
			}
			return cobra.MinimumNArgs(2)(cmd, args)
		},
	}
	pick, format, readSettings := pickFlags(cmd, "level"), formatFlag(cmd), settingsFlags(cmd, "workers", "weights")
	openFile := allowFlag(cmd)
	cmd.Flags().Lookup("model").Usage = "use the first of these `models`"
	var request predict.Request
	cmd.Flags().StringVar(&request.Transcript, "transcript", "", "the `words` spoken in the one video, or a .txt file of them")
	cmd.Flags().StringVar(&request.Partner, "partner", "", "the partner's `recording`, for the one file")

	fromFolds := func(path string) error {
		r, options, done, err := openModels(cmd, path, *pick, readSettings)
		if err != nil {
			return err
		}
		defer r.Close()
		request.Options = options
		estimates, err := predict.Folds(cmd.Context(), r, request)
		done()
		if err != nil {
			return err
		}
		source := "the mean of " + english.Count(estimates.Folds, "fold", "folds")
		return writeEstimates(cmd, estimates, *format, source, append(lowerLevels(r, estimates), r.Warnings.Lines()...))
	}
	fromFile := func(path string) error {
		if !pick.PicksAll() {
			return usageError{errors.New("a model file holds one model, so --model, --task, --level and --fold do not go with it")}
		}
		settings, err := readSettings()
		if err != nil {
			return err
		}
		options, done := withProgress(cmd, settings)
		file, err := openFile(path, options)
		if err != nil {
			return err
		}
		defer file.Close()
		if len(request.Files) == 0 {
			return writeCard(cmd.OutOrStdout(), &file.Card)
		}
		request.Options = options
		estimates, err := file.Predict(cmd.Context(), request)
		done()
		if err != nil {
			return err
		}
		source := fmt.Sprintf("fitted on %d people of the study %q", file.Study.People, file.Study.Name)
		return writeEstimates(cmd, estimates, *format, source, cardCaveats(&file.Card))
	}
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		request.Files = args[1:]
		if len(request.Files) > 1 && request.Transcript+request.Partner != "" {
			return usageError{errors.New("--transcript and --partner go with one file")}
		}
		if datasets.NamesTranscript(request.Transcript) {
			if request.Transcript, err = datasets.ReadTranscript(request.Transcript); err != nil {
				return err
			}
		}
		if predict.IsFile(args[0]) {
			return fromFile(args[0])
		}
		return fromFolds(args[0])
	}
	return cmd
}

// lowerLevels points to the lowest level that the same model was also trained at.
func lowerLevels(r *experiments.Results, of *predict.Estimates) []string {
	for _, s := range slices.Backward(r.Searches) {
		if s.Model.Name == of.Model && s.Task == of.Task && s.Finished() && of.Trained.Above(s.Trained) {
			return []string{fmt.Sprintf("--level %s uses the model that also predicts below the %s level.", s.Trained, of.Trained)}
		}
	}
	return nil
}

func writeEstimates(cmd *cobra.Command, estimates *predict.Estimates, format, source string, caveats []string) error {
	if err := estimateSheet(estimates, format).Write(cmd.OutOrStdout(), format); err != nil {
		return err
	}
	note(cmd, fmt.Sprintf("Model %s%s, trained at %s level; %s.",
		estimates.Model, datasets.InTask(", ", estimates.Task), estimates.Trained, source))
	switch tested := english.Count(estimates.Tested, "person", "people"); {
	case slices.ContainsFunc(estimates.Targets, func(t predict.Target) bool { return t.Margin != nil }):
		note(cmd, fmt.Sprintf("For %d%% of people like the study's, the true score lies in the interval, going by the %s tested.",
			predict.Coverage, tested))
	case estimates.Tested > 0:
		note(cmd, fmt.Sprintf("With %s tested, there is no telling how far off these are, and so no interval.", tested))
	}
	note(cmd, caveats...)
	note(cmd, farNotes(estimates.Rows)...)
	note(cmd, "These are research estimates, unfit for decisions about a person.")
	return nil
}

// farNotes names the first few rows that are far from the training data, and counts the others.
func farNotes(rows []predict.Estimate) (notes []string) {
	const most = 5
	for _, row := range rows {
		if row.Far.Is() {
			notes = append(notes, fmt.Sprintf("%s is far from the training data, so do not rely on its scores: %s",
				estimateName(row), row.Far))
		}
	}
	if len(notes) > most {
		return append(notes[:most], fmt.Sprintf("In all, %d of the %d are that far; check their units and how they were made.",
			len(notes), len(rows)))
	}
	return notes
}

func estimateName(estimate predict.Estimate) string {
	if estimate.Sample == "" {
		return estimate.File
	}
	return estimate.File + ": " + estimate.Sample
}

// estimateSheet has a row for each sample: the traits, their SD over the folds, the model, the traits' intervals, and
// then any facets and items with theirs. That would be too wide for a table, which has a row for each target.
func estimateSheet(estimates *predict.Estimates, format string) sheet.Sheet {
	if format == sheet.Table {
		return estimateTable(estimates)
	}
	var columns []string
	var rows [][]any
	for _, e := range estimates.Rows {
		var row []any
		add := func(column, suffix string, cell any) {
			row = append(row, cell)
			if rows == nil {
				columns = append(columns, column+suffix)
			}
		}
		addTraits := func(suffix string, values []float64) {
			for j, t := range estimates.Targets {
				if t.Level == aggregation.Trait {
					add(t.Name, suffix, values[j])
				}
			}
		}
		add("file", "", e.File)
		addTraits("", e.Mean)
		addTraits("_sd", e.SD)
		add("sample", "", e.Sample)
		add("model", "", estimates.Model)
		add("task", "", estimates.Task)
		add("trained", "", string(estimates.Trained))
		add("folds", "", estimates.Folds)
		for j, t := range estimates.Targets {
			if t.Level != aggregation.Trait {
				add(t.Name, "", e.Mean[j])
			}
			add(t.Name, "_low", e.Low[j])
			add(t.Name, "_high", e.High[j])
		}
		rows = append(rows, row)
	}
	return sheet.Sheet{Columns: columns, Rows: slices.Values(rows)}
}

func estimateTable(estimates *predict.Estimates) sheet.Sheet {
	var rows [][]any
	for _, e := range estimates.Rows {
		for j, target := range estimates.Targets {
			var interval any
			if !math.IsNaN(e.Low[j]) {
				interval = fmt.Sprintf("%.2f to %.2f", e.Low[j], e.High[j])
			}
			rows = append(rows, []any{estimateName(e), target.Name, e.Mean[j], interval})
		}
	}
	columns := []string{"file", "target", "estimate", fmt.Sprint(predict.Coverage, "% interval")}
	return sheet.Sheet{Columns: columns, Rows: slices.Values(rows), Decimals: 2}
}
