// everyPixel of depthwise.go, for vector registers V0 to V15 of either width. A vector has SIZE bytes.

#define TAPS(row, LEFT, MIDDLE, RIGHT) \
	MOVQ (line_taps+8*row)(R13), AX; VMOVUPS (AX), LEFT; VMOVUPS SIZE(AX), MIDDLE; VMOVUPS (2*SIZE)(AX), RIGHT

// V9 is the result that a column finishes, V10 the one at the column, and V11 the one after.
#define PIXEL(from, LEFT, MIDDLE, RIGHT) \
	VMOVUPS (from)(AX*4), V12; VFMADD231PS RIGHT, V12, V9; VFMADD231PS MIDDLE, V12, V10; VFMADD231PS LEFT, V12, V11

// LEAST sets V14 to the least result: 0 with ReLU, and else -Inf.
#define LEAST MOVBLZX line_relu(R13), AX; DECL AX; SHLL $23, AX; VMOVD AX, X14; VBROADCASTSS X14, V14

// EVERY_PIXEL takes the line in R13. The first column finishes nothing, and the second overwrites what it stores.
// SI and DX lead to the next row's input and result, which it fetches.
#define EVERY_PIXEL \
	TAPS(0, V0, V1, V2); TAPS(1, V3, V4, V5); TAPS(2, V6, V7, V8); LEAST; \
	MOVQ line_bias(R13), AX; VMOVUPS (AX), V13; VMOVAPS V13, V10; VMOVAPS V13, V11; \
	MOVQ line_above(R13), R8; MOVQ line_level(R13), R9; MOVQ line_below(R13), R10; \
	MOVQ line_step(R13), R11; MOVQ line_toStep(R13), R12; MOVQ line_width(R13), CX; \
	MOVQ line_to(R13), DI; MOVQ DI, BX; \
	MOVQ CX, SI; IMULQ R11, SI; LEAQ (R10)(SI*4), SI; MOVQ CX, DX; IMULQ R12, DX; \
	XORQ AX, AX; \
	PCALIGN $32; \
column: \
	VMOVAPS V10, V9; VMOVAPS V11, V10; VMOVAPS V13, V11; \
	PIXEL(R8, V0, V1, V2); PIXEL(R9, V3, V4, V5); PIXEL(R10, V6, V7, V8); \
	PREFETCHT1 (SI)(AX*4); PREFETCHT1 (BX)(DX*4); \
	VMAXPS V9, V14, V9; VMOVUPS V9, (DI); \
	MOVQ BX, DI; LEAQ (BX)(R12*4), BX; ADDQ R11, AX; \
	DECQ CX; JNZ column; \
	VMAXPS V10, V14, V10; VMOVUPS V10, (DI); \
	VZEROUPPER
