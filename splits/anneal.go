package splits

import (
	"math"
	"math/rand/v2"
	"slices"
)

// The schedule. Energy is counted in sessions, and the price of imbalance rises as the temperature falls.
const (
	hot, cold   = 0.4, 0.18
	cheap, dear = 0.4, 3.0 // sessions for each unit of excess
	stages      = 100
	taskPrice   = 1.5 // sessions for someone who goes untested in a task
)

// annealer looks for a partition that cuts few sessions, by moving and swapping connected clusters of blocks.
type annealer struct {
	*partition
	random *rand.PCG
	work   int // links looked at: the clock of the search, so that a dense graph takes no longer than a sparse one

	surroundings []surroundings // of each block

	turn int // the block that the last step began with

	temperature, price float64
	perSession         float64 // below 1 in a dense graph, where sessions would otherwise outweigh all else

	settled []int32 // the groups before this step; partition.group has the step applied
	moved   []int32 // the blocks of this step
	flipped []int32 // the ties that it cuts or mends
	shift   []int64 // [2][width]: the loads of its two clusters

	best      []int32
	bestCost  cost
	changed   []int32 // the blocks that have moved since best was saved
	isChanged []bool
}

// anneal makes a short search, and then a long one unless that met the limits and cut under a sixth of the sessions.
// The effort follows from the graph and never from the clock, so a seed gives the same groups on any machine.
func anneal(p *partition, sessions int, random *rand.Rand) {
	blocks := len(p.group)
	a := &annealer{
		partition: p, random: rand.NewPCG(random.Uint64(), random.Uint64()), shift: make([]int64, 2*p.width),
		settled: slices.Clone(p.group), best: slices.Clone(p.group), bestCost: p.cost, isChanged: make([]bool, blocks),
	}
	a.surroundings = p.surround()
	a.perSession = min(1, 1.5*float64(len(p.blockOf))/float64(sessions))
	work := min(4_000*blocks*blocks, 50_000_000)
	a.cool(work + 350*blocks)
	if c := a.bestCost; c.excess > 0 || 6*c.cut > sessions {
		a.cool(4*work + 350*blocks)
	}
	p.set(a.best)
}

// cool runs the schedule. A tiny excess costs so little that the search may settle on it, so while the best partition
// has one, the price goes on rising.
func (a *annealer) cool(work int) {
	for stage := range stages {
		progress := float64(stage) / (stages - 1)
		a.run(hot*math.Pow(cold/hot, progress), cheap*math.Pow(dear/cheap, progress), work/stages)
	}
	for price := 2 * dear; price < 100*dear && a.bestCost.excess > 0; price *= 2 {
		a.run((hot+cold)/2, price, 2*work/stages)
	}
}

func (a *annealer) run(temperature, price float64, work int) {
	a.temperature, a.price = temperature, price/unit
	for a.work = 0; a.work < work; a.work++ {
		a.step()
	}
}

func (a *annealer) energy(c cost) float64 {
	return a.perSession*float64(c.cut) + taskPrice*float64(c.missed) + float64(c.untested)*(2+8*unit*a.price) + a.price*float64(c.excess)
}

// rank orders the partitions that were seen. Everyone must be tested, and the limits on balance are all but binding.
func (c cost) rank() float64 {
	return float64(c.cut) + taskPrice*float64(c.missed) + 1e12*float64(c.untested) + 1000*float64(c.excess)/unit
}

// below returns a random number from 0 to n - 1.
func (a *annealer) below(n int) int { return int(a.random.Uint64() >> 32 * uint64(n) >> 32) }

// step tries to send a cluster to another group, mostly one that it borders on. Half the time a cluster of that group
// makes way, and goes back in its place or on to a third group. A large group seldom needs that, and on a large graph
// it is the reads from all over memory that take the time.
func (a *annealer) step() {
	if a.turn++; a.turn == len(a.group) {
		a.turn = 0
	}
	first := int32(a.turn)
	from, to, least := a.group[first], a.destination(first), 1
	if to == from {
		if a.below(4) > 0 {
			return
		}
		to = (from + 1 + int32(a.below(a.groups-1))) % int32(a.groups)
		if a.size[first] == 1 && a.below(8) > 0 { // most people need to take a partner along
			least = 2
		}
	}
	a.moved = a.moved[:0]
	a.grow(first, to, least)
	split, back := len(a.moved), from
	if others := a.members[to]; len(others) > 0 && a.below(2+len(others)/64) == 0 {
		second := others[a.below(len(others))]
		if a.below(4) == 0 {
			if next := a.destination(second); next != to {
				back = next
			}
		}
		a.grow(second, back, 1)
	}
	if a.accept(split, from, to, back) {
		a.commit()
		for _, g := range [...]int32{from, to, back} {
			a.over[g] = excess(a.total(g))
		}
		return
	}
	for _, block := range a.moved {
		a.group[block] = a.settled[block]
	}
}

// destination is the group of one of the block's neighbours in another group, or its own if it has none.
func (a *annealer) destination(block int32) int32 {
	near, own := a.neighbours[block], a.group[block]
	start := a.below(len(near))
	a.work += len(near)
	for i := range near {
		if i += start; i >= len(near) {
			i -= len(near)
		}
		if g := a.group[near[i]]; g != own {
			return g
		}
	}
	return own
}

