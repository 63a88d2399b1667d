//go:build goexperiment.simd

#include "textflag.h"

// The bytes of a Line.
#define LINE 384

#define ZERO(s0, s1, s2, s3) \
	VXORPD s0, s0, s0; \
	VXORPD s1, s1, s1; \
	VXORPD s2, s2, s2; \
	VXORPD s3, s3, s3

// ZERO_SUMS clears the whole of each register, whatever its width.
#define ZERO_SUMS \
	ZERO(Y0, Y1, Y2, Y3); \
	ZERO(Y4, Y5, Y6, Y7); \
	ZERO(Y8, Y9, Y10, Y11)

#define ROW(a, x, left, right, s0, s1) \
	VBROADCASTSD (a)(AX*8), x; \
	VFMADD231PD  left, x, s0; \
	VFMADD231PD  right, x, s1

#define STORE(s0, s1, offset, size) \
	VMOVUPD s0, (offset)(DI); \
	VMOVUPD s1, (offset+size)(DI)

// STRIP is Strip on registers of a size in bytes. Twelve hold the sums, and left and right a row of b.
#define STRIP(size, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, left, right, x, y) \
	MOVQ sums+0(FP), DI; MOVQ a+8(FP), AX; MOVQ b_base+16(FP), SI; MOVQ b_len+24(FP), CX; MOVQ width+40(FP), BX; \
	MOVQ 0(AX), R8; MOVQ 24(AX), R9; MOVQ 48(AX), R10; MOVQ 72(AX), R11; MOVQ 96(AX), R12; MOVQ 120(AX), R13; \
tile: \
	ZERO_SUMS; MOVQ SI, DX; XORQ AX, AX; JMP more; \
	PCALIGN $32; \
line: \
	VMOVUPD (DX), left; VMOVUPD size(DX), right; PREFETCHT0 (6*LINE)(DX); \
	ROW(R8, x, left, right, s0, s1); ROW(R9, y, left, right, s2, s3); ROW(R10, x, left, right, s4, s5); \
	ROW(R11, y, left, right, s6, s7); ROW(R12, x, left, right, s8, s9); ROW(R13, y, left, right, s10, s11); \
	ADDQ $LINE, DX; INCQ AX; \
more: \
	CMPQ AX, CX; JLT line; \
	STORE(s0, s1, 0, size); STORE(s2, s3, LINE, size); STORE(s4, s5, 2*LINE, size); \
	STORE(s6, s7, 3*LINE, size); STORE(s8, s9, 4*LINE, size); STORE(s10, s11, 5*LINE, size); \
	ADDQ $(2*size), DI; ADDQ $(2*size), SI; SUBQ $(2*size/8), BX; JGT tile; \
	VZEROUPPER

// func stripAVX2(sums *[StripRows]Line, a *[StripRows][]float64, b []Line, width int)
TEXT ·stripAVX2(SB), NOSPLIT, $0-48
	STRIP(32, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10, Y11, Y12, Y13, Y14, Y15)
	RET

// func stripAVX512(sums *[StripRows]Line, a *[StripRows][]float64, b []Line, width int)
TEXT ·stripAVX512(SB), NOSPLIT, $0-48
	STRIP(64, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8, Z9, Z10, Z11, Z12, Z13, Z14, Z15)
	RET

// The value is in Y12, and its line of b at DX.
#define ADD(s0, s1, s2, s3, offset) \
	VFMADD231PD (offset)(DX), Y12, s0; \
	VFMADD231PD (offset+32)(DX), Y12, s1; \
	VFMADD231PD (offset+64)(DX), Y12, s2; \
	VFMADD231PD (offset+96)(DX), Y12, s3

// func gatherAVX2(sum *Line, places []int32, values []float64, b []Line, first int)
TEXT ·gatherAVX2(SB), NOSPLIT, $0-88
	MOVQ sum+0(FP), DI
	MOVQ places_base+8(FP), R8
	MOVQ places_len+16(FP), CX
	MOVQ values_base+32(FP), R9
	MOVQ b_base+56(FP), SI
	MOVQ first+80(FP), BX
	IMULQ $LINE, BX
	SUBQ BX, SI
	ZERO_SUMS
	XORQ AX, AX
	JMP  more
	PCALIGN $32

value:
	MOVLQSX      (R8)(AX*4), DX
	IMULQ        $LINE, DX
	ADDQ         SI, DX
	VBROADCASTSD (R9)(AX*8), Y12
	ADD(Y0, Y1, Y2, Y3, 0)
	ADD(Y4, Y5, Y6, Y7, 128)
	ADD(Y8, Y9, Y10, Y11, 256)
	INCQ         AX

more:
	CMPQ AX, CX
	JLT  value
	STORE(Y0, Y1, 0, 32)
	STORE(Y2, Y3, 64, 32)
	STORE(Y4, Y5, 128, 32)
	STORE(Y6, Y7, 192, 32)
	STORE(Y8, Y9, 256, 32)
	STORE(Y10, Y11, 320, 32)
	VZEROUPPER
	RET
