package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/internal/process"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/report/sheet"
	"github.com/traitfold/traitfold/spec"
)

func init() { register(newInitCommand) }

func newInitCommand() *cobra.Command {
	var known spec.Data
	cmd := &cobra.Command{
		Use:     "init [DIR]",
		GroupID: groupPrepare,
		Short:   "Write an experiment file for a study",
		Long: `Init finds a study in DIR, or here, and writes a commented experiment.yaml.
It knows the tables of participants, samples and features by those file names
or by their columns, and reads the survey as score does, with the same flags. It
matches the names of videos, sound files, OpenFace files and .txt transcripts to
the participants' ids, and lists what it could not match. It writes down what it
chose, and never replaces a file.

If the study has problems, the file is written and the problems are listed.`,
		Example: `  traitfold init study
  traitfold init study --participants wave1.xlsx
  traitfold init study --video 'clips/{participant}-{session}.mp4'`,
		Args: cobra.MaximumNArgs(1),
	}
	paths := map[string]*string{"participants": &known.Participants, "samples": &known.Samples,
		"features": &known.Features}
	for name, path := range paths {
		cmd.Flags().StringVar(path, name, "", "the `file` of "+name+", in DIR")
	}
	for _, column := range spec.PatternColumns {
		cmd.Flags().StringVar(known.Recordings.Of(column), column, "", "the `pattern` of the "+column+" files' names, in DIR")
	}
	inventoryFlag(cmd, &known)
	cmd.Flags().StringSliceVar(&known.Traits, "traits", nil, "`names` of the ready scores that are meant")
	readAnswerFlags := answerFlags(cmd, &known)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		readAnswerFlags()
		if datasets.NamesKeyFile(known) {
			paths["inventory"] = &known.Inventory
		}
		dir := append(args, ".")[0]
		for _, path := range paths {
			if _, err := os.Stat(filepath.Join(dir, *path)); err != nil { // a shell completes paths from here, not from DIR
				if inDir, err := filepath.Rel(dir, *path); err == nil && filepath.IsLocal(inDir) {
					*path = inDir
				}
			}
		}
		draft, err := datasets.Init(dir, known, offer(dir))
		if draft == nil {
			return err
		}
		note(cmd, draft.Notes...)
		if err != nil {
			return fmt.Errorf("%w\nwrote %s; it can run once the problems above are put right", err, draft.Path)
		}
		path := draft.Path
		if strings.ContainsAny(path, " \t'\"$&;()<>|*?`\\") {
			path = process.Quote(path)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%sNext, see the folds, then train and print the tables:\n  traitfold split %s\n  traitfold run %[2]s\n",
			sheet.Wrap(fmt.Sprintf("Wrote %s for %s.", draft.Path, draft.Study)), path)
		return err
	}
	return cmd
}

// offer tells init of the models and inputs, which lie above it.
func offer(dir string) datasets.Offer {
	return datasets.Offer{
		Models: lists.Map(models.Kinds(), func(k models.Kind) string { return k.Name }),
		Defaults: func(study *datasets.Study) []string {
			source := &features.Source{Samples: study.Samples, People: study.Participants, Table: study.Features, Home: dir}
			return lists.Map(features.Defaults(source, nil), func(in spec.Input) string { return in.Name })
		},
	}
}
