package clips

import (
	"strings"
	"testing"

	"github.com/traitfold/traitfold/features"
)

func TestPiecesGoAFewClipsAtATime(t *testing.T) {
	var pieces []*features.Piece
	for name := range strings.FieldsSeq("a1 a2 a3 b1 b2 c1 c2") {
		pieces = append(pieces, &features.Piece{Sample: name[:1], Name: name})
	}
	var got []string
	for _, p := range inTurn(pieces, 2) {
		got = append(got, p.Name)
	}
	if want := "a1 b1 a2 b2 a3 c1 c2"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
