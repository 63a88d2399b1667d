package kernels

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestDoubleProductsReadOnlyTheirRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for depth := range 14 {
		var a [StripRows][]float64
		for i := range a {
			for range depth {
				a[i] = append(a[i], random.NormFloat64())
			}
			a[i] = append(a[i], math.NaN())[:depth]
		}
		const first = 5
		b, places := make([]Line, depth), make([]int32, depth)
		for k := range b {
			places[k] = int32(first + k)
			for j := range b[k] {
				b[k][j] = random.NormFloat64()
			}
		}
		width := PanelWidth - 3*depth
		var got [4][StripRows]Line
		Strip(&got[0], &a, b, width)
		plainStrip(&got[1], &a, b, width)
		for i, row := range a {
			Gather(&got[2][i], places, row, b, first)
			plainGather(&got[3][i], places, row, b, first)
			for j := range width {
				var want float64
				for k, x := range row {
					want += x * b[k][j]
				}
				for kernel := range got {
					if !(math.Abs(got[kernel][i][j]-want) < 1e-12) {
						t.Errorf("depth %d, kernel %d: got %v, want %v", depth, kernel, got[kernel][i][j], want)
					}
				}
			}
		}
	}
}
