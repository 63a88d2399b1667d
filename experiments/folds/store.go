package folds

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/traitfold/traitfold/experiments/state"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/splits"
)

// foldsPath is where the folds are stored.
func (k *Keeper) foldsPath() string { return state.Of(k.Spec).Path("folds.csv") }

func (k *Keeper) wayToRenew() string {
	return fmt.Sprintf("'traitfold split %s --renew' makes new folds, and the trials then run again", k.Spec.Path)
}

// storedFolds returns the folds that the experiment has had so far, and makes the repeats that it has not had.
func (k *Keeper) storedFolds() ([]splits.Fold, error) {
	then, err := k.checkOrigin()
	if err != nil {
		return nil, err
	}
	folds, err := k.foldsSoFar(then)
	if err != nil {
		return nil, err
	}
	if len(folds) < k.Spec.Split.Folds*k.Spec.Split.Repeats {
		for _, used := range k.usedFolds() { // a run may have had more repeats than are stored now
			if len(used) > len(folds) && bytes.HasPrefix(CSV(k.Study, used), CSV(k.Study, folds)) {
				folds = used
			}
		}
	}
	return k.repeat(folds, k.seedOf(then))
}

// seedOf is the seed of stored folds, which their further repeats keep.
func (k *Keeper) seedOf(then foldsOrigin) int64 {
	if then.Split == "" {
		return k.Spec.Seed
	}
	return then.Seed
}

// foldsSoFar returns the stored folds, with any number of repeats, or new ones if none were stored.
func (k *Keeper) foldsSoFar(then foldsOrigin) ([]splits.Fold, error) {
	text, errText := os.ReadFile(k.foldsPath())
	gone := errors.Is(errText, fs.ErrNotExist)
	if errText != nil && !gone {
		return nil, errText
	}
	folds, errForm := Read(k.Study, k.foldsPath())
	if errForm == nil && foldsHash(CSV(k.Study, folds)) == then.Folds {
		return folds, nil
	}
	first := k.firstFolds(then, folds)
	switch {
	case gone && first == nil && then.Folds == "":
		if then.Split != "" {
			k.Notes = append(k.Notes, k.foldsPath()+": the file is gone, and no run has used it, so new folds are made")
		}
		return k.makeFolds()
	case first == nil:
		return nil, fmt.Errorf("%s: the file is gone, changed or not for this study, and no copy is left; "+
			"put it back, or %s", k.foldsPath(), k.wayToRenew())
	case gone:
		k.Notes = append(k.Notes, fmt.Sprintf("%s: the file is gone, so the folds that it held are restored; %s",
			k.foldsPath(), k.wayToRenew()))
		return first, nil
	case errForm == nil && bytes.Equal(CSV(k.Study, folds), CSV(k.Study, first)):
		return first, nil
	case errForm != nil || bytes.HasPrefix(CSV(k.Study, first), text) || bytes.Contains(text, []byte{0, 0}): // not an edit
		return first, k.mend(fmt.Errorf("%s: the file is damaged", k.foldsPath()))
	}
	return nil, fmt.Errorf("%s: the file has changed since the folds were made; "+
		"delete it, and 'traitfold split %s' restores it; folds of your own go in another file, under split.file",
		k.foldsPath(), k.Spec.Path)
}

// mend stops a command that only reads. One that is to run or split stores the folds anyway, so it goes on.
func (k *Keeper) mend(damage error) error {
	if !k.Mend {
		return fmt.Errorf("%w; 'traitfold split %s' mends it, and the results stay", damage, k.Spec.Path)
	}
	k.Notes = append(k.Notes, fmt.Sprintf("%v; it is written again, for the same folds", damage))
	return nil
}

// checkOrigin returns what folds.json says, and refuses folds that were made for something else.
func (k *Keeper) checkOrigin() (foldsOrigin, error) {
	now := k.origin()
	then, err := k.storedOrigin()
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, errOriginDamaged):
		return then, k.mend(err)
	case err != nil:
		return then, err
	case then.Split != now.Split:
		return then, fmt.Errorf("%s: these folds are for the split {%s}, and the experiment now asks for {%s}; %s",
			k.foldsPath(), then.Split, now.Split, k.wayToRenew())
	case then.Sessions != now.Sessions:
		return then, fmt.Errorf("%s: the study's people or sessions have changed since these folds were made; %s",
			k.foldsPath(), k.wayToRenew())
	case then.Seed != now.Seed:
		k.Notes = append(k.Notes, fmt.Sprintf("the stored folds, made with seed %d, stay as they are; %s",
			then.Seed, k.wayToRenew()))
	}
	return then, nil
}

