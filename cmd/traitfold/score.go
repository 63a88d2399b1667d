package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/report"
	"github.com/traitfold/traitfold/report/sheet"
)

func init() { register(newScoreCommand) }

func newScoreCommand() *cobra.Command {
	var options survey.Options
	cmd := &cobra.Command{
		Use:     "score FILE",
		GroupID: groupPrepare,
		Short:   "Score a questionnaire",
		Long: `Score turns item answers in a table into trait and facet means, a row for each
row of the file. It finds the item columns, and reads from the answers which
inventory they are and whether they are already reversed. Where it cannot tell,
it stops and names the flag to pass. A scale needs 75% of its answers.

What was read, Cronbach's alphas and warnings go to stderr.`,
		Example: `  traitfold score answers.csv
  traitfold score export.xlsx --items 'Q3_{n}' --missing -99 --format csv`,
		Args: cobra.ExactArgs(1),
	}
	inventoryFlag(cmd, &options.Data)
	readAnswerFlags := answerFlags(cmd, &options.Data)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		readAnswerFlags()
		q, err := survey.Read(args[0], options)
		if err != nil {
			return err
		}
		scores := sheet.Sheet{Columns: append([]string{"participant"}, q.Scales()...), Decimals: 2}
		if width := terminalWidth(cmd.OutOrStdout()); *format == sheet.Table && width > 0 &&
			len(strings.Join(scores.Columns, "  ")) > width {
			scores.Columns = scores.Columns[:1]
			for _, trait := range q.Key.Targets(aggregation.Trait) {
				scores.Columns = append(scores.Columns, report.Initial(trait))
			}
			defer note(cmd, "shortened to fit the terminal; --format csv has every scale, under its full name")
		}
		scores.Rows = func(yield func([]any) bool) {
			row := make([]any, len(scores.Columns))
			for id, values := range q.Scores() {
				row[0] = id
				for i, x := range values[:len(row)-1] {
					row[i+1] = x
				}
				if !yield(row) || cmd.Context().Err() != nil {
					return
				}
			}
		}
		if err := scores.Write(cmd.OutOrStdout(), *format); err != nil {
			return err
		}
		note(cmd, q.AlphaLines()...)
		note(cmd, q.Notes...)
		return cmd.Context().Err()
	}
	return cmd
}
