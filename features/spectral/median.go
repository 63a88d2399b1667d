package spectral

import "github.com/traitfold/traitfold/internal/lists"

// median reorders x, which holds no NaN, and returns its median, or 0 if it is empty. It selects rather than sorts,
// which would take longer than reading the recording.
func median(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	k := len(x) / 2
	lists.PartitionAt(x, k)
	if len(x)%2 == 1 {
		return x[k]
	}
	below := x[0]
	for _, v := range x[:k] {
		if v > below {
			below = v
		}
	}
	return (below + x[k]) / 2
}