// firstFolds returns the folds that were stored, or nil where that is not certain. found is what folds.csv now holds.
func (k *Keeper) firstFolds(then foldsOrigin, found []splits.Fold) []splits.Fold {
	used := k.usedFolds()
	hash := then.Folds
	if hash == "" && k.couldBeOurs(found) {
		hash = foldsHash(CSV(k.Study, found))
		if len(used) == 0 {
			return found
		}
	}
	matches := func(folds []splits.Fold) bool { return foldsHash(CSV(k.Study, folds)) == hash }
	if i := slices.IndexFunc(used, matches); i >= 0 {
		return used[i]
	}
	if hash != "" {
		for _, start := range append(slices.Clone(used), nil) {
			made, _ := k.repeat(start, k.seedOf(then)) // the same again, unless an answer has changed
			for ; len(made) > 0; made = made[:len(made)-k.Spec.Split.Folds] {
				if matches(made) {
					return made
				}
			}
		}
	}
	if then.Folds == "" && len(used) > 0 {
		return used[0]
	}
	return nil
}

// usedFolds returns the folds of earlier runs that fit the experiment, the latest first. Damage to the database
// only leaves fewer: the commands that read results report it.
func (k *Keeper) usedFolds() (used [][]splits.Fold) {
	store, err := results.OpenSound(state.Of(k.Spec).Database())
	if err != nil {
		return nil
	}
	defer store.Close()
	texts, _ := store.UsedFolds()
	for _, text := range texts {
		if folds := parse(k.Study, text); k.couldBeOurs(folds) {
			used = append(used, folds)
		}
	}
	return used
}

func (k *Keeper) couldBeOurs(folds []splits.Fold) bool {
	for repeat := range slices.Chunk(folds, k.Spec.Split.Folds) {
		if splits.Check(k.Study.SplitSamples(), repeat, k.splitOptions()) != nil {
			return false
		}
	}
	return len(folds) > 0
}

// Save stores the folds, unless they are stored already. In a read-only study or during a run it stores nothing,
// which is an error only for folds that are to replace others.
func (k *Keeper) Save(ctx context.Context, folds []splits.Fold, note func(string)) error {
	if k.stored(CSV(k.Study, folds)) {
		return nil
	}
	unlock, err := state.Of(k.Spec).Lock(ctx)
	if !k.Renew && errors.Is(err, state.ErrRunning) {
		return nil // the run stores them
	}
	if !k.Renew && errors.Is(err, state.ErrReadOnly) {
		if note != nil {
			note(fmt.Sprintf("%s is read-only, so nothing is stored", k.Spec.StateDir()))
		}
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	return k.Store(folds)
}

// originToStore keeps the seed of folds that are stored already.
func (k *Keeper) originToStore(text []byte) foldsOrigin {
	now := k.origin()
	then, err := k.storedOrigin()
	if err == nil && !k.Renew && then.Split == now.Split {
		now.Seed = then.Seed
	}
	return now.sealed(foldsHash(text))
}

func (k *Keeper) stored(text []byte) bool {
	stored, _ := os.ReadFile(k.foldsPath())
	then, _ := k.storedOrigin()
	return then == k.originToStore(text) && foldsHash(stored) == then.Folds
}

// Store needs the lock. The origin goes last: after a crash between the two, the earlier folds can be restored.
func (k *Keeper) Store(folds []splits.Fold) error {
	text := CSV(k.Study, folds)
	if k.stored(text) {
		return nil
	}
	origin, err := json.Marshal(k.originToStore(text))
	if err == nil {
		err = renameio.WriteFile(k.foldsPath(), text, 0o666)
	}
	if err == nil {
		err = renameio.WriteFile(k.originPath(), origin, 0o666)
	}
	return state.Of(k.Spec).ExplainReadOnly(err)
}
