#include "go_asm.h"
#include "textflag.h"
#include "rows_amd64.h"

// The kernels of paired.go, for AVX-512.

// ROOT turns sums of squares into lengths, and sets the scales that undo them. Zeros are scaled to zeros. A sum that has
// overflowed becomes NaN, which no activation hides.
#define ROOT(SUM, BY) \
	VSQRTPS SUM, SUM; VSUBPS SUM, SUM, BY; VADDPS BY, SUM, SUM; \
	MOVL $0x00800000, AX; VPBROADCASTD AX, BY; VMAXPS SUM, BY, BY; \
	MOVL $0x3F800000, AX; VPBROADCASTD AX, Z31; VDIVPS BY, Z31, BY

// SQUARES adds to Z0 and Z1 the squares of pairs of vectors, in CX bytes from SI.
#define SQUARES \
	VXORPS Z0, Z0, Z0; VXORPS Z1, Z1, Z1; XORQ AX, AX; \
squares: \
	VMOVUPS (SI)(AX*1), Z2; VMOVUPS 64(SI)(AX*1), Z3; VFMADD231PS Z2, Z2, Z0; VFMADD231PS Z3, Z3, Z1; \
	ADDQ $128, AX; CMPQ AX, CX; JB squares

// SCALE stores them at DI, times Z2 and Z3.
#define SCALE \
	XORQ AX, AX; \
scale: \
	VMULPS (SI)(AX*1), Z2, Z0; VMULPS 64(SI)(AX*1), Z3, Z1; VMOVUPS Z0, (DI)(AX*1); VMOVUPS Z1, 64(DI)(AX*1); \
	ADDQ $128, AX; CMPQ AX, CX; JB scale

