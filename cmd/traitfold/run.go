package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/run"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/report"
	"github.com/traitfold/traitfold/report/sheet"
	"github.com/traitfold/traitfold/runners"
)

func init() { register(newRunCommand) }

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run EXPERIMENT",
		Short:   "Train what is left to train, then print the tables",
		GroupID: groupRun,
		Long: `Run checks the study, makes the folds and features if they are not stored, and
tunes each model for each task, level and fold. Trials that are stored are not
run again, so the same command resumes a run that was stopped.

It exits 3, and trains nothing, if the audit fails on the study or the folds.
It also exits 3 if a search or a trial failed. The next run tries those again.`,
		Example: `  traitfold run demo/experiment.yaml
  traitfold run demo/experiment.yaml --dry-run
  traitfold run demo/experiment.yaml --model ridge --fold 3`,
		Args: cobra.ExactArgs(1),
	}
	pick, format, readSettings := pickFlags(cmd, "level"), tableFormatFlag(cmd), settingsFlags(cmd)
	dry := cmd.Flags().Bool("dry-run", false, "count the trainings, and do none")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := readSettings()
		if err != nil {
			return err
		}
		options := experiments.Options{Recordings: true, DryRun: *dry, Weights: settings.Weights}
		e, err := openExperiment(cmd, args[0], options, *pick, false)
		if err != nil {
			return err
		}
		if *dry {
			say := func(line string) { note(cmd, line) }
			return dryRun(cmd, e, run.Options{Pick: *pick, Settings: settings, Note: say}, *format)
		}
		return train(cmd, e, *pick, settings, *format)
	}
	return cmd
}

// train trains the picked searches, and prints the tables of all that is finished.
func train(cmd *cobra.Command, e *experiments.Experiment, pick experiments.Selection, settings runners.Settings, format string) error {
	start, bar := time.Now(), newProgress(cmd.ErrOrStderr())
	summary, err := run.Run(cmd.Context(), e, run.Options{
		Pick: pick, Settings: settings, Version: version(), Note: bar.note, Progress: bar.show,
	})
	bar.close()
	if cmd.Context().Err() != nil {
		note(cmd, "all that had finished is kept; the same command does the rest")
	}
	if err != nil {
		return err
	}
	if summary.Trained > 0 {
		note(cmd, fmt.Sprintf("trained %s in %s", english.Count(summary.Trained, "trial", "trials"), duration(time.Since(start))))
	} else if len(summary.Failures) == 0 {
		note(cmd, "nothing left to train")
	}
	r, err := e.Results(cmd.Context(), experiments.Selection{})
	if err != nil {
		return err
	}
	defer r.Close()
	predictions, err := r.Predictions()
	if err == nil {
		err = writeScores(cmd, report.Score(e, predictions, report.View{}, r.Footnotes()), format)
	}
	if err == nil && len(summary.Failures) > 0 {
		err = findingsError{errors.New(strings.Join(summary.Failures, "\n"))}
	}
	return err
}

func dryRun(cmd *cobra.Command, e *experiments.Experiment, options run.Options, format string) error {
	searches, err := e.Plan(cmd.Context(), options.Pick, options.Settings, options.Note)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, c := range experiments.Tally(searches, func(s *experiments.Search) any { return s.Model }) {
		rows = append(rows, []any{c.First.Model.Name, c.Searches, c.Budget, c.Left, c.First.Environment.Device})
	}
	counts := sheet.Sheet{Columns: []string{"model", "searches", "trainings", "left", "device"}, Rows: slices.Values(rows)}
	if err := counts.Write(cmd.OutOrStdout(), format); err != nil {
		return err
	}
	say := func(line string) { fmt.Fprintln(cmd.OutOrStdout(), line) }
	if format != sheet.Table {
		say = func(line string) { note(cmd, line) }
	}
	// The baseline is an average, not a training.
	searches = slices.DeleteFunc(searches, (*experiments.Search).IsBaseline)
	left := run.Remaining(searches, options.Settings.Workers)
	say(fmt.Sprintf("%s left, besides the baseline%s", english.Count(left.Total, "training", "trainings"), timeLeft(left)))
	if left.Total > 0 && (left.AtLeast || left.Left == 0) {
		say("a model's time is known once it has stored trials: try --fold 1 first")
	}
	pending := slices.DeleteFunc(slices.Clone(searches), func(s *experiments.Search) bool { return s.Left() == 0 })
	inputs := experiments.InputsOf(experiments.ModelsOf(pending))
	for _, in := range inputs {
		if backlog := in.Backlog(); backlog.Samples > 0 {
			say(fmt.Sprintf("input %s is to be made for %s (%.1f MB of recordings)",
				in.Spec.Name, english.Count(backlog.Samples, "sample", "samples"), float64(backlog.Read)/1e6))
		}
		note(cmd, in.AllNotes()...)
	}
	if disk := features.Disk(inputs); disk > 0 {
		say("that needs about " + run.Size(disk) + " of disk in " + e.Spec.CacheDir())
	}
	for _, m := range features.Downloads(inputs) {
		size := "of unknown size"
		if m.Bytes > 0 {
			size = "about " + run.Size(m.Bytes)
		}
		say(fmt.Sprintf("it would download %s (licence: %s), %s", m.Name, m.Licence, size))
	}
	replaced, err := run.Replacements(cmd.Context(), e, searches)
	for _, line := range replaced {
		say(line)
	}
	return errors.Join(err, run.CheckDecoder(cmd.Context(), inputs, options.Settings))
}
