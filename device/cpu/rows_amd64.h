// The kernels of rows.go, for vector registers V0 to V15 of either width. A vector has SIZE bytes.
// REDUCE(OP) leaves in X0 what an operation makes of V0's lanes.

// REDUCE8 does so for eight lanes, and REDUCE16 for sixteen.
#define REDUCE8(OP) \
	VEXTRACTF128 $1, Y0, X1; OP X1, X0, X0; VPERMILPS $0x4E, X0, X1; OP X1, X0, X0; VPERMILPS $0xB1, X0, X1; OP X1, X0, X0
#define REDUCE16(OP) VEXTRACTF64X4 $1, Z0, Y1; OP Y1, Y0, Y0; REDUCE8(OP)

// Long chains of arithmetic go several vectors abreast, each with three registers: TWO and FOUR apply a macro to each,
// with its place in memory and a constant. R8 points to the constants.
#define TWO(DO, c) DO((SI), V0, V1, V2, c); DO(SIZE(SI), V3, V4, V5, c)
#define FOUR(DO, c) TWO(DO, c); DO((DI), V6, V7, V8, c); DO(SIZE(DI), V9, V10, V11, c)

#define SPLIT(x, T, N, Y, c) VADDPS c(R8), T, N; VSUBPS c(R8), N, Y; VSUBPS Y, T, T
#define FIRST(x, T, N, Y, c) VMOVUPS c(R8), Y
#define HORNER(x, T, N, Y, c) VFMADD213PS c(R8), T, Y
#define RAISE(x, T, N, Y, c) VPSLLD $23, N, N; VPADDD N, Y, Y

// POWER sets Y to 2ᵀ = 2ⁿ 2ᶠ, for a whole n and a rest f. It adds n to the bits of the exponent.
#define POWER(EACH) \
	EACH(SPLIT, table_round); EACH(FIRST, table_p5); EACH(HORNER, table_p4); EACH(HORNER, table_p3); \
	EACH(HORNER, table_p2); EACH(HORNER, table_p1); EACH(HORNER, table_p0); EACH(RAISE, 0)

// GELU is max(x, 0) + m Φ(m), for m = -|x|. V13 holds the sign, V14 the farthest m, and V15 zero.
#define MIRROR(x, T, N, Y, c) VORPS x, V13, N; VMAXPS N, V14, N
#define TAIL_FIRST(x, T, N, Y, c) VMOVUPS c(R8), T
#define TAIL_HORNER(x, T, N, Y, c) VFMADD213PS c(R8), N, T
#define GELU_LAST(x, T, N, Y, c) MIRROR(x, T, N, Y, c); VMAXPS x, V15, T; VFMADD231PS N, Y, T; VMOVUPS T, x
#define GELU_OF(EACH) \
	EACH(MIRROR, 0); EACH(TAIL_FIRST, table_q6); EACH(TAIL_HORNER, table_q5); EACH(TAIL_HORNER, table_q4); \
	EACH(TAIL_HORNER, table_q3); EACH(TAIL_HORNER, table_q2); EACH(TAIL_HORNER, table_q1); \
	EACH(TAIL_HORNER, table_q0); POWER(EACH); EACH(GELU_LAST, 0)

// GELU takes CX rows from SI, which are DX bytes apart.
#define GELU \
	LEAQ ·constants(SB), R8; VMOVUPS table_sign(R8), V13; VMOVUPS table_far(R8), V14; VXORPS V15, V15, V15; \
	JMP more; \
pair: \
	LEAQ (SI)(DX*1), DI; GELU_OF(FOUR); LEAQ (SI)(DX*2), SI; \
more: \
	SUBQ $2, CX; JGE pair; \
	CMPQ CX, $-1; JNE done; \
	GELU_OF(TWO); \
done: \
	VZEROUPPER

// V12 holds the sum, V13 the scale, V14 the scaled maximum, and V15 the least power.
#define LOWER(x, T, N, Y, c) VMOVUPS x, T; VFMSUB213PS V14, V13, T; VMAXPS T, V15, T
#define KEEP(x, T, N, Y, c) VMOVUPS Y, x; VADDPS Y, V12, V12
#define EXPONENTIATE_OF(EACH) EACH(LOWER, 0); POWER(EACH); EACH(KEEP, 0)

// EXPONENTIATE takes CX floats from SI, and leaves their sum in X0.
#define EXPONENTIATE \
	LEAQ ·constants(SB), R8; LEAQ (SI)(CX*4), DX; VMOVUPS (SI), V0; VMOVAPS V0, V1; MOVQ SI, AX; \
top: \
	VMAXPS (AX), V0, V0; VMAXPS SIZE(AX), V1, V1; ADDQ $(2*SIZE), AX; CMPQ AX, DX; JB top; \
	VMAXPS V1, V0, V0; REDUCE(VMAXPS); VBROADCASTSS X0, V14; VMULPS V13, V14, V14; \
	VMOVUPS table_least(R8), V15; VXORPS V12, V12, V12; \
	JMP more; \
pair: \
	EXPONENTIATE_OF(FOUR); ADDQ $(4*SIZE), SI; \
more: \
	LEAQ (2*SIZE)(SI), DI; CMPQ DI, DX; JB pair; \
	JA done; \
	EXPONENTIATE_OF(TWO); \
done: \
	VMOVAPS V12, V0; REDUCE(VADDPS); VZEROUPPER

// MOMENTS takes CX floats from SI, and the centre in V15. It leaves the sum in X7, and that of the squares in X0.
#define MOMENTS \
	LEAQ (SI)(CX*4), DX; VXORPS V0, V0, V0; VXORPS V1, V1, V1; VXORPS V2, V2, V2; VXORPS V3, V3, V3; \
panel: \
	VMOVUPS (SI), V4; VMOVUPS SIZE(SI), V5; VSUBPS V15, V4, V4; VSUBPS V15, V5, V5; \
	VADDPS V4, V0, V0; VADDPS V5, V1, V1; VFMADD231PS V4, V4, V2; VFMADD231PS V5, V5, V3; \
	ADDQ $(2*SIZE), SI; CMPQ SI, DX; JB panel; \
	VADDPS V1, V0, V0; REDUCE(VADDPS); VMOVAPS X0, X7; \
	VADDPS V3, V2, V0; REDUCE(VADDPS); VZEROUPPER

// AFFINE takes CX floats from SI to DI, with the gain at R8, the bias at R9, the shift in V14 and the scale in V15.
#define AFFINE \
	XORQ AX, AX; \
panel: \
	VADDPS (SI)(AX*4), V14, V0; VADDPS SIZE(SI)(AX*4), V14, V1; VMULPS V15, V0, V0; VMULPS V15, V1, V1; \
	TESTQ R8, R8; JZ gained; \
	VMULPS (R8)(AX*4), V0, V0; VMULPS SIZE(R8)(AX*4), V1, V1; \
gained: \
	TESTQ R9, R9; JZ biased; \
	VADDPS (R9)(AX*4), V0, V0; VADDPS SIZE(R9)(AX*4), V1, V1; \
biased: \
	VMOVUPS V0, (DI)(AX*4); VMOVUPS V1, SIZE(DI)(AX*4); \
	ADDQ $(SIZE/2), AX; CMPQ AX, CX; JB panel; \
	VZEROUPPER