// func balanceRow(to *balancedRow, from unsafe.Pointer, depth, third int)
TEXT ·balanceRow(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ depth+16(FP), CX
	MOVQ third+24(FP), DX
	SHLQ $2, CX
	SQUARES
	VADDPS Z1, Z0, Z0
	REDUCE16(VADDPS)
	VBROADCASTSS X0, Z0
	ROOT(Z0, Z2)
	VMOVSS X0, balancedRow_length(DI)
	VMOVAPS Z2, Z3
	SCALE
	VXORPS Z0, Z0, Z0
	MOVQ DI, SI
	MOVQ DX, CX

excess:
	VMOVUPS (SI), Z1
	VFNMADD231PS (SI)(DX*4), Z1, Z0
	ADDQ $64, SI
	SUBQ $16, CX
	JG excess
	REDUCE16(VADDPS)
	VMOVSS X0, balancedRow_excess(DI)
	VZEROUPPER
	RET

// func balanceColumns(columns *balancedColumns, panel unsafe.Pointer, depth, third int)
TEXT ·balanceColumns(SB), NOSPLIT, $0-32
	MOVQ columns+0(FP), BX
	MOVQ panel+8(FP), SI
	MOVQ depth+16(FP), CX
	MOVQ third+24(FP), DX
	MOVQ SI, DI
	SHLQ $7, CX
	SHLQ $7, DX
	SQUARES
	ROOT(Z0, Z2)
	ROOT(Z1, Z3)
	VMOVUPS Z0, balancedColumns_lengths(BX)
	VMOVUPS Z1, (balancedColumns_lengths+64)(BX)
	SCALE
	VXORPS Z0, Z0, Z0
	VXORPS Z1, Z1, Z1
	ADDQ DX, DI

excess:
	VMOVUPS (SI), Z2
	VMOVUPS 64(SI), Z3
	VFNMADD231PS (SI)(DX*1), Z2, Z0
	VFNMADD231PS 64(SI)(DX*1), Z3, Z1
	ADDQ $128, SI
	CMPQ SI, DI
	JB excess
	VMOVUPS Z0, balancedColumns_excesses(BX)
	VMOVUPS Z1, (balancedColumns_excesses+64)(BX)
	VZEROUPPER
	RET

// Z0 to Z15 hold a tile, and Z16 to Z21 a row of b from each third. EACH applies a macro to each row of the tile.
#define ROW balancedRow__size
#define EACH(DO) \
	DO(0, Z0, Z1); DO(1, Z2, Z3); DO(2, Z4, Z5); DO(3, Z6, Z7); DO(4, Z8, Z9); DO(5, Z10, Z11); DO(6, Z12, Z13); DO(7, Z14, Z15)

#define START(i, LEFT, RIGHT) \
	VBROADCASTSS (i*ROW+balancedRow_excess)(SI), Z22; VADDPS Z16, Z22, LEFT; VADDPS Z17, Z22, RIGHT

#define PAIR(B1, B2, SUM) VADDPS B2, Z22, Z24; VADDPS B1, Z23, Z25; VFMADD231PS Z24, Z25, SUM
#define SINGLE(i, LEFT, RIGHT) \
	VBROADCASTSS (i*ROW)(AX)(R11*8), Z22; VFMADD231PS Z20, Z22, LEFT; VFMADD231PS Z21, Z22, RIGHT
#define THREE(i, LEFT, RIGHT) \
	VBROADCASTSS (i*ROW)(AX), Z22; VBROADCASTSS (i*ROW)(AX)(R11*4), Z23; PAIR(Z16, Z18, LEFT); PAIR(Z17, Z19, RIGHT); \
	SINGLE(i, LEFT, RIGHT)

// FINISH has the columns' lengths in Z16 and Z17, and in K1 the lanes to rectify. As in STORE, it asks for the next panel.
#define FINISH(i, LEFT, RIGHT) \
	VBROADCASTSS (i*ROW+balancedRow_length)(SI), Z22; VMULPS Z16, LEFT, LEFT; VMULPS Z17, RIGHT, RIGHT; \
	VFMADD213PS (R9), Z22, LEFT; VFMADD213PS 64(R9), Z22, RIGHT; VMAXPS LEFT, Z31, K1, LEFT; VMAXPS RIGHT, Z31, K1, RIGHT; \
	VMOVUPS LEFT, (DI); VMOVUPS RIGHT, 64(DI); PREFETCHT1 128(DI); \
	ADDQ strip_startRow(R14), R9; ADDQ strip_cRow(R14), DI; DECQ R13; JZ done

#define LAST_THIRD VMOVUPS (DX)(R8*2), Z20; VMOVUPS 64(DX)(R8*2), Z21
#define NEXT PREFETCHT1 (R10); ADDQ R12, R10; ADDQ $4, AX; ADDQ $128, DX

// func pairedStrip(s *strip, columns *balancedColumns, rows, third int)
TEXT ·pairedStrip(SB), NOSPLIT, $0-32
	MOVQ s+0(FP), R14
	MOVQ columns+8(FP), BX
	MOVQ rows+16(FP), R13
	MOVQ third+24(FP), R11
	MOVQ R11, R8
	SHLQ $7, R8
	MOVQ strip_a(R14), SI
	MOVQ strip_c(R14), DI
	MOVQ strip_start(R14), R9
	MOVQ strip_ahead(R14), R10
	MOVQ strip_aheadStep(R14), R12
	MOVBLZX strip_relu(R14), AX
	NEGL AX
	KMOVW AX, K1
	VXORPS Z31, Z31, Z31

tile:
	VMOVUPS balancedColumns_excesses(BX), Z16
	VMOVUPS (balancedColumns_excesses+64)(BX), Z17
	EACH(START)
	MOVQ SI, AX
	MOVQ strip_b(R14), DX
	MOVQ R11, CX
	PCALIGN $64

threes:
	VMOVUPS (DX), Z16
	VMOVUPS 64(DX), Z17
	VMOVUPS (DX)(R8*1), Z18
	VMOVUPS 64(DX)(R8*1), Z19
	LAST_THIRD
	EACH(THREE)
	NEXT
	DECQ CX
	JNZ threes
	LEAQ (R11)(R11*2), CX
	SUBQ strip_depth(R14), CX
	JZ finish

ones:
	LAST_THIRD
	EACH(SINGLE)
	NEXT
	INCQ CX
	JNZ ones

finish:
	VMOVUPS balancedColumns_lengths(BX), Z16
	VMOVUPS (balancedColumns_lengths+64)(BX), Z17
	EACH(FINISH)
	ADDQ $(8*ROW), SI
	JMP tile

done:
	VZEROUPPER
	RET

// func isAMD() bool
TEXT ·isAMD(SB), NOSPLIT, $0-1
	XORL AX, AX
	CPUID
	CMPL BX, $0x68747541 // "AuthenticAMD" starts so
	SETEQ ret+0(FP)
	RET
