// Package survey reads a table with a row for each person: its ids, and its item answers or ready scores. What the
// user does not state is taken only where the table plainly shows it.
package survey

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// Options say how to read a table. Of Data's paths only Inventory counts, and it must open from the working folder.
type Options struct {
	spec.Data
	InExperiment bool // messages name the experiment file's keys, not flags
	Lenient      bool // answers that contradict what is stated pass, for an audit to report from Coding
}

// OptionError is a fault in an option's value, not in a file.
type OptionError struct {
	Name string
	error
}

// setting is how the user knows an option.
func (o Options) setting(name string) string {
	if o.InExperiment {
		return "data." + name
	}
	return "--" + name
}

// Tables are the options of tabular.
func (o Options) Tables() tabular.Options {
	return tabular.Options{
		Sheet: o.Sheet, SheetSetting: o.setting("sheet"),
		Encoding: o.Encoding, EncodingSetting: o.setting("encoding"),
	}
}

// option words the advice to set an option.
func (o Options) option(name string, values ...string) string {
	if !o.InExperiment {
		return fmt.Sprintf("pass --%s %s", name, quoted(strings.Join(values, ",")))
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = quotedInList(value)
	}
	value := strings.Join(words, ", ")
	if name == "missing" || name == "traits" {
		value = "[" + value + "]"
	}
	return fmt.Sprintf("set data.%s: %s", name, value)
}

// Mapping words the advice to set columns or keep, from names and values in turn.
func (o Options) Mapping(name string, pairs ...string) string {
	var entries []string
	for i := 0; i < len(pairs); i += 2 {
		if o.InExperiment {
			entries = append(entries, quotedInList(pairs[i])+": "+quotedInList(pairs[i+1]))
		} else {
			entries = append(entries, pairs[i]+"="+pairs[i+1])
		}
	}
	switch {
	case o.InExperiment:
		return fmt.Sprintf("set data.%s: {%s}", name, strings.Join(entries, ", "))
	case len(pairs) == 2 && name == "columns" && pairs[0] == spec.Participant:
		return o.option("id", pairs[1])
	}
	return o.option(name, entries...)
}

// quoted quotes what a shell or YAML would take for something else.
func quoted(value string) string {
	if value == "" || strings.ContainsAny(value, " \n{}[]()<>*?:;#&|'\"") {
		return strconv.Quote(value)
	}
	return value
}

func quotedInList(value string) string {
	if strings.Contains(value, ",") {
		return strconv.Quote(value)
	}
	return quoted(value)
}
