package datasets

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// loadPeople reads the participants alone.
func loadPeople(exp *spec.Experiment) *loader {
	bare := *exp
	bare.Data.Samples, bare.Data.Features, bare.Data.Recordings = "", "", spec.Patterns{}
	l, _ := load(&bare, Allow{NoRecordings: true, AnyCoding: true}) // loading the whole study reports the problems
	return l
}

// LocatePatterns gives each of data.recordings, in place of its own folder, the one where it fits the most files,
// present or remembered. So someone else's pattern leads only to files in or below the experiment file's folder.
func LocatePatterns(exp *spec.Experiment, remembered Remembered) error {
	found, err := listFiles(exp, "", maxFolderDepth)
	if err != nil {
		return err
	}
	people := newRoster(loadPeople(exp).people)
	names := setOf(slices.Concat(found.names, remembered.Names))
	for _, column := range exp.Data.Recordings.Columns() {
		text := exp.Data.Recordings.Of(column)
		_, *text = spec.SplitPattern(*text)
		folders := bestFolders(newPattern(column, *text), names, people)
		if len(folders) > 1 {
			return fmt.Errorf("%s: %s could each hold the files %s; name the folder under data.recordings in an "+
				"experiment file, and give that", exp.Dir(), tabular.List(folders), tabular.Shorten(*text))
		}
		*text = strings.Join(folders, "") + *text
	}
	return nil
}

// bestFolders lists the folders in which a pattern fits the most participants' files. Of a folder and one within it,
// the inner one will do.
func bestFolders(p pattern, names map[string]bool, people roster) []string {
	counts, most := map[string]int{}, 0
	for name := range names {
		p.folder = ""
		for part := range strings.SplitAfterSeq(name, "/") {
			if knownOf(name, p.parse(name), people) != nil {
				counts[p.folder]++
				most = max(most, counts[p.folder])
			}
			p.folder += part
		}
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n < most })
	var best []string
	for _, folder := range slices.Sorted(maps.Keys(counts)) {
		best = slices.DeleteFunc(best, func(outer string) bool { return strings.HasPrefix(folder, outer) })
		best = append(best, folder)
	}
	return best
}
