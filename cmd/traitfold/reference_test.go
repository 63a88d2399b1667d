package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/traitfold/traitfold/report/sheet"
)

const referenceHead = "<!-- `make docs` writes this page from the commands' help. -->\n" + `# Commands

Results go to stdout, and progress and warnings to stderr. EXPERIMENT is an [experiment file](experiment.md), or the
folder of one. Each command's help says more.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | An error, such as bad input |
| 2 | A mistake in the command line |
| 3 | Done, but a check, a trial or a search failed |
| 130 | Interrupted |
`

// sharedFlags returns, of each name, the flag that most commands have alike, if three or more do.
func sharedFlags(commands []*cobra.Command) *pflag.FlagSet {
	counts, commonest := map[string]int{}, map[string]*pflag.Flag{}
	for _, cmd := range commands {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			counts[flag.Usage]++
			best := commonest[flag.Name]
			if counts[flag.Usage] > 2 && (best == nil || counts[flag.Usage] > counts[best.Usage]) {
				commonest[flag.Name] = flag
			}
		})
	}
	shared := pflag.NewFlagSet("", pflag.PanicOnError)
	for _, flag := range commonest {
		shared.AddFlag(flag)
	}
	return shared
}

// reference is a command's section, which only names the flags that it shares.
func reference(cmd *cobra.Command, shared *pflag.FlagSet) string {
	own := pflag.NewFlagSet("", pflag.PanicOnError)
	var others []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if common := shared.Lookup(flag.Name); common != nil && common.Usage == flag.Usage {
			others = append(others, "`--"+flag.Name+"`")
		} else {
			own.AddFlag(flag)
		}
	})
	text := fmt.Sprintf("\n## %s\n\n%s.\n\n```text\n%s\n%s\nExamples:\n%s\n```\n",
		strings.TrimPrefix(cmd.CommandPath(), "traitfold "), cmd.Short,
		strings.TrimSuffix(cmd.UseLine(), " [flags]"), own.FlagUsagesWrapped(sheet.Width), cmd.Example)
	if others != nil {
		text += "\n[Shared flags](#shared-flags): " + strings.Join(others, ", ") + "\n"
	}
	return text
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	var commands []*cobra.Command
	for _, cmd := range visible(newRootCommand()) {
		if !cmd.HasSubCommands() {
			commands = append(commands, cmd)
		}
	}
	shared := sharedFlags(commands)
	page := referenceHead
	for _, cmd := range commands {
		page += reference(cmd, shared)
	}
	page += "\n## Shared flags\n\n```text\n" + shared.FlagUsagesWrapped(sheet.Width) + "```\n"
	isCurrent(t, "docs/commands.md", page)
}
