package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/datasets/folder"
	"github.com/traitfold/traitfold/datasets/udiva"
	"github.com/traitfold/traitfold/experiments/papers"
)

func init() { register(newImportCommand) }

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "import udiva|first-impressions SRC DIR",
		GroupID: groupPrepare,
		Short:   "Make a study from UDIVA or First Impressions",
		Long: `Import reads a data set as it is distributed, anywhere below SRC, and writes
into DIR a study and its paper's experiment: experiment.yaml on folds that keep
people apart, and official.yaml on the data set's own split. Recordings stay
where they are. Importing again never overwrites a file that you have edited.`,
		Example: `  traitfold import udiva UDIVAv0.5 udiva
  traitfold import first-impressions first-impressions-v2 impressions`,
		RunE: func(*cobra.Command, []string) error {
			return usageError{errors.New("name the data set: udiva or first-impressions")}
		},
	}
	cmd.AddCommand(newImportUDIVACommand(), newImportFirstImpressionsCommand())
	return cmd
}

func newImportUDIVACommand() *cobra.Command {
	var options udiva.Options
	cmd := &cobra.Command{
		Use:   "udiva SRC DIR",
		Short: "UDIVA v0.5, with your OpenFace output",
		Long: `Reads the participants, sessions, task limits and videos of UDIVA v0.5, and
finds OpenFace's output for each video, such as 002003/FC1_T.csv. For videos
without any, DIR/openface.sh holds the commands that make it, and
DIR/run_openface.py is an input that has traitfold's runners make it.

The release has trait z-scores only. The facet and nuance levels need the BFI-2
item answers, from the data set's owners.`,
		Example: `  traitfold import udiva UDIVAv0.5 udiva
  traitfold import udiva UDIVAv0.5 udiva --openface faces --answers bfi2.xlsx`,
		Args: cobra.ExactArgs(2),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.OpenFace, "openface", "", "`folder` of OpenFace's output (default: SRC and\nDIR/openface)")
	flags.StringVar(&options.Answers.Path, "answers", "", "`file` of BFI-2 answers, in place of the z-scores")
	readAnswerFlags := answerFlags(cmd, &options.Answers.Data)
	limits := choiceFlag(cmd, "limits", udiva.Auto, "task limits", udiva.Auto, udiva.Frames, udiva.Seconds, udiva.Ignore)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		readAnswerFlags()
		for _, name := range answerFlagNames {
			if flags.Changed(name) && options.Answers.Path == "" {
				return usageError{fmt.Errorf("--%s says how to read --answers; pass that too", name)}
			}
		}
		options.Limits = *limits
		study, err := papers.ImportUDIVA(cmd.Context(), args[0], args[1], options)
		if err == nil {
			printImport(cmd, study, args[1])
		}
		return err
	}
	return cmd
}

func newImportFirstImpressionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "first-impressions SRC DIR",
		Short: "ChaLearn First Impressions, with or without its videos",
		Long: `Reads the labels of First Impressions from its pickles or its CSV form, and the
transcripts and clips that are there. Pickles are read as data, and nothing in
them is run. The participant is the clip's YouTube id. Labels alone are enough
for split, evaluate and run --model baseline.`,
		Example: `  traitfold import first-impressions first-impressions-v2 impressions
  traitfold run impressions/official.yaml --model baseline`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			study, err := papers.ImportFirstImpressions(cmd.Context(), args[0], args[1])
			if err == nil {
				printImport(cmd, study, args[1])
			}
			return err
		},
	}
}

func printImport(cmd *cobra.Command, study *folder.Import, dir string) {
	note(cmd, study.Notes...)
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "%s\n%s: subject-independent folds\n", study.Summary, filepath.Join(dir, papers.Folds))
	if study.Official {
		fmt.Fprintf(out, "%s: the official split\n", filepath.Join(dir, papers.Official))
	}
}
