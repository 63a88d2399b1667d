//go:build goexperiment.simd

package frames

import (
	"simd/archsimd"
	"unsafe"
)

// These add the same products in the same order as the plain loops do, so they give the same bits.
func init() {
	if archsimd.X86.AVX2() {
		sumDown, sumAcross, convertRow = sumDownAVX2, sumAcrossAVX2, convertRowAVX2
	}
}

// sumDownAVX2 goes four pixels at a time, and the last four may overlap those before.
func sumDownAVX2(sums []float32, pixels []uint8, stride int, weights []float32) {
	if len(sums) < 16 {
		sumDownPlain(sums, pixels, stride, weights)
		return
	}
	from := unsafe.Pointer(&pixels[:(len(weights)-1)*stride+len(sums)][0])
	for next := 0; next < len(sums); next += 16 {
		i := min(next, len(sums)-16)
		var low, high archsimd.Float32x8
		for tap := range weights {
			weight := archsimd.BroadcastFloat32x8(weights[tap])
			wide := (*archsimd.Uint8x16)(unsafe.Add(from, tap*stride+i)).ExtendToUint16()
			low = low.Add(wide.GetLo().ExtendToUint32().BitsToInt32().ConvertToFloat32().Mul(weight))
			high = high.Add(wide.GetHi().ExtendToUint32().BitsToInt32().ConvertToFloat32().Mul(weight))
		}
		to := (*[2]archsimd.Float32x8)(unsafe.Pointer((*[16]float32)(sums[i:])))
		to[0], to[1] = low, high
	}
	archsimd.ClearAVXUpperBits()
}

// lowBytes picks those of eight 16-bit numbers, between zeros.
var lowBytes = []int8{-1, -1, -1, -1, -1, -1, -1, -1, 0, 2, 4, 6, 8, 10, 12, 14, -1, -1, -1, -1, -1, -1, -1, -1}

// sumAcrossAVX2 goes as sumDownAVX2 does. No run reaches past the last one.
func sumAcrossAVX2(pixels []uint8, sums []float32, across *triangles) {
	n, taps := len(across.firsts), across.taps
	if n < 4 {
		sumAcrossPlain(pixels, sums, across)
		return
	}
	from := unsafe.Pointer(&sums[:4*(across.firsts[n-1]+taps)][0])
	half, alpha := archsimd.BroadcastFloat32x4(0.5), archsimd.BroadcastUint32x4(0xff<<24)
	toLeft, toRight := archsimd.LoadInt8x16(lowBytes[8:]), archsimd.LoadInt8x16(lowBytes)
	for next := 0; next < n; next += 4 {
		x := min(next, n-4)
		firsts, weights := (*[4]int)(across.firsts[x:]), unsafe.Pointer(&across.weights[x*taps:][:4*taps][0])
		var a, b, c, d archsimd.Float32x4
		for tap := range taps {
			a = a.Add(weighted(from, firsts[0]+tap, weights, tap))
			b = b.Add(weighted(from, firsts[1]+tap, weights, taps+tap))
			c = c.Add(weighted(from, firsts[2]+tap, weights, 2*taps+tap))
			d = d.Add(weighted(from, firsts[3]+tap, weights, 3*taps+tap))
		}
		left := a.Add(half).ConvertToInt32().SaturateToUint16Concat(b.Add(half).ConvertToInt32())
		right := c.Add(half).ConvertToInt32().SaturateToUint16Concat(d.Add(half).ConvertToInt32())
		four := left.ReshapeToUint8s().PermuteOrZero(toLeft).Or(right.ReshapeToUint8s().PermuteOrZero(toRight))
		four.ReshapeToUint32s().Or(alpha).ReshapeToUint8s().Store(pixels[4*x:])
	}
}

func weighted(sums unsafe.Pointer, pixel int, weights unsafe.Pointer, i int) archsimd.Float32x4 {
	weight := archsimd.BroadcastFloat32x4(*(*float32)(unsafe.Add(weights, 4*i)))
	return (*archsimd.Float32x4)(unsafe.Add(sums, 16*pixel)).Mul(weight)
}

// convertRowAVX2 goes eight pixels at a time, for as long as a whole vector can be loaded.
func convertRowAVX2(m *mix, pixels, lumas, us, vs []uint8) {
	every := archsimd.BroadcastInt32x8
	luma, redOfV, greenOfU, greenOfV, blueOfU := every(m.luma), every(m.redOfV), every(m.greenOfU), every(m.greenOfV), every(m.blueOfU)
	start, middle, top, alpha := every(1<<15-black*m.luma), every(grey), every(0xff_ffff), every(-1<<24)
	twice := archsimd.LoadInt8x16([]int8{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7})
	var zero archsimd.Int32x8
	i := 0
	for ; i+8 <= len(lumas) && i/2+16 <= len(vs); i += 8 {
		y := wide(archsimd.LoadUint8x16(lumas[i : i+16])).Mul(luma).Add(start) // the chroma lies behind it
		u := wide(archsimd.LoadUint8x16(us[i/2:]).PermuteOrZero(twice)).Sub(middle)
		v := wide(archsimd.LoadUint8x16(vs[i/2:]).PermuteOrZero(twice)).Sub(middle)
		red := y.Add(v.Mul(redOfV)).Max(zero).Min(top).ShiftAllRight(16)
		green := y.Add(u.Mul(greenOfU)).Add(v.Mul(greenOfV)).Max(zero).Min(top).ShiftAllRight(16)
		blue := y.Add(u.Mul(blueOfU)).Max(zero).Min(top).ShiftAllRight(16)
		red.Or(green.ShiftAllLeft(8)).Or(blue.ShiftAllLeft(16)).Or(alpha).ToBits().ReshapeToUint8s().Store(pixels[4*i:])
	}
	archsimd.ClearAVXUpperBits()
	convertRowPlain(m, pixels[4*i:], lumas[i:], us[i/2:], vs[i/2:])
}

// wide returns the first eight of some bytes.
func wide(bytes archsimd.Uint8x16) archsimd.Int32x8 { return bytes.ExtendLo8ToUint32().BitsToInt32() }