// grow moves a block to a group, with some of those that it is connected to in its own: a random number, and then any
// that would be left alone. Blocks that this step has already moved stay where they are.
func (a *annealer) grow(block, to int32, least int) {
	start, from := len(a.moved), a.group[block]
	end := start + least + a.below(4)
	a.moved, a.group[block] = append(a.moved, block), to
	for i := start; i < len(a.moved); i++ {
		near := a.neighbours[a.moved[i]]
		offset := a.below(len(near))
		a.work += len(near)
		for j := range near {
			if j += offset; j >= len(near) {
				j -= len(near)
			}
			if next := near[j]; a.group[next] == from && a.settled[next] == from && (len(a.moved) < end || a.isAlone(next)) {
				a.moved, a.group[next] = append(a.moved, next), to
			}
		}
	}
}

// isAlone reports whether a block is one person with no partner in their group.
func (a *annealer) isAlone(block int32) bool {
	if a.size[block] > 1 {
		return false
	}
	own := a.group[block]
	for _, next := range a.neighbours[block] {
		if a.work++; a.group[next] == own {
			return false
		}
	}
	return true
}

// accept decides on the step that sent moved[:split] from one group to another, and moved[split:] from there to back.
// It leaves the cost and the ties as they are after the step if it says yes, and as they were if not.
func (a *annealer) accept(split int, from, to, back int32) bool {
	before := a.cost
	limit := a.energy(before) - a.temperature*math.Log(float64(a.random.Uint64()>>11+1)/(1<<53))
	least := cost{cut: a.cut + a.leastCut(), excess: a.excess - a.over[from] - a.over[to]}
	if back != from {
		least.excess -= a.over[back]
	}
	if a.energy(least) > limit { // most steps fail here, even if they left their groups with no excess at all
		return false
	}
	least.excess += a.excessAfter(split, from, to, back)
	if a.energy(least) > limit {
		return false
	}
	a.flipped, a.excess = a.flipped[:0], least.excess
	for _, block := range a.moved {
		for _, t := range a.tiesOf[block] {
			if a.cuts(t) != a.isCut[t] {
				a.flip(t)
				a.flipped = append(a.flipped, t)
			}
		}
	}
	if a.energy(a.cost) <= limit {
		return true
	}
	for _, t := range a.flipped {
		a.flip(t)
	}
	a.cost = before
	return false
}

// leastCut is the least by which the step raises the sessions that are cut: just that, where all ties are of two blocks.
// It changes no tie, and has no branch that the processor could mistake.
func (a *annealer) leastCut() int {
	var twice int32
	for _, block := range a.moved {
		near := &a.surroundings[block]
		a.work += near.work
		twice -= 2 * near.others
		now, then := a.group[block], a.settled[block]
		for _, p := range near.pairs {
			theirs, theirsThen := a.group[p.other], a.settled[p.other]
			times := 2 - differ(theirs, theirsThen) // a tie of two blocks that both move is met again
			twice += times * p.sessions * (differ(now, theirs) - differ(then, theirsThen))
		}
	}
	return int(twice / 2)
}

func differ(a, b int32) int32 {
	if a != b {
		return 1
	}
	return 0
}

// excessAfter is the excess that the step would leave in the two or three groups that it touches.
func (a *annealer) excessAfter(split int, from, to, back int32) (sum int64) {
	clear(a.shift)
	out, in := a.shift[:a.width], a.shift[a.width:]
	for _, block := range a.moved[:split] {
		add(out, a.load(block))
	}
	for _, block := range a.moved[split:] {
		add(in, a.load(block))
	}
	source, sink, third := a.total(from), a.total(to), a.total(back)
	for i := range out {
		sum += max(sink[i]+out[i]-in[i], 0)
		if back == from {
			sum += max(source[i]-out[i]+in[i], 0)
		} else {
			sum += max(source[i]-out[i], 0) + max(third[i]+in[i], 0)
		}
	}
	return sum
}

// commit brings the groups' members and totals up to date with the step, and saves the partition if it is the best yet.
func (a *annealer) commit() {
	for _, block := range a.moved {
		from, to := a.settled[block], a.group[block]
		a.settled[block] = to
		old := a.members[from]
		last := old[len(old)-1]
		old[a.place[block]], a.place[last] = last, a.place[block]
		a.members[from] = old[:len(old)-1]
		a.place[block], a.members[to] = int32(len(a.members[to])), append(a.members[to], block)
		source, sink := a.total(from), a.total(to)
		for i, x := range a.load(block) {
			source[i] -= x
			sink[i] += x
		}
		if !a.isChanged[block] {
			a.isChanged[block], a.changed = true, append(a.changed, block)
		}
	}
	if a.rank() < a.bestCost.rank() {
		for _, block := range a.changed {
			a.best[block], a.isChanged[block] = a.group[block], false
		}
		a.bestCost, a.changed = a.cost, a.changed[:0]
	}
}
