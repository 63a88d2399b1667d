package splits

import (
	"encoding/binary"
	"slices"
)

// graph is what the search works on: blocks of people who cannot be parted, and ties between blocks.
type graph struct {
	blockOf    []int     // for each person
	size       []int     // each block's targets
	ties       []tie     // empty unless partners are kept apart
	tiesOf     [][]int32 // for each block
	neighbours [][]int32 // for each block
	needs      []need
}

// tie is the sessions that one set of blocks had together. It is cut when the blocks are not all in one group.
type tie struct {
	blocks   []int32
	sessions int32
	needs    []int32 // those that it meets while it is whole
}

// surroundings sum up a block's ties.
type surroundings struct {
	pairs  []pair // its ties with one other block
	others int32  // the sessions of the rest
	work   int    // what a look at them all counts for
}

type pair struct{ other, sessions int32 }

func (g *graph) surround() []surroundings {
	all := make([]surroundings, len(g.tiesOf))
	for block, ties := range g.tiesOf {
		s := &all[block]
		for _, t := range ties {
			blocks, sessions := g.ties[t].blocks, g.ties[t].sessions
			s.work += len(blocks) / 2
			if len(blocks) == 2 {
				s.pairs = append(s.pairs, pair{blocks[0] + blocks[1] - int32(block), sessions})
			} else {
				s.others += sessions
			}
		}
	}
	return all
}

// need is a person's need for one whole tie, without which they go untested: altogether if vital, or else in a task.
type need struct{ vital bool }

// wish is a need in the study's terms: the sessions of which one must stay whole.
type wish struct {
	need
	sessions []int
}

func newGraph(s *study, options Options) *graph {
	blocks := newSets(len(s.people))
	for _, ids := range options.Together {
		var members []int
		for _, id := range ids {
			if person, ok := s.person[id]; ok {
				members = append(members, person)
			}
		}
		blocks.join(members...)
	}
	var wishes []wish
	if options.Strict {
		wishes = s.wishes()
	}
	for _, w := range wishes { // someone who met only one set of people has to stay with them
		if first := s.sessions[w.sessions[0]]; w.vital && !slices.ContainsFunc(w.sessions[1:], func(other int) bool {
			return !sameMembers(first, s.sessions[other])
		}) {
			blocks.join(first...)
		}
	}
	blockOf, count := blocks.number()
	g := &graph{blockOf: blockOf, size: make([]int, count), tiesOf: make([][]int32, count), neighbours: make([][]int32, count)}
	for _, person := range s.targets {
		g.size[blockOf[person]]++
	}
	if options.Strict {
		g.addNeeds(wishes, g.addTies(s.sessions))
	}
	return g
}

func sameMembers(a, b []int) bool {
	return len(a) == len(b) && slices.Equal(distinct(slices.Clone(a)), distinct(slices.Clone(b)))
}

// wishes lists what each person needs in order to be tested, and to be tested in each task that some of their sessions
// lack. A sample without a partner is always usable, so it needs nothing.
func (s *study) wishes() []wish {
	if len(s.sessions) == 0 {
		return nil
	}
	samplesOf := make([][]int, len(s.people))
	for i, person := range s.owner {
		samplesOf[person] = append(samplesOf[person], i)
	}
	var wishes []wish
	for _, person := range s.targets {
		var all []int
		var tasks []string
		inTask := map[string][]int{}
		for _, i := range samplesOf[person] {
			task := s.samples[i].Task
			all, tasks, inTask[task] = append(all, s.sessionOf[i]), append(tasks, task), append(inTask[task], s.sessionOf[i])
		}
		if all = distinct(all); all[0] != none {
			wishes = append(wishes, wish{need{vital: true}, all})
		}
		for _, task := range distinct(tasks) {
			if some := distinct(inTask[task]); some[0] != none && len(some) < len(all) {
				wishes = append(wishes, wish{sessions: some})
			}
		}
	}
	return wishes
}

// addTies returns each session's tie, or none for a session within one block.
func (g *graph) addTies(sessions [][]int) []int32 {
	tieOf := make([]int32, len(sessions))
	known := map[string]int32{}
	for i, people := range sessions {
		blocks := make([]int32, len(people))
		for j, person := range people {
			blocks[j] = int32(g.blockOf[person])
		}
		if blocks = distinct(blocks); len(blocks) == 1 {
			tieOf[i] = none
			continue
		}
		var key []byte
		for _, block := range blocks {
			key = binary.AppendVarint(key, int64(block))
		}
		t, ok := known[string(key)]
		if !ok {
			t = int32(len(g.ties))
			known[string(key)], g.ties = t, append(g.ties, tie{blocks: blocks})
			for j, block := range blocks { // as a ring, which keeps a large session's links linear in its size
				next := blocks[(j+1)%len(blocks)]
				g.tiesOf[block] = append(g.tiesOf[block], t)
				g.neighbours[block], g.neighbours[next] = append(g.neighbours[block], next), append(g.neighbours[next], block)
			}
		}
		g.ties[t].sessions++
		tieOf[i] = t
	}
	for block := range g.neighbours {
		g.neighbours[block] = distinct(g.neighbours[block])
	}
	return tieOf
}

func (g *graph) addNeeds(wishes []wish, tieOf []int32) {
	for _, w := range wishes {
		ties := make([]int32, len(w.sessions))
		for i, session := range w.sessions {
			ties[i] = tieOf[session]
		}
		if ties = distinct(ties); ties[0] == none {
			continue // met within the person's block
		}
		for _, t := range ties {
			g.ties[t].needs = append(g.ties[t].needs, int32(len(g.needs)))
		}
		g.needs = append(g.needs, w.need)
	}
}
