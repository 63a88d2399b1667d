package kernels

// A product in double precision takes StripRows rows of one matrix at a time, and PanelWidth columns of the other.
const (
	StripRows  = 6
	PanelWidth = 48
)

// Line is a row of a panel: a few columns of a matrix, packed so that they lie together.
type Line = [PanelWidth]float64

// Strip sets sums[i][j] to Σₖ a[i][k] b[k][j], for the first width columns at least. Each sum is taken in the order of
// k, wherever its row and its column stand.
func Strip(sums *[StripRows]Line, a *[StripRows][]float64, b []Line, width int) {
	_ = sums[0][width-1]
	for _, row := range a {
		_ = row[:len(b):len(row)]
	}
	denseStrip(sums, a, b, width)
}

// Gather sets sum[j] to Σₖ values[k] b[places[k]-first][j]. The places must be in ascending order.
func Gather(sum *Line, places []int32, values []float64, b []Line, first int) {
	if len(places) > 0 {
		_, _, _ = values[len(places)-1], b[int(places[0])-first], b[int(places[len(places)-1])-first]
	}
	gather(sum, places, values, b, first)
}

var denseStrip, gather = plainStrip, plainGather

func plainStrip(sums *[StripRows]Line, a *[StripRows][]float64, b []Line, width int) {
	a0, a1, a2, a3, a4, a5 := a[0][:len(b)], a[1][:len(b)], a[2][:len(b)], a[3][:len(b)], a[4][:len(b)], a[5][:len(b)]
	for j := range min(width, PanelWidth) {
		var s0, s1, s2, s3, s4, s5 float64
		for k := range b {
			x := b[k][j]
			s0, s1, s2 = s0+a0[k]*x, s1+a1[k]*x, s2+a2[k]*x
			s3, s4, s5 = s3+a3[k]*x, s4+a4[k]*x, s5+a5[k]*x
		}
		sums[0][j], sums[1][j], sums[2][j] = s0, s1, s2
		sums[3][j], sums[4][j], sums[5][j] = s3, s4, s5
	}
}

func plainGather(sum *Line, places []int32, values []float64, b []Line, first int) {
	*sum = Line{}
	for k, place := range places {
		value := values[k]
		for j, x := range &b[int(place)-first] {
			sum[j] += value * x
		}
	}
}
