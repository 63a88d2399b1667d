// The strip of product.go, for vector registers V0 to V15 of either width. A vector has SIZE bytes.
//
// V0 to V11 hold a tile, two vectors for each row. V12 and V13 hold a row of b, and V14 a value of a.

// ROWSn applies a macro to each row of a tile, with its place in a. The first three lie from AX, and the rest from BX.
#define ROWS1(DO) DO((AX), V0, V1)
#define ROWS2(DO) ROWS1(DO); DO((AX)(R8*1), V2, V3)
#define ROWS3(DO) ROWS2(DO); DO((AX)(R8*2), V4, V5)
#define ROWS4(DO) ROWS3(DO); DO((BX), V6, V7)
#define ROWS5(DO) ROWS4(DO); DO((BX)(R8*1), V8, V9)
#define ROWS6(DO) ROWS5(DO); DO((BX)(R8*2), V10, V11)

#define START(a, LEFT, RIGHT) VMOVUPS (R9), LEFT; VMOVUPS SIZE(R9), RIGHT; ADDQ strip_startRow(R14), R9

#define LEFT_HALF(a, LEFT, RIGHT) VBROADCASTSS a, V14; VFMADD231PS V12, V14, LEFT
#define BOTH_HALVES(a, LEFT, RIGHT) LEFT_HALF(a, LEFT, RIGHT); VFMADD231PS V13, V14, RIGHT

// RECTIFY keeps a NaN, as every maximum here does by having it as the first operand.
#define RECTIFY(a, LEFT, RIGHT) VMAXPS LEFT, V14, LEFT; VMAXPS RIGHT, V14, RIGHT

// STORE also asks for the row's next panel, and moves on to the next row of a.
#define STORE(a, LEFT, RIGHT) \
	VMOVUPS LEFT, (DI); VMOVUPS RIGHT, SIZE(DI); PREFETCHT1 (2*SIZE)(DI); ADDQ strip_cRow(R14), DI; ADDQ R8, SI

#define STEP(ROWS, MULTIPLY, n) \
	VMOVUPS (2*n*SIZE)(DX), V12; VMOVUPS (2*n*SIZE+SIZE)(DX), V13; ROWS(MULTIPLY); ADDQ R11, AX; ADDQ R11, BX

#define FETCH PREFETCHT1 (R10); ADDQ R12, R10

// TILES computes R13 tiles of one height. Then it has the strip's short tiles, which the next TILES computes, if R15
// still holds their count.
#define TILES(ROWS, MULTIPLY, tile, fours, rest, ones, rectify, store) \
tile: \
	ROWS(START); \
	MOVQ SI, AX; LEAQ (SI)(R8*2), BX; ADDQ R8, BX; MOVQ strip_b(R14), DX; MOVQ strip_depth(R14), CX; \
	SUBQ $4, CX; JL rest; \
	PCALIGN $32; \
fours: \
	STEP(ROWS, MULTIPLY, 0); FETCH; STEP(ROWS, MULTIPLY, 1); STEP(ROWS, MULTIPLY, 2); FETCH; STEP(ROWS, MULTIPLY, 3); \
	ADDQ $(8*SIZE), DX; SUBQ $4, CX; JGE fours; \
rest: \
	ADDQ $4, CX; JZ rectify; \
ones: \
	STEP(ROWS, MULTIPLY, 0); ADDQ $(2*SIZE), DX; DECQ CX; JNZ ones; \
rectify: \
	CMPB strip_relu(R14), $0; JZ store; \
	VXORPS V14, V14, V14; ROWS(RECTIFY); \
store: \
	ROWS(STORE); \
	DECQ R13; JNZ tile; \
	XCHGQ R13, R15; TESTQ R13, R13; JZ done

// STRIP takes the strip in R14, and multiplies LEFT_HALF or BOTH_HALVES of its panel.
#define STRIP(MULTIPLY) \
	MOVQ strip_a(R14), SI; MOVQ strip_c(R14), DI; MOVQ strip_start(R14), R9; \
	MOVQ strip_aRow(R14), R8; MOVQ strip_aDepth(R14), R11; \
	MOVQ strip_ahead(R14), R10; MOVQ strip_aheadStep(R14), R12; \
	MOVQ strip_tall(R14), R13; MOVQ strip_short(R14), R15; MOVQ strip_height(R14), CX; \
	CMPQ CX, $5; JG tile6; JE tile5; CMPQ CX, $3; JG tile4; JE tile3; CMPQ CX, $1; JG tile2; JMP tile1; \
	TILES(ROWS6, MULTIPLY, tile6, fours6, rest6, ones6, rectify6, store6); \
	TILES(ROWS5, MULTIPLY, tile5, fours5, rest5, ones5, rectify5, store5); \
	TILES(ROWS4, MULTIPLY, tile4, fours4, rest4, ones4, rectify4, store4); \
	TILES(ROWS3, MULTIPLY, tile3, fours3, rest3, ones3, rectify3, store3); \
	TILES(ROWS2, MULTIPLY, tile2, fours2, rest2, ones2, rectify2, store2); \
	TILES(ROWS1, MULTIPLY, tile1, fours1, rest1, ones1, rectify1, store1); \
done: \
	VZEROUPPER
