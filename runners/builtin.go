package runners

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/search"
)

// builtIn trains a built-in model in this process. The model stays open, so that its graph compiles once a search.
type builtIn struct {
	kind  string
	model models.Model
}

func (b *builtIn) fit(ctx context.Context, a search.Attempt) (outcome search.Outcome, err error) {
	defer func() {
		switch cause := recover().(type) { // which is how GoMLX reports errors
		case nil:
		case error:
			err = fmt.Errorf("%s crashed: %w", b.kind, cause)
		default:
			err = fmt.Errorf("%s crashed: %v", b.kind, cause)
		}
		if err != nil {
			b.close() // the next trial must not inherit a fit that stopped half way
		}
	}()
	if b.model == nil {
		kind, ok := models.Lookup(b.kind)
		if !ok {
			return outcome, fmt.Errorf("this build has no model of kind %s", b.kind)
		}
		if b.model, err = kind.Open(a.Data); err != nil {
			return outcome, err
		}
	}
	predictions, err := b.model.Fit(ctx, a.Spec, a.Dir)
	epochs, _ := os.ReadFile(filepath.Join(a.Dir, job.HistoryFile)) // only the networks write one
	return search.Outcome{Predictions: predictions, Out: a.Dir, Epochs: string(epochs)}, err
}

func (b *builtIn) close() {
	if b.model != nil {
		b.model.Close()
		b.model = nil
	}
}
