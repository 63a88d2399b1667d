//go:build goexperiment.simd

#include "go_asm.h"
#include "textflag.h"

#define TAPS(row, LEFT, MIDDLE, RIGHT) \
	MOVQ (line_taps+8*row)(R13), AX; VMOVUPS (AX), LEFT; VMOVUPS 32(AX), MIDDLE; VMOVUPS 64(AX), RIGHT

// Y9 is the result that a column finishes, Y10 the one at the column, and Y11 the one after.
#define PIXEL(from, LEFT, MIDDLE, RIGHT) \
	VMOVUPS (from)(AX*4), Y12; VFMADD231PS RIGHT, Y12, Y9; VFMADD231PS MIDDLE, Y12, Y10; VFMADD231PS LEFT, Y12, Y11

// func everyPixelAVX2(l *line)
TEXT ·everyPixelAVX2(SB), NOSPLIT, $0-8
	MOVQ l+0(FP), R13
	TAPS(0, Y0, Y1, Y2); TAPS(1, Y3, Y4, Y5); TAPS(2, Y6, Y7, Y8)
	MOVQ line_bias(R13), AX; VMOVUPS (AX), Y13; VMOVAPS Y13, Y10; VMOVAPS Y13, Y11

	// Y14 is the least result: 0 with ReLU, and else -Inf.
	MOVBLZX line_relu(R13), AX; DECL AX; SHLL $23, AX; VMOVD AX, X14; VBROADCASTSS X14, Y14

	MOVQ line_above(R13), R8; MOVQ line_level(R13), R9; MOVQ line_below(R13), R10
	MOVQ line_step(R13), R11; MOVQ line_toStep(R13), R12; MOVQ line_width(R13), CX
	MOVQ line_to(R13), DI; MOVQ DI, BX // the first column finishes nothing, and the second overwrites what it stores
	MOVQ CX, SI; IMULQ R11, SI; LEAQ (R10)(SI*4), SI; MOVQ CX, DX; IMULQ R12, DX // to fetch the next row's
	XORQ AX, AX
	PCALIGN $32
column:
	VMOVAPS Y10, Y9; VMOVAPS Y11, Y10; VMOVAPS Y13, Y11
	PIXEL(R8, Y0, Y1, Y2); PIXEL(R9, Y3, Y4, Y5); PIXEL(R10, Y6, Y7, Y8)
	PREFETCHT1 (SI)(AX*4); PREFETCHT1 (BX)(DX*4)
	VMAXPS Y9, Y14, Y9; VMOVUPS Y9, (DI)
	MOVQ BX, DI; LEAQ (BX)(R12*4), BX; ADDQ R11, AX
	DECQ CX; JNZ column

	VMAXPS Y10, Y14, Y10; VMOVUPS Y10, (DI)
	VZEROUPPER
	RET
