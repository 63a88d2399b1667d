package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets/folder"
	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// openFaceDetails ends the name of the text that OpenFace writes beside its table, and beside a copy of the video
// with the landmarks drawn on it.
const openFaceDetails = "_of_details.txt"

// sortFiles sorts a folder's files by what they hold.
func (d *discovery) sortFiles(names []string) {
	d.recordings = map[string][]string{}
	present := setOf(names)
	var byProducts, subtitles []string
	for _, name := range names {
		column, extension := columnByExtension(name), extensionOf(name)
		switch {
		case strings.HasSuffix(name, openFaceDetails) || extension == ".avi" && present[stemOf(name)+openFaceDetails]:
			byProducts = append(byProducts, name)
		case extension == ".srt" || extension == ".vtt":
			subtitles = append(subtitles, name)
		case column == spec.OpenFace && isPerFrame(d.exp.Resolve(name)), column == spec.Video, column == spec.Audio:
			d.recordings[column] = append(d.recordings[column], name)
		case column == spec.Transcript:
			d.recordings[column] = append(d.recordings[column], name)
			d.tables = append(d.tables, name)
		case tabular.IsTable(name) || tabular.IsForeignTable(name):
			d.tables = append(d.tables, name)
		}
	}
	d.tell("OpenFace's by-products, which are not read", byProducts)
	d.tell("subtitles, which are read only once saved as plain .txt", subtitles)
}

var (
	frameColumns = []string{"frame", "frame_idx", "frame_time", "timestamp"}
	// signalColumn matches the folded names of what OpenFace, py-feat, LibreFace and openSMILE measure.
	signalColumn = regexp.MustCompile(`^(au\d\d[rc]?|au\d+intensity|poserx|gaze0x|frametime)$`)
)

// isPerFrame reports whether a table has a row for each frame of one recording.
func isPerFrame(path string) bool {
	r, err := tabular.OpenFunc(path, func(names []string) float64 { return tabular.Any(names, frameColumns...) })
	if err != nil {
		return false
	}
	defer r.Close()
	isSignal := func(name string) bool { return signalColumn.MatchString(tabular.Fold(name)) }
	return tabular.Any(r.Header, frameColumns...) == 1 &&
		tabular.Any(r.Header, slices.Concat(sampleNames, survey.IDNames)...) == 0 &&
		slices.ContainsFunc(r.Header, isSignal) && !namesSeveral(r)
}

// namesSeveral reports whether a table of openSMILE's begins with rows for two recordings, as its summaries do.
func namesSeveral(r *tabular.Reader) bool {
	name := r.Column(smileID)
	if name < 0 || !r.Next() {
		return false
	}
	first := r.Text(name)
	return r.Next() && r.Text(name) != first
}

func (d *discovery) media() []string {
	return slices.Concat(d.recordings[spec.Video], d.recordings[spec.Audio], d.recordings[spec.OpenFace])
}

// matchRecordings finds whose each recording is, and describes them by patterns, or else in a samples table.
func (d *discovery) matchRecordings() error {
	media, l := d.media(), loadPeople(d.exp)
	if len(l.people) == 0 && media != nil {
		_, err := load(d.exp, Allow{AnyCoding: true})
		return errors.Join(err, fmt.Errorf("%s: has no ids to match the recordings to, such as %s; pass --id with their column",
			d.exp.Resolve(d.exp.Data.Participants), media[0]))
	} else if len(l.people) == 0 || l.holdsTexts() && media == nil {
		return nil
	}
	people := newRoster(l.people)
	owned := map[string][]mention{}
	for _, column := range spec.PatternColumns {
		mentions, err := findOwners(withoutNamesakes(d.recordings[column]), people)
		if err != nil {
			return fmt.Errorf("%s: %w; say where the id stands, as in --%s 'folder/{participant}_{session}%s'",
				d.exp.Dir(), err, column, Extensions[column][0])
		}
		if mentions != nil {
			owned[column] = mentions
		}
	}
	switch {
	case len(owned) == 0 && media != nil && d.exp.Data.Features == "" && !l.holdsTexts():
		return fmt.Errorf("%s: no recording, such as %s, is plainly named after an id in %s, such as %s; if another "+
			"column holds the ids, pass --id with it; if the names hold them, say where, as in --video "+
			"'folder/*_{participant}.mp4'", d.exp.Dir(), media[0], d.exp.Data.Participants,
			tabular.Shorten(l.Participants[0].ID))
	case len(owned) == 0:
		return nil
	}
	return d.describe(owned, people)
}

