//go:build !purego

#include "textflag.h"

// A row is 128 bytes: four vectors. kernel.go has the same arithmetic in Go.

#define WIDEN(from, to) \
	VPMOVSXBW from(SI)(AX*1), Y0; \
	VPSLLW    $3, Y0, Y0;         \
	VMOVDQU   Y0, to(DI)

// func gatherAVX2(dst *row, table *byte, ids *uint32, n, lastID int)
TEXT ·gatherAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ table+8(FP), SI
	MOVQ ids+16(FP), BX
	MOVQ n+24(FP), CX
	MOVQ lastID+32(FP), DX

next:
	MOVL    (BX), AX
	CMPQ    AX, DX
	CMOVQHI DX, AX
	SHLQ    $6, AX
	WIDEN(0, 0)
	WIDEN(16, 32)
	WIDEN(32, 64)
	WIDEN(48, 96)
	ADDQ    $4, BX
	ADDQ    $128, DI
	DECQ    CX
	JNZ     next
	VZEROUPPER
	RET

// func poolAVX2(dst, src *row, n int)
TEXT ·poolAVX2(SB), NOSPLIT, $0-24
	MOVQ    dst+0(FP), DI
	MOVQ    src+8(FP), SI
	MOVQ    n+16(FP), CX
	VMOVDQU 0(SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU 64(SI), Y2
	VMOVDQU 96(SI), Y3

next:
	VPMAXSW 0(SI), Y0, Y0
	VPMAXSW 32(SI), Y1, Y1
	VPMAXSW 64(SI), Y2, Y2
	VPMAXSW 96(SI), Y3, Y3
	ADDQ    $128, SI
	DECQ    CX
	JNZ     next
	VMOVDQU Y0, 0(DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	VZEROUPPER
	RET

#define WIDEN_HALF(half, from, to) \
	VEXTRACTI128 $half, from, X2; \
	VPMOVSXBW    X2, Y2;          \
	VPSLLW       $3, Y2, Y2;      \
	VMOVDQU      Y2, to(DI)

// func poolIDsAVX2(dst *row, table *byte, ids *uint32, n, lastID int)
TEXT ·poolIDsAVX2(SB), NOSPLIT, $0-40
	MOVQ         dst+0(FP), DI
	MOVQ         table+8(FP), SI
	MOVQ         ids+16(FP), BX
	MOVQ         n+24(FP), CX
	MOVQ         lastID+32(FP), DX
	MOVL         $0x80, AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	VMOVDQA      Y0, Y1

next:
	MOVL    (BX), AX
	CMPQ    AX, DX
	CMOVQHI DX, AX
	SHLQ    $6, AX
	VPMAXSB 0(SI)(AX*1), Y0, Y0
	VPMAXSB 32(SI)(AX*1), Y1, Y1
	ADDQ    $4, BX
	DECQ    CX
	JNZ     next
	WIDEN_HALF(0, Y0, 0)
	WIDEN_HALF(1, Y0, 32)
	WIDEN_HALF(0, Y1, 64)
	WIDEN_HALF(1, Y1, 96)
	VZEROUPPER
	RET

#define MULTIPLY(at) \
	VMOVDQU  at(SI), Y1;     \
	VPMADDWD at(DI), Y1, Y1; \
	VPADDD   Y1, Y0, Y0

// func dotAVX2(a, b *row) int32
TEXT ·dotAVX2(SB), NOSPLIT, $0-20
	MOVQ         a+0(FP), SI
	MOVQ         b+8(FP), DI
	VPXOR        Y0, Y0, Y0
	MULTIPLY(0)
	MULTIPLY(32)
	MULTIPLY(64)
	MULTIPLY(96)
	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPHADDD      X0, X0, X0
	VPHADDD      X0, X0, X0
	VMOVD        X0, AX
	MOVL         AX, ret+16(FP)
	VZEROUPPER
	RET

// ACCUMULATE adds the pair of inputs in Y8, weighted, to eight sums.
#define ACCUMULATE(at, sum) \
	VPMADDWD at(BX), Y8, Y9; \
	VPADDD   Y9, sum, sum

// FINISH rectifies sixteen sums and adds them to the centre row. Y10 is zero.
#define FINISH(low, high, at) \
	VPSRAD    $10, low, low;    \
	VPSRAD    $10, high, high;  \
	VPACKSSDW high, low, low;   \
	VPERMQ    $0xd8, low, low;  \
	VPMAXSW   Y10, low, low;    \
	VPADDSW   at(R8), low, low; \
	VMOVDQU   low, at(DI)

// func applyAVX2(dst, src, centre *row, n int, bias *[width]int32, taps *tap, ntaps, step int)
TEXT ·applyAVX2(SB), NOSPLIT, $0-64
	MOVQ  dst+0(FP), DI
	MOVQ  src+8(FP), SI
	MOVQ  centre+16(FP), R8
	MOVQ  n+24(FP), CX
	MOVQ  bias+32(FP), R9
	MOVQ  step+56(FP), R10
	SHLQ  $7, R10
	VPXOR Y10, Y10, Y10

nextRow:
	VMOVDQU 0(R9), Y0
	VMOVDQU 32(R9), Y1
	VMOVDQU 64(R9), Y2
	VMOVDQU 96(R9), Y3
	VMOVDQU 128(R9), Y4
	VMOVDQU 160(R9), Y5
	VMOVDQU 192(R9), Y6
	VMOVDQU 224(R9), Y7
	MOVQ    taps+40(FP), BX
	MOVQ    ntaps+48(FP), R11
	MOVQ    SI, DX

nextTap:
	XORQ AX, AX

nextPair:
	VPBROADCASTD (DX)(AX*4), Y8
	ACCUMULATE(0, Y0)
	ACCUMULATE(32, Y1)
	ACCUMULATE(64, Y2)
	ACCUMULATE(96, Y3)
	ACCUMULATE(128, Y4)
	ACCUMULATE(160, Y5)
	ACCUMULATE(192, Y6)
	ACCUMULATE(224, Y7)
	ADDQ $256, BX
	INCQ AX
	CMPQ AX, $32
	JNE  nextPair

	ADDQ R10, DX
	DECQ R11
	JNZ  nextTap

	FINISH(Y0, Y1, 0)
	FINISH(Y2, Y3, 32)
	FINISH(Y4, Y5, 64)
	FINISH(Y6, Y7, 96)
	ADDQ $128, SI
	ADDQ $128, R8
	ADDQ $128, DI
	DECQ CX
	JNZ  nextRow
	VZEROUPPER
	RET

// With AVX-512 a row's sums are four vectors, so four rows share each load of the weights.

#define START4(a, b, c, d) \
	VMOVDQU32 0(R9), a;   \
	VMOVDQU32 64(R9), b;  \
	VMOVDQU32 128(R9), c; \
	VMOVDQU32 192(R9), d

// ACCUMULATE4 adds a row's pair of inputs, weighted by Z0 to Z3, to its sums.
#define ACCUMULATE4(at, a, b, c, d) \
	VPBROADCASTD at(DX)(AX*4), Z4; \
	VPDPWSSD     Z0, Z4, a;        \
	VPDPWSSD     Z1, Z4, b;        \
	VPDPWSSD     Z2, Z4, c;        \
	VPDPWSSD     Z3, Z4, d

#define FINISH16(sums, at) \
	VPSRAD  $10, sums, sums; \
	VPMOVSDW sums, Y0;       \
	VPMAXSW Y10, Y0, Y0;     \
	VPADDSW (at)(R8), Y0, Y0; \
	VMOVDQU Y0, (at)(DI)

#define FINISH4(at, a, b, c, d) \
	FINISH16(a, at);    \
	FINISH16(b, at+32); \
	FINISH16(c, at+64); \
	FINISH16(d, at+96)

// func applyAVX512(dst, src, centre *row, n int, bias *[width]int32, taps *tap, ntaps, step int)
TEXT ·applyAVX512(SB), NOSPLIT, $0-64
	MOVQ  dst+0(FP), DI
	MOVQ  src+8(FP), SI
	MOVQ  centre+16(FP), R8
	MOVQ  n+24(FP), CX
	MOVQ  bias+32(FP), R9
	MOVQ  step+56(FP), R10
	SHLQ  $7, R10
	VPXOR Y10, Y10, Y10

nextRows:
	START4(Z16, Z17, Z18, Z19)
	START4(Z20, Z21, Z22, Z23)
	START4(Z24, Z25, Z26, Z27)
	START4(Z28, Z29, Z30, Z31)
	MOVQ taps+40(FP), BX
	MOVQ ntaps+48(FP), R11
	MOVQ SI, DX

nextTap:
	XORQ AX, AX

nextPair:
	VMOVDQU32 0(BX), Z0
	VMOVDQU32 64(BX), Z1
	VMOVDQU32 128(BX), Z2
	VMOVDQU32 192(BX), Z3
	ACCUMULATE4(0, Z16, Z17, Z18, Z19)
	ACCUMULATE4(128, Z20, Z21, Z22, Z23)
	ACCUMULATE4(256, Z24, Z25, Z26, Z27)
	ACCUMULATE4(384, Z28, Z29, Z30, Z31)
	ADDQ      $256, BX
	INCQ      AX
	CMPQ      AX, $32
	JNE       nextPair

	ADDQ R10, DX
	DECQ R11
	JNZ  nextTap

	FINISH4(0, Z16, Z17, Z18, Z19)
	FINISH4(128, Z20, Z21, Z22, Z23)
	FINISH4(256, Z24, Z25, Z26, Z27)
	FINISH4(384, Z28, Z29, Z30, Z31)
	ADDQ $512, SI
	ADDQ $512, R8
	ADDQ $512, DI
	SUBQ $4, CX
	JNZ  nextRows
	VZEROUPPER
	RET
