package cpu

import (
	"sync"
	"unsafe"
)

// AMD's cores have adders beside their multipliers, which a product leaves idle. A paired product gives them a third of
// its work, by Winograd's identity of 1968:
//
//	a₁b₁ + a₂b₂ = (a₁ + b₂)(a₂ + b₁) - a₁a₂ - b₁b₂
//
// The excess a₁a₂ belongs to a row and b₁b₂ to a column, so each is summed only once. A block's first third is paired
// with its second, and the rest is multiplied as usual. Rows and columns are scaled to length 1 first, or else the
// larger side would round the smaller away. The error is then close to a plain product's.

const (
	pairedRows  = 8   // of a tile
	pairedDepth = 768 // of a block
	depthStep   = 64  // so that the last block has whole vectors, and one in each third
	leastPaired = 256 // columns and depth, below which the scaling costs more than pairing saves
)

// balancedRow is a part of a row of a, scaled to length 1.
//
//nolint:unused // only the assembly uses the fields
type balancedRow struct {
	values         [pairedDepth]float32
	length, excess float32 // the excess is negated, as a sum starts from it
	_              [lineFloats - 2]float32
}

// balancedColumns describes the same part of a panel of b.
//
//nolint:unused // likewise
type balancedColumns struct{ lengths, excesses [maxPanel]float32 }

var balancedBlocks = sync.Pool{New: func() any {
	return (*[blockRows]balancedRow)(unsafe.Pointer(&Buffer(blockRows * (pairedDepth + lineFloats))[0]))
}}

// third is how many of a block's terms have a partner after them, in whole vectors.
func third(depth int) int { return depth / 3 &^ (lineFloats - 1) }

// Pair readies weights for paired products, where those are faster. They must not be set again, and what they multiply
// must have all their depth, and not be transposed. It suits products of dozens of rows or more.
func (p *Packed) Pair() {
	if pairingPays && p.Depth%depthStep == 0 && min(p.Depth, p.Columns) >= leastPaired {
		p.pair()
	}
}

func (p *Packed) pair() {
	for k := 0; k < p.Depth; k += pairedDepth {
		depth := min(pairedDepth, p.Depth-k)
		for j := 0; j < p.Columns; j += Panel {
			p.paired = append(p.paired, balancedColumns{})
			balanceColumns(&p.paired[len(p.paired)-1], address(p.column(j)[k*Panel:], depth*Panel), depth, third(depth))
		}
	}
}

func balance(to *[blockRows]balancedRow, a Matrix) {
	for i := range a.Rows {
		balanceRow(&to[i], address(a.Row(i), a.Columns), a.Columns, third(a.Columns))
	}
}

// computePaired is compute, where s.a is balanced rows. A tile's spare rows hold old numbers, and are not stored.
func (s *strip) computePaired(rows int, columns *balancedColumns) {
	tiles := (rows + pairedRows - 1) / pairedRows
	s.aheadStep = (3*Panel*floatBytes + tiles - 1) / tiles
	pairedStrip(s, columns, rows, third(s.depth))
}
