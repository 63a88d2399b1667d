package features

import (
	"context"
	"errors"
	"testing"
)

func TestATeamTakesOnlyIdleWorkers(t *testing.T) {
	handed, own := errors.New("handed over"), errors.New("done by the caller")
	all, hold := make(workers, 2), make(chan struct{})
	err := all.work(t.Context(), func(ctx context.Context) error {
		team := NewTeam(ctx)
		first := team.Do(func() error {
			<-hold
			return handed
		})
		if second := team.Do(func() error { return own }); first != nil || !errors.Is(second, own) {
			t.Errorf("with one idle worker, two parts gave %v and %v", first, second)
		}
		close(hold)
		return team.Wait()
	})
	if !errors.Is(err, handed) || len(all) != 0 {
		t.Errorf("got %v, with %d workers still busy", err, len(all))
	}
}
