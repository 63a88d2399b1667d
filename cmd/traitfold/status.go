package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/clean"
	"github.com/traitfold/traitfold/experiments/run"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/report/sheet"
)

func init() { register(newStatusCommand) }

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status EXPERIMENT",
		Short:   "Show how far an experiment is",
		GroupID: groupRun,
		Long: `Status counts, for each model, task and level, the folds whose search has
finished, and the trials by status. It says how much of the disk is in use, and
how much of that is stale. It works while a run is going.`,
		Example: "  traitfold status demo/experiment.yaml",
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
		var rows [][]any
		row := func(s *experiments.Search) any { return [3]any{s.Model, s.Task, s.Trained} }
		for _, c := range experiments.Tally(r.Current, row) {
			s := c.First
			rows = append(rows, []any{s.Model.Name, s.Task, string(s.Trained), c.Searches, c.Finished, c.Done, c.Diverged, c.Failed, c.Left})
		}
		columns := []string{"model", "task", "trained", "folds", "finished", "done", "diverged", "failed", "left"}
		if err := byTask(r, columns, rows, *format).Write(cmd.OutOrStdout(), *format); err != nil {
			return err
		}
		note(cmd, r.Warnings.Lines()...)
		left := run.Remaining(r.Current, 0)
		trials := english.Count(left.Total, "trial", "trials")
		switch {
		case r.State.Running():
			note(cmd, fmt.Sprintf("a run is going, with %s left", trials))
		case left.Total > 0:
			note(cmd, fmt.Sprintf("%s left%s; 'traitfold run %s' does them", trials, timeLeft(left), r.Spec.Path))
		default:
			note(cmd, "nothing left to train")
		}
		return noteDisk(cmd, r, pick.PicksAll())
	}
	return cmd
}

// byTask makes a sheet of rows that have a task. A table leaves that column out where the study has no tasks.
func byTask(r *experiments.Results, columns []string, rows [][]any, format string) sheet.Sheet {
	if format == sheet.Table && slices.Equal(r.Study.Tasks, []string{datasets.AllTasks}) {
		task := slices.Index(columns, "task")
		columns = slices.Delete(columns, task, task+1)
		rows = lists.Map(rows, func(row []any) []any { return slices.Delete(row, task, task+1) })
	}
	return sheet.Sheet{Columns: columns, Rows: slices.Values(rows)}
}

// noteDisk says what the whole experiment takes of the disk, though r may hold only some of its results.
func noteDisk(cmd *cobra.Command, r *experiments.Results, whole bool) (err error) {
	if !whole {
		if r, err = r.Results(cmd.Context(), experiments.Selection{}); err != nil {
			return err
		}
		defer r.Close()
	}
	survey, err := clean.Look(cmd.Context(), r)
	if err != nil {
		return err
	}
	stale := "nothing is stale"
	if survey.Bytes() > 0 {
		stale = fmt.Sprintf("%s is stale, and 'traitfold clean %s' frees it", run.Size(survey.Bytes()), r.Spec.Path)
	}
	state, cache := run.Size(survey.State), run.Size(survey.Cache)
	note(cmd, fmt.Sprintf("disk: %s of results and weights, %s of cached features; %s", state, cache, stale))
	return nil
}
