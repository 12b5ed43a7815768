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
