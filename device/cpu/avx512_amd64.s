#include "go_asm.h"
#include "textflag.h"
#include "depthwise_amd64.h"
#include "rows_amd64.h"
#include "strip_amd64.h"

#define SIZE 64
#define REDUCE(OP) REDUCE16(OP)

#define V0 Z0
#define V1 Z1
#define V2 Z2
#define V3 Z3
#define V4 Z4
#define V5 Z5
#define V6 Z6
#define V7 Z7
#define V8 Z8
#define V9 Z9
#define V10 Z10
#define V11 Z11
#define V12 Z12
#define V13 Z13
#define V14 Z14
#define V15 Z15

// func stripAVX512(s *strip)
TEXT ·stripAVX512(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), R14
	STRIP(BOTH_HALVES)
	RET

// func halfStripAVX512(s *strip)
TEXT ·halfStripAVX512(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), R14
	STRIP(LEFT_HALF)
	RET

// func geluAVX512(x unsafe.Pointer, rows, stride int)
TEXT ·geluAVX512(SB), NOSPLIT, $0-24
	MOVQ x+0(FP), SI
	MOVQ rows+8(FP), CX
	MOVQ stride+16(FP), DX
	GELU
	RET

// func exponentiateAVX512(x []float32, scale float32) float32
TEXT ·exponentiateAVX512(SB), NOSPLIT, $0-36
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	VBROADCASTSS scale+24(FP), V13
	EXPONENTIATE
	MOVSS X0, ret+32(FP)
	RET

// func momentsAVX512(x []float32, centre float32) (sum, squares float32)
TEXT ·momentsAVX512(SB), NOSPLIT, $0-40
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	VBROADCASTSS centre+24(FP), V15
	MOMENTS
	MOVSS X7, sum+32(FP)
	MOVSS X0, squares+36(FP)
	RET

// func affineAVX512(y, x, gain, bias []float32, shift, scale float32)
TEXT ·affineAVX512(SB), NOSPLIT, $0-104
	MOVQ y_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	MOVQ gain_base+48(FP), R8
	MOVQ bias_base+72(FP), R9
	VBROADCASTSS shift+96(FP), V14
	VBROADCASTSS scale+100(FP), V15
	AFFINE
	RET

// func everyPixelAVX512(l *line)
TEXT ·everyPixelAVX512(SB), NOSPLIT, $0-8
	MOVQ l+0(FP), R13
	EVERY_PIXEL
	RET
