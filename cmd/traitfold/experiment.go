package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/experiments"
)

// pickFlags adds the flags that narrow a command to some searches. levelFlag names the one for the trained level.
func pickFlags(cmd *cobra.Command, levelFlag string) *experiments.Selection {
	var pick experiments.Selection
	cmd.Flags().StringSliceVar(&pick.Models, "model", nil, "only these `models`")
	cmd.Flags().StringSliceVar(&pick.Tasks, "task", nil, "only these `tasks`")
	cmd.Flags().StringSliceVar(&pick.Trained, levelFlag, nil, "only models trained at these `levels`")
	cmd.Flags().IntSliceVar(&pick.Folds, "fold", nil, "only these `folds`, counted from 1")
	return &pick
}

// openExperiment opens an experiment, and checks a selection against it. Commands that work on the study say what
// was read; those that only read results pass quiet.
func openExperiment(cmd *cobra.Command, path string, options experiments.Options, pick experiments.Selection, quiet bool) (*experiments.Experiment, error) {
	options.Note = func(line string) { note(cmd, line) }
	e, err := experiments.Open(path, options)
	if err != nil {
		return nil, err
	}
	if err := e.Check(pick); err != nil {
		return nil, usageError{err}
	}
	if !quiet {
		note(cmd, slices.Concat(e.Study.Notes, e.Notes())...)
	}
	if e.Study.Synthetic {
		note(cmd, fmt.Sprintf("%s: the data are synthetic", e.Spec.Name))
	}
	return e, nil
}

// openResults opens the stored results of an experiment for reading. Close them when done.
func openResults(cmd *cobra.Command, path string, pick experiments.Selection) (*experiments.Results, error) {
	settings, err := machineSettings()
	if err != nil {
		return nil, err
	}
	e, err := openExperiment(cmd, path, experiments.Options{Weights: settings.Weights}, pick, true)
	if err != nil {
		return nil, err
	}
	return e.Results(cmd.Context(), pick)
}

// finished returns the chosen predictions, and refuses results that have none.
func finished(r *experiments.Results) ([]experiments.Predictions, error) {
	predictions, err := r.Predictions()
	if err == nil && len(predictions) == 0 {
		lines := append(r.Warnings.Lines(), fmt.Sprintf("%s has no finished search to show; 'traitfold run %s' trains what is left", r.Spec.Name, r.Spec.Path))
		err = fmt.Errorf("%s", strings.Join(lines, "\n"))
	}
	return predictions, err
}
