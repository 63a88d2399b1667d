package lists

import (
	"cmp"
	"math/bits"
	"slices"
)

// PartitionAt reorders x, which holds no NaN, so that nothing before x[k] is larger, and nothing after it is smaller.
func PartitionAt[T cmp.Ordered](x []T, k int) {
	for tries := 2 * bits.Len(uint(len(x))); tries > 0 && len(x) > 16; tries-- {
		a, b, c := x[len(x)/4], x[len(x)/2], x[3*len(x)/4]
		pivot := max(min(a, b), min(max(a, b), c))
		less := moveLess(x, pivot)
		if k < less {
			x = x[:less]
			continue
		}
		done := less + moveEqual(x[less:], pivot)
		if k < done {
			return
		}
		x, k = x[done:], k-done
	}
	slices.Sort(x)
}

// moveLess moves the values below a pivot to the front of x, and counts them. It always swaps, to spare a branch.
func moveLess[T cmp.Ordered](x []T, pivot T) (n int) {
	for i, v := range x {
		x[i], x[n] = x[n], v
		n += Count(v < pivot)
	}
	return n
}

// moveEqual is moveLess for the least of the values.
func moveEqual[T cmp.Ordered](x []T, least T) (n int) {
	for i, v := range x {
		x[i], x[n] = x[n], v
		n += Count(v <= least)
	}
	return n
}

// Count is 1 or 0. It compiles to no branch, for a condition that the processor could not foresee.
func Count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