// withoutNamesakes keeps, of files that differ only in their extensions, the one with the commonest.
func withoutNamesakes(names []string) []string {
	counts := map[string]int{}
	for _, name := range names {
		counts[extensionOf(name)]++
	}
	best := map[string]string{}
	for _, name := range names {
		other := best[stemOf(name)]
		if other == "" || counts[extensionOf(name)] > counts[extensionOf(other)] {
			best[stemOf(name)] = name
		}
	}
	return slices.Sorted(maps.Values(best))
}

const madeSamples = "samples.csv"

// describe puts the recordings into the experiment, unless a features table cannot be joined to their samples.
func (d *discovery) describe(owned map[string][]mention, people roster) error {
	without := d.exp.Data
	for column, mentions := range owned {
		*d.exp.Data.Recordings.Of(column) = inferPattern(column, mentions, d.recordings[column], people)
	}
	if len(d.exp.Data.Recordings.Columns()) < len(owned) || d.exp.CheckPatterns() != nil {
		d.exp.Data.Recordings, d.exp.Data.Samples = spec.Patterns{}, madeSamples
		if err := writeNew(d.exp.Resolve(madeSamples), folder.CSV(sampleRows(owned))); err != nil {
			return err
		}
	}
	made := d.exp.Data.Samples != ""
	if without.Features != "" && !loads(d.exp.Path, d.exp.Data) && loads(d.exp.Path, without) {
		d.exp.Data = without
		d.notef("the recordings are left out, as %s has no row for each; to use them, move it away and start again",
			without.Features)
		if made {
			return os.Remove(d.exp.Resolve(madeSamples))
		}
		return nil
	}
	if made {
		d.notef("no one pattern fits the recordings' names, so %s now lists them; check whose each is, and add the "+
			"session or partner of people who were recorded together", d.exp.Resolve(madeSamples))
		return nil
	}
	for _, column := range d.exp.Data.Recordings.Columns() {
		text := *d.exp.Data.Recordings.Of(column)
		first := newPattern(column, text).match([]string{owned[column][0].name}, nil, people).clips[0]
		d.notef("%s files are named %s, so %s is of %s", column, text, first.name, first.seat)
	}
	return nil
}

func loads(path string, data spec.Data) bool {
	_, err := load(&spec.Experiment{Path: path, Data: data}, Allow{})
	return err == nil
}

// sampleRows lists the recordings as a samples table. A person's files make one sample if there is at most one of each
// kind, and else those do that have one name.
func sampleRows(owned map[string][]mention) [][]string {
	isEmpty := func(column string) bool { return owned[column] == nil }
	columns := slices.DeleteFunc(slices.Clone(spec.PatternColumns), isEmpty)
	several := map[string]bool{}
	for _, mentions := range owned {
		seen := map[string]bool{}
		for _, m := range mentions {
			several[m.participant] = several[m.participant] || seen[m.participant]
			seen[m.participant] = true
		}
	}
	type sample struct {
		name  string
		files []string // by column
	}
	samples := map[string][]sample{}
	for j, column := range columns {
		for _, m := range owned[column] {
			own, name := samples[m.participant], asTyped(path.Base(stemOf(m.name)))
			i := slices.IndexFunc(own, func(s sample) bool {
				return s.files[j] == "" && (s.name == name || !several[m.participant])
			})
			if i < 0 {
				i, own = len(own), append(own, sample{name, make([]string, len(columns))})
			}
			own[i].files[j] = m.name
			samples[m.participant] = own
		}
	}
	rows := [][]string{append([]string{"sample", "participant"}, columns...)}
	for _, participant := range slices.Sorted(maps.Keys(samples)) {
		for i, s := range samples[participant] {
			id := participant
			if several[participant] {
				id = fmt.Sprintf("%s#%d", participant, i+1)
			}
			rows = append(rows, append([]string{id, participant}, s.files...))
		}
	}
	return rows
}

// commonest returns the value that occurs most often, and of several the first in order.
func commonest(values []string) string {
	counts := map[string]int{}
	for _, value := range values {
		counts[value]++
	}
	return slices.MinFunc(values, func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}
