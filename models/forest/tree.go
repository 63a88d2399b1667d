package forest

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/traitfold/traitfold/models/linear"
)

// tree holds its nodes in preorder, so a left child follows its parent.
type tree struct {
	Feature []int32 // or isLeaf
	Cut     []float64
	Next    []int32   // the right child, for values over Cut; or where a leaf's means start
	Means   []float32 // of each leaf, for each target
}

const isLeaf = -1

// leafOf returns Means, from those of a row's leaf on.
func (t tree) leafOf(row []float64) []float32 {
	var node int32
	for t.Feature[node] != isLeaf {
		if row[t.Feature[node]] > t.Cut[node] {
			node = t.Next[node]
		} else {
			node++
		}
	}
	return t.Means[t.Next[node]:]
}

// loops reports whether a node leads back to itself or above, as none does that was grown here.
func (t tree) loops() bool {
	for node, feature := range t.Feature {
		if feature != isLeaf && int(t.Next[node]) <= node {
			return true
		}
	}
	return false
}

// draw is a row of a bootstrap sample, and how often it was drawn.
type draw struct {
	row   int32
	times float32
}

// grower grows trees one after another.
type grower struct {
	features    []binned
	labels      [][]float64
	random      *rand.Rand
	leaf, tries int   // the fewest distinct rows in a leaf; the features tried at a node
	person      []int // of each row, in a final model; nil in any other

	tree      tree
	order     []int     // of the features, shuffled as they are tried
	mean      []float64 // of all the labels
	residuals []float32 // [draw of the node][target]: times (label - the node's mean), and 0 for a blank
	sums      []float32 // [range][target]
	left      []float32 // [target]
	seats     []uint32  // [row]; see seat
	found     []uint32  // room for seats
}

func newGrower(features []binned, labels [][]float64, random *rand.Rand) *grower {
	targets := len(labels[0])
	return &grower{
		features: features, labels: labels, random: random, order: linear.Count(len(features)),
		mean: linear.Centre(labels).Mean, residuals: make([]float32, len(labels)*targets),
		sums: make([]float32, bins*targets), left: make([]float32, targets),
		seats: make([]uint32, len(labels)), found: make([]uint32, len(labels)),
	}
}

func (g *grower) grow() tree {
	draws := make([]draw, len(g.labels))
	for range draws {
		row := g.random.IntN(len(draws))
		draws[row] = draw{int32(row), draws[row].times + 1}
	}
	g.tree = tree{}
	g.add(slices.DeleteFunc(draws, func(d draw) bool { return d.times == 0 }), g.mean)
	return g.tree
}

// add adds the node of some draws, and all below it. above is its parent's means.
func (g *grower) add(draws []draw, above []float64) {
	t, means := &g.tree, g.means(draws, above)
	s := g.bestSplit(draws, means)
	if g.person != nil {
		g.coverFew(draws, means, above)
		s = g.amongPeople(s, draws, means)
	}
	if s.gain == 0 {
		t.Feature, t.Cut, t.Next = append(t.Feature, isLeaf), append(t.Cut, 0), append(t.Next, int32(len(t.Means)))
		for _, mean := range means {
			t.Means = append(t.Means, float32(mean))
		}
		return
	}
	f, node, n := g.features[s.feature], len(t.Feature), 0
	for i, d := range draws {
		if int(f.of[d.row]) <= s.below {
			draws[i], draws[n] = draws[n], d
			n++
		}
	}
	cut := (f.high[s.below] + f.low[s.above]) / 2
	t.Feature, t.Cut, t.Next = append(t.Feature, int32(s.feature)), append(t.Cut, cut), append(t.Next, 0)
	g.add(draws[:n], means)
	t.Next[node] = int32(len(t.Feature))
	g.add(draws[n:], means)
}

// means averages each target's known labels. One that has none here keeps the mean from above.
func (g *grower) means(draws []draw, above []float64) []float64 {
	means, counts := make([]float64, len(above)), make([]float64, len(above))
	for _, d := range draws {
		for target, y := range g.labels[d.row] {
			if !math.IsNaN(y) {
				means[target] += float64(d.times) * (y - above[target])
				counts[target] += float64(d.times)
			}
		}
	}
	for target, n := range counts {
		means[target] = above[target] + means[target]/max(n, 1)
	}
	return means
}

// split parts a node between two ranges of a feature. Its gain is in proportion to the squared error that it removes.
type split struct {
	feature, below, above int
	gain                  float32
}

func (g *grower) bestSplit(draws []draw, means []float64) (best split) {
	if len(draws) < 2*g.leaf {
		return best
	}
	var total float32
	residuals := g.residuals[:0]
	for _, d := range draws {
		total += d.times
		for target, y := range g.labels[d.row] {
			if math.IsNaN(y) {
				y = means[target]
			}
			residuals = append(residuals, d.times*float32(y-means[target]))
		}
	}
	g.seat(draws)
	defer g.unseat(draws)
	varied := false // as in scikit-learn, the search goes on until some feature varies
	for i := 0; i < len(g.order) && (i < g.tries || !varied); i++ {
		other := i + g.random.IntN(len(g.order)-i)
		g.order[i], g.order[other] = g.order[other], g.order[i]
		dismissed, varies := g.dismiss(g.order[i], draws, total, best.gain)
		if !dismissed {
			varies = g.try(g.order[i], draws, total, &best)
		}
		varied = varied || varies
	}
	return best
}

// try replaces best with any better split of one feature, and reports whether that varies among the draws.
func (g *grower) try(feature int, draws []draw, total float32, best *split) bool {
	var used uint64
	var rows [bins]int32
	var times [bins]float32
	of, left, residuals, targets := g.features[feature].of, g.left, g.residuals, len(g.left)
	for i, d := range draws {
		b := int(of[d.row] % bins)
		used |= 1 << b
		rows[b]++
		times[b] += d.times
		own := residuals[i*targets:][:targets]
		sum := g.sums[b*targets:][:targets]
		for target, r := range own {
			sum[target] += r
		}
	}
	varies := bits.OnesCount64(used) > 1
	clear(left)
	n, weight := 0, float32(0)
	for used != 0 {
		b := bits.TrailingZeros64(used)
		used &= used - 1
		var squares float32
		sum := g.sums[b*targets:][:targets]
		for target, r := range sum {
			r += left[target]
			left[target], sum[target] = r, 0
			squares += r * r
		}
		n, weight = n+int(rows[b]), weight+times[b]
		// The residuals sum to zero, so the right side's are minus the left's.
		if n >= g.leaf && len(draws)-n >= g.leaf && squares > best.gain*weight*(total-weight) {
			*best = split{feature, b, bits.TrailingZeros64(used), squares / (weight * (total - weight))}
		}
	}
	return varies
}
