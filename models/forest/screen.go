package forest

import "github.com/traitfold/traitfold/internal/lists"

// Most rows of a sparse feature, such as an n-gram, are in its lowest range. The few above it are enough to tell that
// the feature has no better split than one already found, which is so for nearly all.

const (
	// shortRare is how many rare rows may be looked through for each of a node's draws, at less than a try's cost.
	shortRare = 6
	// rounding is far more than a gain may differ by, relatively, when its sums are taken in another order.
	rounding = 0.01
)

// seat notes each draw's place by its row, from 1.
func (g *grower) seat(draws []draw) {
	for i, d := range draws {
		g.seats[d.row] = uint32(i + 1)
	}
}

func (g *grower) unseat(draws []draw) {
	for _, d := range draws {
		g.seats[d.row] = 0
	}
}

// dismiss reports whether try would surely find no gain above one, and if so, whether the feature varies among the
// draws, which must be seated.
func (g *grower) dismiss(feature int, draws []draw, total, gain float32) (dismissed, varies bool) {
	rare, seats, found, n := g.features[feature].rare, g.seats, g.found, 0
	if rare == nil || len(rare) > shortRare*len(draws) {
		return false, false
	}
	for _, row := range rare {
		seat := seats[row]
		found[n] = seat
		n += lists.Count(seat != 0)
	}
	if n == len(draws) {
		return false, false
	}
	if n < g.leaf {
		return true, n > 0
	}
	right, residuals, weight := g.left, g.residuals, float32(0)
	clear(right)
	gain *= 1 - rounding
	for i, seat := range found[:min(n, len(draws)-g.leaf)] {
		var squares float32
		for target, r := range residuals[int(seat-1)*len(right):][:len(right)] {
			r += right[target]
			right[target] = r
			squares += r * r
		}
		weight += draws[seat-1].times
		if squares > gain*weight*(total-weight) && i+1 >= g.leaf {
			return false, false
		}
	}
	return true, true
}
