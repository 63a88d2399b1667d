package experiments

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/search"
	"github.com/traitfold/traitfold/spec"
)

// edition is a model's searches as one version trained them on one kind of device. Tables never mix two.
type edition struct {
	searches  []*Search
	device    string
	version   int
	outdated  bool // the model or one of its extractors has changed since
	unchecked bool // some of its files are gone and were never on record, so it was found by its run's provenance
}

func (e edition) finished() (n int) {
	for _, s := range e.searches {
		if s.Finished() {
			n++
		}
	}
	return n
}

// archive finds what is stored for the experiment's data as they now are.
type archive struct {
	*Experiment
	store   *results.Store
	byPlace map[search.Place][]results.Entry // the newest first
	runs    func() (map[int64]results.Run, error)
}

func newArchive(e *Experiment, store *results.Store) (*archive, error) {
	entries, err := store.Searches()
	a := &archive{Experiment: e, store: store, byPlace: map[search.Place][]results.Entry{}}
	for _, entry := range slices.Backward(entries) {
		a.byPlace[entry.Place] = append(a.byPlace[entry.Place], entry)
	}
	a.runs = sync.OnceValues(a.sameRuns)
	return a, err
}

// current returns copies of some searches, with the ids and trials that they have in their models' environments.
func (a *archive) current(searches []*Search, environments map[string]results.Environment) ([]*Search, error) {
	searches = cloneAll(searches)
	for _, s := range searches {
		s.Environment = environments[s.Model.Name]
	}
	if err := a.identify(searches, nil); err != nil {
		return nil, err
	}
	return searches, InParallel(searches, func(s *Search) error { return s.Load(a.store) })
}

// editions lists those of one model's current searches: first themselves. Unless all are wanted, that is the only one
// where it is finished.
func (a *archive) editions(searches []*Search, all bool) ([]edition, error) {
	m, last := searches[0].Model, searches[0].Environment
	environments := []results.Environment{last}
	if m.kind.Network || m.Kind == spec.Command {
		other := results.Environment{Device: job.CUDA, ImageID: last.ImageID}
		if last.Device == job.CUDA {
			other.Device = job.CPU
		}
		environments = append(environments, other)
	}
	var current, earlier []edition
	for _, env := range environments {
		now := edition{searches: searches, device: env.Device, version: m.kind.Version}
		if env != last {
			var err error
			if now.searches, err = a.current(searches, map[string]results.Environment{m.Name: env}); err != nil {
				return nil, err
			}
		}
		current = append(current, now)
		if !all && now.finished() == len(searches) {
			break
		}
		found, err := a.earlier(now)
		if err != nil {
			return nil, err
		}
		earlier = append(earlier, found...)
	}
	return append(current, earlier...), nil
}

func cloneAll(searches []*Search) []*Search {
	clones := make([]*Search, len(searches))
	for i, s := range searches {
		clones[i] = new(*s)
	}
	return clones
}

// earlier returns the editions that hold the same searches under other ids, the newest first.
func (a *archive) earlier(now edition) ([]edition, error) {
	m := now.searches[0].Model
	untold := slices.ContainsFunc(m.Feed.Inputs, (*features.Input).Untold)
	var found []edition
	for i, s := range now.searches {
		origin := sync.OnceValue(func() string { return s.Origin(a.Dealer().Of(s)) })
		for _, entry := range a.byPlace[s.Place()] {
			same := entry.ID != s.ID && entry.Origin == origin()
			if untold {
				var err error
				if same, err = a.sameProvenance(s, entry); err != nil {
					return nil, err
				}
			}
			if !same {
				continue
			}
			version := min(entry.Version, m.kind.Version)
			at := slices.IndexFunc(found, func(e edition) bool { return e.version == version })
			if at < 0 {
				at, found = len(found), append(found, now.emptied(version, untold))
			}
			if old := found[at].searches[i]; !old.Finished() && (old.Trials == nil || !untold) {
				old.ID = entry.ID
				if err := old.Load(a.store); err != nil {
					return nil, err
				}
			}
		}
	}
	return found, nil
}

// emptied returns the edition's searches without their trials, for another version's to be put in.
func (e edition) emptied(version int, unchecked bool) edition {
	other := edition{cloneAll(e.searches), e.device, version, version != e.version || !unchecked, unchecked}
	for _, s := range other.searches {
		s.Version, s.Trials = version, nil
	}
	return other
}

// sameProvenance stands in for a comparison of ids, where those cannot be made: the stored search's run read the same
// tables and folds, had the same settings, and came after the last change to each file that is still there.
func (a *archive) sameProvenance(s *Search, entry results.Entry) (bool, error) {
	runs, err := a.runs()
	run, sameTables := runs[entry.Run]
	sameMachine := entry.On(s.Environment.Device) && entry.ImageID == s.Environment.ImageID
	if err != nil || !sameTables || !sameMachine {
		return false, err
	}
	then, _ := spec.Parse(a.Spec.Path, []byte(run.Experiment))
	if then == nil || !reflect.DeepEqual(settingsOf(then, s.Model), settingsOf(a.Spec, s.Model)) {
		return false, nil
	}
	since := run.Started.Add(2 * time.Second) // it is kept to the second
	for _, file := range s.Model.code {
		if time.Unix(0, file.Modified).After(since) {
			return false, nil
		}
	}
	return !slices.ContainsFunc(s.Model.Feed.Inputs, func(in *features.Input) bool { return !in.Unchanged(since) }), nil
}

// settingsOf returns all in an experiment file that a model's results depend on.
func settingsOf(file *spec.Experiment, m *Model) []any {
	settings := []any{file.Seed, file.Data, file.Spectral}
	if i := slices.IndexFunc(file.Models, func(given spec.Model) bool { return given.Name == m.Of }); i >= 0 {
		settings = append(settings, file.Models[i])
	}
	for _, name := range m.Inputs {
		settings = append(settings, file.Input(name))
	}
	return settings
}

// sameRuns returns the runs that read the study's tables and folds as they now are, by id.
func (a *archive) sameRuns() (map[int64]results.Run, error) {
	now, err := a.Provenance()
	if err != nil {
		return nil, err
	}
	runs, err := a.store.Runs()
	same := map[int64]results.Run{}
	for _, run := range runs {
		lacks := func(in results.Input) bool { return !slices.Contains(run.Inputs, in) }
		if run.FoldsHash == now.FoldsHash && !slices.ContainsFunc(now.Inputs, lacks) {
			same[run.ID] = run
		}
	}
	return same, err
}
