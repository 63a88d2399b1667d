//go:build goexperiment.simd

#include "textflag.h"

// The bytes of a Line.
#define LINE 384

#define ZERO(s0, s1, s2, s3) \
	VXORPD s0, s0, s0; \
	VXORPD s1, s1, s1; \
	VXORPD s2, s2, s2; \
	VXORPD s3, s3, s3

#define ZERO_SUMS \
	ZERO(Y0, Y1, Y2, Y3); \
	ZERO(Y4, Y5, Y6, Y7); \
	ZERO(Y8, Y9, Y10, Y11)

// Eight columns of b are in Y12 and Y13.
#define ROW(a, x, s0, s1) \
	VBROADCASTSD (a)(AX*8), x; \
	VFMADD231PD  Y12, x, s0; \
	VFMADD231PD  Y13, x, s1

#define STORE(s0, s1, offset) \
	VMOVUPD s0, (offset)(DI); \
	VMOVUPD s1, (offset+32)(DI)

// func stripAVX2(sums *[StripRows]Line, a *[StripRows][]float64, b []Line, width int)
TEXT ·stripAVX2(SB), NOSPLIT, $0-48
	MOVQ sums+0(FP), DI
	MOVQ a+8(FP), AX
	MOVQ b_base+16(FP), SI
	MOVQ b_len+24(FP), CX
	MOVQ width+40(FP), BX
	MOVQ 0(AX), R8
	MOVQ 24(AX), R9
	MOVQ 48(AX), R10
	MOVQ 72(AX), R11
	MOVQ 96(AX), R12
	MOVQ 120(AX), R13

tile:
	ZERO_SUMS
	MOVQ SI, DX
	XORQ AX, AX
	JMP  more
	PCALIGN $32

line:
	VMOVUPD    (DX), Y12
	VMOVUPD    32(DX), Y13
	PREFETCHT0 (6*LINE)(DX)
	ROW(R8, Y14, Y0, Y1)
	ROW(R9, Y15, Y2, Y3)
	ROW(R10, Y14, Y4, Y5)
	ROW(R11, Y15, Y6, Y7)
	ROW(R12, Y14, Y8, Y9)
	ROW(R13, Y15, Y10, Y11)
	ADDQ       $LINE, DX
	INCQ       AX

more:
	CMPQ AX, CX
	JLT  line
	STORE(Y0, Y1, 0)
	STORE(Y2, Y3, LINE)
	STORE(Y4, Y5, 2*LINE)
	STORE(Y6, Y7, 3*LINE)
	STORE(Y8, Y9, 4*LINE)
	STORE(Y10, Y11, 5*LINE)
	ADDQ $64, DI
	ADDQ $64, SI
	SUBQ $8, BX
	JGT  tile
	VZEROUPPER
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
	STORE(Y0, Y1, 0)
	STORE(Y2, Y3, 64)
	STORE(Y4, Y5, 128)
	STORE(Y6, Y7, 192)
	STORE(Y8, Y9, 256)
	STORE(Y10, Y11, 320)
	VZEROUPPER
	RET
