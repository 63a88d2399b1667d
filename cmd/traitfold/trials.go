package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/run"
	"github.com/traitfold/traitfold/report/sheet"
	"github.com/traitfold/traitfold/search"
)

func init() { register(newTrialsCommand) }

func newTrialsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "trials EXPERIMENT",
		Short:   "List every trial",
		GroupID: groupRun,
		Long: `Trials lists each trial with its status, validation loss and parameters. The
table shows the tuned parameters, and marks each search's chosen trial with *.
CSV and JSON add the fixed parameters, the seed, the device, the image and the
message of a failure.`,
		Example: "  traitfold trials demo/experiment.yaml --model ridge --fold 1",
		Args:    cobra.ExactArgs(1),
	}
	pick, format := pickFlags(cmd, "level"), formatFlag(cmd)
	pick.Alone = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := openResults(cmd, args[0], *pick)
		if err != nil {
			return err
		}
		defer r.Close()
		columns := []string{"model", "task", "trained", "fold", "trial", "status", "loss", "seconds", "params"}
		if *format != sheet.Table {
			columns = append(columns, "chosen", "seed", "device", "image", "message")
		}
		var rows [][]any
		for _, s := range r.Searches {
			for _, t := range r.TrialsOf(s) {
				rows = append(rows, trialRow(s, t, *format == sheet.Table))
			}
		}
		if err := byTask(r, columns, rows, *format).Write(cmd.OutOrStdout(), *format); err != nil {
			return err
		}
		note(cmd, slices.Concat(r.Warnings.Lines(), run.Failures(r.Searches, nil))...)
		return nil
	}
	return cmd
}

func trialRow(s *experiments.Search, t search.Trial, brief bool) []any {
	var loss, seconds any
	if t.Status == search.Done {
		loss = t.Loss
	}
	if t.Status != search.Running {
		seconds = t.Seconds
	}
	best, ok := s.Chosen()
	chosen := ok && best.Number == t.Number
	row := []any{s.Model.Name, s.Task, string(s.Trained), s.Fold, t.Number, string(t.Status), loss, seconds}
	if !brief {
		params, _ := json.Marshal(t.Params.With(nil)) // they were read from JSON
		return append(row, json.RawMessage(params), chosen, t.Seed, t.Device, t.ImageID, t.Message)
	}
	if chosen {
		row[5] = string(t.Status) + "*"
	}
	tuned := ""
	for _, name := range s.Model.Search.Names() {
		if len(s.Model.Search[name].Values) > 0 || s.Model.Search[name].Integer {
			tuned += fmt.Sprintf("%s=%v ", name, t.Params[name])
		} else {
			tuned += fmt.Sprintf("%s=%.3g ", name, t.Params.Float(name))
		}
	}
	return append(row, tuned)
}
