package experiments

import (
	"context"
	"fmt"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/search"
)

// Results is what is stored for an experiment as it now stands. Trials made from other inputs stay in the
// database, and are no part of it.
type Results struct {
	*Experiment
	Searches []*Search        // as tables show them, which may be as an earlier version trained them
	Current  []*Search        // the same, as a run would go on with them
	Store    *results.Store   // open for reading
	Warnings scoring.Warnings // about results that are left out or in doubt; they belong under any table

	archive      *archive
	environments map[string]results.Environment
}

// Predictions are a model's predictions for the test samples of one task in one fold.
type Predictions struct {
	Model   string
	Control string // empty for a real result
	Task    string
	Trained aggregation.Level
	Fold    int
	Test    job.Table // in the order of the fold's samples and the level's targets
}

// Results reads the picked searches. It changes nothing, and works while a run is going. Close it when done.
func (e *Experiment) Results(ctx context.Context, pick Selection) (*Results, error) {
	store, err := results.Open(e.State.Database())
	if err != nil {
		return nil, err
	}
	r := &Results{Experiment: e, Store: store}
	if err := r.load(ctx, e.Picked(pick)); err != nil {
		store.Close()
		return nil, err
	}
	return r, nil
}

// Close closes the database.
func (r *Results) Close() error { return r.Store.Close() }

func (r *Results) load(ctx context.Context, picked []*Search) (err error) {
	if r.environments, err = r.Store.Environments(); err != nil {
		return err
	}
	facts, err := r.Store.Facts()
	if err != nil {
		return err
	}
	r.Inputs.facts = func() map[string]string { return facts }
	if r.archive, err = newArchive(r.Experiment, r.Store); err != nil {
		return err
	}
	var stored []*Search
	for _, m := range ModelsOf(picked) {
		if _, hasRun := r.environments[m.Name]; hasRun && r.prepared(ctx, m) {
			stored = append(stored, searchesOf(m, picked)...)
		}
	}
	if stored, err = r.archive.current(stored, r.environments); err != nil {
		return err
	}
	for _, m := range ModelsOf(picked) {
		shown := searchesOf(m, picked)
		current := shown
		if own := searchesOf(m, stored); len(own) > 0 {
			editions, err := r.archive.editions(own, false)
			if err != nil {
				return err
			}
			chosen := r.choose(m, editions)
			shown, current = chosen.searches, editions[0].searches
			if !chosen.outdated {
				current = shown
			}
		}
		r.Searches, r.Current = append(r.Searches, shown...), append(r.Current, current...)
	}
	return ctx.Err()
}

func searchesOf(m *Model, all []*Search) []*Search {
	var own []*Search
	for _, s := range all {
		if s.Model == m {
			own = append(own, s)
		}
	}
	return own
}

// prepared prepares a model, or else warns that it cannot be.
func (r *Results) prepared(ctx context.Context, m *Model) bool {
	err := r.Inputs.Prepare(ctx, m)
	if err != nil {
		text := m.Name + " is left out, as its inputs cannot be checked."
		r.Warnings = append(r.Warnings, scoring.Warning{Model: m.Name, Text: text, Detail: err.Error()})
	}
	return err == nil
}

// choose returns the edition with the most finished searches, the first among equals, and warns of all that is amiss
// with it. So neither an upgrade nor a run begun on a laptop hides what a GPU has trained.
func (r *Results) choose(m *Model, editions []edition) edition {
	current, chosen := editions[0], editions[0]
	withdrawn := false
	for _, e := range editions[1:] {
		switch {
		case m.kind.Withdrawn(e.version, e.device):
			withdrawn = true
		case e.finished() > chosen.finished() && (e.outdated || e.device == current.device || !r.State.Running()):
			chosen = e
		}
	}
	r.Warnings = append(r.Warnings, r.archive.warnings(chosen, current, withdrawn)...)
	return chosen
}

// InUse returns the ids of the searches that serve a table or may yet: each model's current ones on either kind of
// device, and an earlier version's until it has been replaced. It also returns the models of which there is no telling.
func (r *Results) InUse() (ids map[string]bool, untold []*Model, err error) {
	ids = map[string]bool{}
	var stored []*Search
	for _, m := range ModelsOf(r.Searches) {
		if _, hasRun := r.environments[m.Name]; hasRun && m.Feed != nil {
			stored = append(stored, searchesOf(m, r.Searches)...)
		} else {
			untold = append(untold, m)
		}
	}
	if stored, err = r.archive.current(stored, r.environments); err != nil {
		return nil, nil, err
	}
	for _, m := range ModelsOf(stored) {
		editions, err := r.archive.editions(searchesOf(m, stored), true)
		if err != nil {
			return nil, nil, err
		}
		whole := func(e edition) bool { return !e.outdated && e.finished() == len(e.searches) }
		replaced := slices.ContainsFunc(editions, whole)
		for _, e := range editions {
			for _, s := range e.searches {
				ids[s.ID] = ids[s.ID] || !e.outdated || !replaced && !m.kind.Withdrawn(e.version, e.device)
			}
		}
	}
	return ids, untold, nil
}

// Predictions returns the test predictions of each finished search's chosen trial.
func (r *Results) Predictions() ([]Predictions, error) {
	var all []Predictions
	tested := map[deal][]string{}
	for _, s := range r.Searches {
		chosen, ok := s.Chosen()
		if !ok {
			continue
		}
		out, err := r.Store.Output(s.ID, chosen)
		if err != nil {
			return nil, err
		}
		of := dealOf(s)
		if tested[of] == nil {
			tested[of] = ids(r.Dealer().parts(of.control, of.task, of.fold)[test])
		}
		if !slices.Equal(out.Test.Samples, tested[of]) || !slices.Equal(out.Test.Columns, r.Study.Key.Targets(s.Trained)) {
			return nil, fmt.Errorf("%s: the predictions of %s are for other samples or targets", r.State.Database(), s)
		}
		all = append(all, Predictions{s.Model.Name, s.Model.Control, s.Task, s.Trained, s.Fold, out.Test})
	}
	return all, nil
}

// TrialsOf returns a search's trials, with the one that a run is now training in its place.
func (r *Results) TrialsOf(s *Search) []search.Trial {
	if s.ID == "" || s.Left() == 0 {
		return s.Trials
	}
	running, found := search.Underway(r.State.Work(s.ID))
	if !found || !r.State.Running() { // a run that was killed leaves its attempt
		return s.Trials
	}
	trials := slices.Clone(s.Trials)
	if running.Number > len(trials) {
		return append(trials, running)
	}
	if trials[running.Number-1].Status == search.Failed {
		trials[running.Number-1] = running
	}
	return trials
}
