//go:build goexperiment.simd

package frames

import (
	"encoding/binary"
	"simd/archsimd"
)

// These add the same products in the same order as the plain loops do, so they give the same bits.
func init() {
	if archsimd.X86.AVX2() {
		addScaled, sumAcross = addScaledAVX2, sumAcrossAVX2
	}
}

func addScaledAVX2(sums []float32, pixels []uint8, times float32) {
	weight := archsimd.BroadcastFloat32x8(times)
	for ; len(sums) >= 16 && len(pixels) >= 16; sums, pixels = sums[16:], pixels[16:] {
		wide := archsimd.LoadUint8x16(pixels).ExtendToUint16()
		low := wide.GetLo().ExtendToUint32().BitsToInt32().ConvertToFloat32()
		high := wide.GetHi().ExtendToUint32().BitsToInt32().ConvertToFloat32()
		low.Mul(weight).Add(archsimd.LoadFloat32x8(sums)).Store(sums)
		high.Mul(weight).Add(archsimd.LoadFloat32x8(sums[8:16])).Store(sums[8:16])
	}
	archsimd.ClearAVXUpperBits()
	addScaledPlain(sums, pixels, times)
}

func sumAcrossAVX2(pixels []uint8, sums []float32, across []triangle) {
	half := archsimd.BroadcastFloat32x4(0.5)
	lowBytes := archsimd.LoadInt8x16([]int8{0, 4, 8, 12, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1})
	for x := range across {
		var sum archsimd.Float32x4
		weights, from := across[x].weights, sums[4*across[x].first:]
		for i := range weights {
			weight := archsimd.BroadcastFloat32x4(weights[i])
			sum = sum.Add(archsimd.LoadFloat32x4(from[4*i : 4*i+4]).Mul(weight))
		}
		bytes := sum.Add(half).ConvertToInt32().ToBits().ReshapeToUint8s().PermuteOrZero(lowBytes)
		binary.LittleEndian.PutUint32(pixels[4*x:], bytes.ReshapeToUint32s().GetElem(0)|0xff<<24)
	}
}
