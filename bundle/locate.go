package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

var tableTypes = []string{".csv", ".tsv", ".txt", ".xlsx"}

// tablePaths returns the fields of a study's description that name a file.
func tablePaths(d *spec.Data) (paths []*string) {
	for _, path := range []*string{&d.Participants, &d.Samples, &d.Features} {
		if *path != "" {
			paths = append(paths, path)
		}
	}
	if datasets.NamesKeyFile(*d) {
		paths = append(paths, &d.Inventory)
	}
	return paths
}

// useData points an experiment file at the reviewer's copy of the study: a folder, or their own experiment file.
// It returns that file, or the one in the folder, if there is one.
func useData(file *spec.Experiment, data string) (own *spec.Experiment, err error) {
	info, err := os.Stat(data)
	if err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	own, errOwn := spec.Load(data)
	if errOwn != nil {
		own = nil
	}
	if err = errOwn; info.IsDir() {
		file.Path = filepath.Join(data, experimentFile)
		if err = findTables(&file.Data, data); err == nil {
			return own, findRecordings(file, own)
		}
	}
	if own == nil {
		return nil, err
	}
	own.Data.Synthetic = file.Data.Synthetic
	file.Path, file.Data = own.Path, own.Data
	return own, nil
}

// findTables looks for each of a study's tables in dir and two levels below it, by its name with any table's ending.
// The bundle only supplies a name to compare, so it cannot lead anywhere else.
func findTables(d *spec.Data, dir string) error {
	found := *d
	var problems []error
	taken := map[string]bool{}
	for _, path := range tablePaths(&found) {
		name := *path
		matches := filesNamed(dir, name)
		switch {
		case len(matches) == 1:
			*path = matches[0]
		case len(matches) == 0:
			problems = append(problems, fmt.Errorf("%s: has no file named %q", dir, tabular.Shorten(name)))
		case !taken[name]:
			problems = append(problems, fmt.Errorf("%s: %s could each be the study's %s", dir, tabular.List(matches), name))
		}
		taken[name] = true
	}
	if problems != nil {
		return fmt.Errorf("%w\ngive --data the folder with the study's tables, or an experiment file that names them", errors.Join(problems...))
	}
	*d = found
	return nil
}

// filesNamed returns the best matches for a name: the nearest, and of those the ones with the same ending.
func filesNamed(dir, name string) []string {
	stem := func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
	for _, pattern := range []string{"*", "*/*", "*/*/*"} {
		paths, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		var same, alike []string
		for _, path := range paths {
			switch base := filepath.Base(path); {
			case strings.HasPrefix(path, "runs/"):
			case base == name:
				same = append(same, path)
			case strings.EqualFold(stem(base), stem(name)) && slices.Contains(tableTypes, strings.ToLower(filepath.Ext(base))):
				alike = append(alike, path)
			}
		}
		if same != nil {
			return same
		} else if alike != nil {
			return alike
		}
	}
	return nil
}

// useBundled points an experiment file at the study that was unpacked into dir.
func (c *contents) useBundled(file *spec.Experiment, dir string) error {
	inner, err := c.parseExperiment(inStudy(experimentFile))
	if err != nil {
		return err
	}
	for _, path := range tablePaths(&inner.Data) {
		if !filepath.IsLocal(*path) {
			return fmt.Errorf("refused: %s names %q, which is outside the bundle's study", inner.Path, tabular.Shorten(*path))
		}
	}
	inner.Data.Recordings = spec.Patterns{} // export lists the samples in a table
	file.Path, file.Data = filepath.Join(dir, experimentFile), inner.Data
	return nil
}

// confine refuses a bundled study whose samples name recordings outside its folder.
func confine(study *datasets.Study, dir string) error {
	for _, s := range study.Samples {
		for _, path := range []string{s.OpenFace, s.Audio, s.Video, s.TranscriptFile} {
			if path != "" && !strings.HasPrefix(path, dir+string(filepath.Separator)) {
				return fmt.Errorf("refused: the bundled sample %s names a recording outside the bundle's study", tabular.Shorten(s.ID))
			}
		}
	}
	return nil
}

// loadStudy reads the study. A copy may hold the same answers with the reversed items turned, so where the labels
// differ from the bundle's, the other coding is tried too.
func (c *contents) loadStudy(file, own *spec.Experiment) (*datasets.Study, error) {
	allow := datasets.Allow{NoRecordings: true, AnyCoding: true, Remembered: rememberedBy(file, own)}
	differing := func(s *datasets.Study) int { return len(c.fingerprints.Labels.suspects(labelsOf(s, ordinalsOf(s)))) }
	study, err := datasets.LoadWith(file, allow)
	if errors.Is(err, datasets.ErrNoFile) {
		return nil, fmt.Errorf("%s: the samples come from the names of the recordings, and none is here; add them, or "+
			"the author's list of them as %s", file.Dir(), allow.Remembered.Path)
	}
	if err != nil || len(study.Key.Items) == 0 || differing(study) == 0 {
		return study, err
	}
	turned := *file
	turned.Data.Coding = string(aggregation.Keyed)
	if study.Coding.Used == aggregation.Keyed {
		turned.Data.Coding = string(aggregation.Raw)
	}
	if other, err := datasets.LoadWith(&turned, allow); err == nil && differing(other) < differing(study) {
		*file = turned
		return other, nil
	}
	return study, nil
}
