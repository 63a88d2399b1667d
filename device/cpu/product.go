package cpu

import "unsafe"

// Activation is a function of each number.
type Activation int

// The activations. GELU is the exact one, x Φ(x).
const (
	None Activation = iota
	ReLU
	GELU
)

// Product says what else Multiply does.
type Product struct {
	Bias       []float32 // added to each row; nil, or as long as Padded(columns)
	Accumulate bool      // whether to add to what c holds, in place of a bias
	Transposed bool      // whether a is given as its transpose
	Then       Activation
}

const (
	tileRows = 6 // by two vectors, whose sums fill twelve registers

	// A block of a stays in the second cache while every panel of b passes.
	blockRows  = 120
	blockDepth = 512
)

var zeros [maxPanel]float32

// Multiply sets c to Then(Bias + a b). It writes whole panels, so each row of c needs room for Padded(b.Columns).
// Where a has fewer columns than b has rows, the rest of b goes unused. Unless b is paired, each sum is taken in the
// order of its terms.
func (p Product) Multiply(c, a Matrix, b Packed) {
	rows, depth, aRow, aDepth := a.Rows, a.Columns, a.Stride, 1
	if p.Transposed {
		rows, depth, aRow, aDepth = depth, rows, aDepth, aRow
	}
	columns := Padded(b.Columns)
	if depth > b.Depth || rows > 1 && columns > c.Stride || b.paired != nil && (depth < b.Depth || p.Transposed) {
		panic("cpu: the matrices of a product do not fit together")
	}
	a0 := address(a.Data, (a.Rows-1)*a.Stride+a.Columns)
	b0 := address(b.Data, b.Depth*columns)
	c0 := address(c.Data, (rows-1)*c.Stride+columns)
	if p.Bias != nil {
		address(p.Bias, columns)
	}
	s := strip{aRow: aRow * floatBytes, aDepth: aDepth * floatBytes, cRow: c.Stride * floatBytes}
	deep, height := evenPart(depth, blockDepth), evenPart(rows, blockRows)
	var balanced *[blockRows]balancedRow
	if b.paired != nil {
		balanced = balancedBlocks.Get().(*[blockRows]balancedRow)
		defer balancedBlocks.Put(balanced)
		deep, height = pairedDepth, BlockHeight(rows)
	}
	for i := 0; i < rows; i += height {
		block := min(height, rows-i)
		for k := 0; k < depth; k += deep {
			last := k+deep >= depth
			s.depth, s.relu = min(deep, depth-k), last && p.Then == ReLU
			s.a = unsafe.Add(a0, i*s.aRow+k*s.aDepth)
			if balanced != nil {
				balance(balanced, a.SliceRows(i, block).SliceColumns(k, s.depth))
				s.a = unsafe.Pointer(balanced)
			}
			for j := 0; j < columns; j += Panel {
				s.b = unsafe.Add(b0, (j*b.Depth+k*Panel)*floatBytes)
				s.c, s.half = unsafe.Add(c0, i*s.cRow+j*floatBytes), b.Columns-j <= Panel/2
				switch {
				case k > 0 || p.Accumulate:
					s.start, s.startRow = s.c, s.cRow
				case p.Bias != nil:
					s.start, s.startRow = unsafe.Pointer(&p.Bias[j]), 0
				default:
					s.start, s.startRow = unsafe.Pointer(&zeros), 0
				}
				s.ahead = uintptr(s.b) + uintptr(b.Depth*Panel*floatBytes)
				if j+Panel == columns && !last {
					s.ahead = uintptr(b0) + uintptr((k+deep)*Panel*floatBytes)
				}
				if balanced != nil {
					s.computePaired(block, &b.paired[(k/deep*columns+j)/Panel])
				} else {
					s.compute(block)
				}
				if last && p.Then == GELU {
					vectors.gelu(s.c, block, s.cRow)
				}
			}
		}
	}
}

// BlockHeight is how many of some rows to multiply at a time: even parts, of whole tiles for a paired product.
func BlockHeight(rows int) int {
	return (evenPart(rows, blockRows) + pairedRows - 1) &^ (pairedRows - 1)
}

// evenPart is the size of the fewest equal parts of n that are within a limit.
func evenPart(n, limit int) int {
	parts := (n + limit - 1) / limit
	return (n + parts - 1) / parts
}

// strip is a column of tiles of c = start + a b, one panel wide. Strides count bytes.
type strip struct {
	a, b, c, start               unsafe.Pointer
	aRow, aDepth, cRow, startRow int
	depth                        int
	relu                         bool
	half                         bool // whether the right half of the panel is padding, which needs no products

	// The first tiles have height rows, and the rest one fewer: a tile of under four would leave the processor idle.
	height, tall, short int

	// The tiles take turns to fetch the next panel of b from memory, a step at a time.
	ahead     uintptr
	aheadStep int
}

func (s *strip) compute(rows int) {
	tiles := (rows + tileRows - 1) / tileRows
	s.height = (rows + tiles - 1) / tiles
	s.short = tiles*s.height - rows
	s.tall = tiles - s.short
	s.aheadStep = (2*Panel*floatBytes + tiles - 1) / tiles
	s.run()
}

// rows is the height of all the tiles.
func (s *strip) rows() int { return (s.tall+s.short)*s.height - s.short }
