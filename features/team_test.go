package features

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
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

func TestOnlyTheLastPiecesGoBySize(t *testing.T) {
	var pieces []*Piece
	for _, size := range []int{1, 9, 2, 5, 0, 5} {
		path := filepath.Join(t.TempDir(), "clip")
		if size > 0 { // and else it is gone
			if err := os.WriteFile(path, make([]byte, size), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		pieces = append(pieces, &Piece{Sources: []string{path}})
	}
	var order []int
	for _, p := range EndingSmall(pieces, 1) {
		order = append(order, slices.Index(pieces, p))
	}
	if want := []int{0, 1, 3, 5, 2, 4}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}
