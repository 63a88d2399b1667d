package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/spec"
)

// answerFlagNames lists what answerFlags adds.
var answerFlagNames = []string{"items", "id", "columns", "keep", "missing", "coding", "agree", "sheet", "encoding"}

// answerFlags adds the flags that say how to read a questionnaire, and returns what completes the data from them.
func answerFlags(cmd *cobra.Command, data *spec.Data) func() {
	flags := cmd.Flags()
	flags.StringArrayVar((*[]string)(&data.Items), "items", nil, "the item `columns`: 'bfi{n}', Q4..Q63 or a list")
	id := flags.String("id", "", "`column` of the participants' ids")
	flags.StringToStringVar(&data.Columns, "columns", nil, "`pairs` of our name and the file's: age=Q2")
	keep := flags.StringArray("keep", nil, "read only rows with this `value`: wave=pre")
	flags.StringSliceVar(&data.Missing, "missing", nil, "`codes` that mean \"no answer\", such as -9,99")
	coding := choiceFlag(cmd, "coding", "", "keyed is already reversed", string(aggregation.Raw),
		string(aggregation.Keyed))
	agree := choiceFlag(cmd, "agree", "", "the end that means \"agree\"", spec.Low, spec.High)
	flags.StringVar(&data.Sheet, "sheet", "", "`name` of the workbook's sheet")
	flags.StringVar(&data.Encoding, "encoding", "", "`name` of the text's encoding (default UTF-8)")
	return func() {
		data.Coding, data.Agree = *coding, *agree
		if flags.Changed("id") && data.Columns == nil {
			data.Columns = map[string]string{}
		}
		if flags.Changed("id") {
			data.Columns[spec.Participant] = *id
		}
		for _, pair := range *keep {
			if data.Keep == nil {
				data.Keep = map[string]spec.Words{}
			}
			column, value, _ := strings.Cut(pair, "=")
			data.Keep[column] = append(data.Keep[column], value)
		}
		data.Normalise()
	}
}

func inventoryFlag(cmd *cobra.Command, data *spec.Data) {
	names, half := aggregation.Inventories, len(aggregation.Inventories)/2+1
	cmd.Flags().StringVar(&data.Inventory, "inventory", "", "`name` or key file (default: as the answers show):\n"+
		strings.Join(names[:half], ", ")+",\n"+strings.Join(names[half:], ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("inventory",
		cobra.FixedCompletions(names, cobra.ShellCompDirectiveDefault)))
}
