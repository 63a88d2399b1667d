package forest

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/traitfold/traitfold/models/linear"
)

func TestDismissingSparseFeaturesChangesNoTree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	labels := linear.NewMatrix(200, 3)
	for _, row := range labels {
		for target := range row {
			row[target] = float64(random.IntN(5))
		}
	}
	var features []binned
	for j := range 60 {
		values := make([]float64, len(labels))
		for i := range values {
			if random.IntN(80) < j {
				values[i] = float64(random.IntN(2 + j*j))
			}
		}
		features = append(features, bin(values))
	}
	plain := slices.Clone(features)
	for j := range plain {
		plain[j].rare = nil
	}
	if features[20].rare == nil {
		t.Fatal("no feature is sparse")
	}
	for seed := range uint64(30) {
		grow := func(features []binned) tree {
			g := newGrower(features, labels, rand.New(rand.NewPCG(seed, 0)))
			g.leaf, g.tries = 1+int(seed%5), 1+int(seed)
			return g.grow()
		}
		if !reflect.DeepEqual(grow(features), grow(plain)) {
			t.Errorf("seed %d gives another tree", seed)
		}
	}
}
