#include "go_asm.h"
#include "textflag.h"
#include "depthwise_amd64.h"
#include "rows_amd64.h"
#include "strip_amd64.h"

#define SIZE 32
#define REDUCE(OP) REDUCE8(OP)

#define V0 Y0
#define V1 Y1
#define V2 Y2
#define V3 Y3
#define V4 Y4
#define V5 Y5
#define V6 Y6
#define V7 Y7
#define V8 Y8
#define V9 Y9
#define V10 Y10
#define V11 Y11
#define V12 Y12
#define V13 Y13
#define V14 Y14
#define V15 Y15

// func stripAVX2(s *strip)
TEXT ·stripAVX2(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), R14
	STRIP(BOTH_HALVES)
	RET

// func halfStripAVX2(s *strip)
TEXT ·halfStripAVX2(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), R14
	STRIP(LEFT_HALF)
	RET

// func geluAVX2(x unsafe.Pointer, rows, stride int)
TEXT ·geluAVX2(SB), NOSPLIT, $0-24
	MOVQ x+0(FP), SI
	MOVQ rows+8(FP), CX
	MOVQ stride+16(FP), DX
	GELU
	RET

// func exponentiateAVX2(x []float32, scale float32) float32
TEXT ·exponentiateAVX2(SB), NOSPLIT, $0-36
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	VBROADCASTSS scale+24(FP), V13
	EXPONENTIATE
	MOVSS X0, ret+32(FP)
	RET

// func momentsAVX2(x []float32, centre float32) (sum, squares float32)
TEXT ·momentsAVX2(SB), NOSPLIT, $0-40
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	VBROADCASTSS centre+24(FP), V15
	MOMENTS
	MOVSS X7, sum+32(FP)
	MOVSS X0, squares+36(FP)
	RET

// func affineAVX2(y, x, gain, bias []float32, shift, scale float32)
TEXT ·affineAVX2(SB), NOSPLIT, $0-104
	MOVQ y_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	MOVQ gain_base+48(FP), R8
	MOVQ bias_base+72(FP), R9
	VBROADCASTSS shift+96(FP), V14
	VBROADCASTSS scale+100(FP), V15
	AFFINE
	RET

// func everyPixelAVX2(l *line)
TEXT ·everyPixelAVX2(SB), NOSPLIT, $0-8
	MOVQ l+0(FP), R13
	EVERY_PIXEL
	RET

// func prefetch(from unsafe.Pointer, lines int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ from+0(FP), SI
	MOVQ lines+8(FP), CX
line:
	PREFETCHT1 (SI)
	ADDQ $64, SI
	DECQ CX
	JG line
	RET
