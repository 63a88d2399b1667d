package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/run"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/predict"
	"github.com/traitfold/traitfold/report/sheet"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/spec"
)

func init() { register(newFitCommand) }

func newFitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fit EXPERIMENT --model NAME -o FILE",
		Short:   "Train one final model on everyone, and write it to a file",
		GroupID: groupResults,
		Long: `Fit trains a model once more, on everyone, with the settings that its searches
chose. 'traitfold predict' and 'traitfold evaluate' take the file on any
machine, without the study. It holds a card with the study's size, the inputs
and the cross-validated scores, and no id, answer or recording.

It uses the first task and level that has been trained, unless the flags pick
another, and runs on this machine's CPU.`,
		Example: `  traitfold fit demo --model ridge -o ridge.traitfold
  traitfold predict ridge.traitfold demo/openface/s01_p001.csv`,
		Args: cobra.ExactArgs(1),
	}
	model := cmd.Flags().String("model", "", "the `name` of the model")
	task := cmd.Flags().String("task", "", "the `task` to train on")
	level := cmd.Flags().String("level", "", "the `level` to train at; nuance predicts facets and traits too")
	output := cmd.Flags().StringP("output", "o", "", "the `file` to write")
	readSettings := settingsFlags(cmd, "workers", "weights")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *model == "" || *output == "":
			return usageError{errors.New("name the model with --model, and the file to write with -o")}
		case strings.EqualFold(*model, spec.Baseline):
			return usageError{errors.New("the baseline is the training mean, which every model file holds; name another model")}
		}
		given := func(word string) []string {
			return slices.DeleteFunc([]string{word}, func(w string) bool { return w == "" })
		}
		pick := experiments.Selection{Models: given(*model), Alone: true, Tasks: given(*task), Trained: given(*level)}
		r, options, done, err := openModels(cmd, args[0], pick, readSettings)
		if err != nil {
			return err
		}
		defer r.Close()
		endings := []string{predict.Extension}
		if predict.IsFile(*output) {
			endings = append(endings, strings.ToLower(filepath.Ext(*output)))
		}
		var card *predict.Card
		err = writeOutput(*output, func(w io.Writer) (err error) {
			card, err = predict.Fit(cmd.Context(), r, options, w)
			return err
		}, endings...)
		done()
		if err != nil {
			return err
		}
		note(cmd, "wrote "+*output)
		if card.Model.Kind == spec.Command {
			note(cmd, "the file holds your program, and all that it saved in out/; check that those hold nothing of a person")
		}
		return writeCard(cmd.OutOrStdout(), card)
	}
	return cmd
}

// openModels opens results whose models are to be applied, with options that show progress until done is called.
func openModels(cmd *cobra.Command, path string, pick experiments.Selection, readSettings func() (runners.Settings, error)) (
	r *experiments.Results, options run.Options, done func(), err error,
) {
	settings, err := readSettings()
	if err != nil {
		return nil, options, nil, err
	}
	e, err := openExperiment(cmd, path, experiments.Options{Weights: settings.Weights}, pick, true)
	if err != nil {
		return nil, options, nil, err
	}
	if r, err = e.Results(cmd.Context(), pick); err != nil {
		return nil, options, nil, err
	}
	options, done = withProgress(cmd, settings)
	return r, options, done, nil
}

func withProgress(cmd *cobra.Command, settings runners.Settings) (options run.Options, done func()) {
	bar := newProgress(cmd.ErrOrStderr())
	return run.Options{Settings: settings, Version: version(), Note: bar.note, Progress: bar.show}, bar.close
}

// allowFlag adds the flag that consents to a model file's commands, and returns a function that opens such a file.
func allowFlag(cmd *cobra.Command) func(path string, options run.Options) (*predict.File, error) {
	allow := cmd.Flags().String("allow", "", "run a model file's programs; the refusal shows them, and this `code`")
	return func(path string, o run.Options) (*predict.File, error) {
		return predict.Open(path, predict.Use{Allow: *allow, Weights: o.Settings.Weights, Version: o.Version, Note: o.Note})
	}
}

func writeCard(w io.Writer, c *predict.Card) error {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(sheet.Wrap(fmt.Sprintf(format, args...)))
	}
	m, study := c.Model, c.Study
	line("Model: %s (%s), trained at %s level, by traitfold %s", m.Name, m.Kind, m.Trained, c.Traitfold)
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(m.Params)) {
		settings = append(settings, fmt.Sprint(name, " ", m.Params[name]))
	}
	if settings != nil {
		line("Settings: %s", strings.Join(settings, ", "))
	}
	line("Study: %s%s, with %s and %s; %s", study.Name, datasets.InTask(", ", study.Task),
		english.Count(study.People, "person", "people"), english.Count(study.Samples, "sample", "samples"), study.Inventory.Title)
	if study.HeldOut > 0 {
		line("Of those people, %d were the program's validation part.", study.HeldOut)
	}
	for _, in := range c.Inputs {
		line("Input %s: %s", in.Name, in.Phrase)
	}
	var pretrained []string
	for _, file := range c.Weights {
		if !slices.Contains(pretrained, file.Model) {
			pretrained = append(pretrained, file.Model)
		}
	}
	if pretrained != nil {
		line("Needs the pretrained %s, whose files are checked by their hashes.", english.And(pretrained))
	}
	for _, command := range c.Commands() {
		line("The %s.", command)
	}
	for _, caveat := range cardCaveats(c) {
		line("%s", caveat)
	}
	line("Intended use: %s", c.IntendedUse)
	line("")
	line("Cross-validated in %s, on %s:", english.Count(study.Folds, "fold", "folds"), english.Count(study.Tested, "person", "people"))
	if _, err := io.WriteString(w, text.String()); err != nil {
		return err
	}
	return cardScores(c).Write(w, sheet.Table)
}

func cardCaveats(c *predict.Card) []string {
	if c.Study.Synthetic {
		return append(slices.Clone(c.Caveats), "The model learned from synthetic data, and says nothing about real people.")
	}
	return c.Caveats
}

func cardScores(c *predict.Card) sheet.Sheet {
	shown := []*scoring.Metric{scoring.MSE, scoring.PCC, scoring.R2, scoring.Skill}
	columns := []string{"trait"}
	for _, m := range shown {
		columns = append(columns, m.Title)
	}
	var rows [][]any
	for i, s := range c.Scores {
		if i == 0 || s.Target != c.Scores[i-1].Target {
			rows = append(rows, make([]any, len(columns)))
			rows[len(rows)-1][0] = s.Target
		}
		if j := slices.Index(shown, scoring.MetricNamed(s.Metric)); j >= 0 {
			rows[len(rows)-1][1+j] = s.Value
		}
	}
	return sheet.Sheet{Columns: columns, Rows: slices.Values(rows), Decimals: 3}
}
