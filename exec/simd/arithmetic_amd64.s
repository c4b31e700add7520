#include "textflag.h"

// OPERANDS starts a loop that has four values of each side in Y0 and Y1.
#define OPERANDS \
	MOVQ    out+0(FP), DI \
	MOVQ    a+8(FP), SI \
	MOVQ    b+16(FP), DX \
	MOVQ    n+24(FP), CX \
	MOVQ    aStep+32(FP), R8 \
	MOVQ    bStep+40(FP), R9 \
loop: \
	VMOVDQU (SI), Y0 \
	VMOVDQU (DX), Y1 \
	ADDQ    R8, SI \
	ADDQ    R9, DX

// STORE writes Y0 and ends the loop.
#define STORE \
	VMOVDQU Y0, (DI) \
	ADDQ    $32, DI \
	SUBQ    $4, CX \
	JG      loop \
	VZEROUPPER \
	RET

TEXT ·addFloat64(SB), NOSPLIT, $0-48
	OPERANDS
	VADDPD Y1, Y0, Y0
	STORE

TEXT ·subtractFloat64(SB), NOSPLIT, $0-48
	OPERANDS
	VSUBPD Y1, Y0, Y0
	STORE

TEXT ·multiplyFloat64(SB), NOSPLIT, $0-48
	OPERANDS
	VMULPD Y1, Y0, Y0
	STORE

TEXT ·divideFloat64(SB), NOSPLIT, $0-48
	OPERANDS
	VDIVPD Y1, Y0, Y0
	STORE

TEXT ·add64(SB), NOSPLIT, $0-48
	OPERANDS
	VPADDQ Y1, Y0, Y0
	STORE

TEXT ·subtract64(SB), NOSPLIT, $0-48
	OPERANDS
	VPSUBQ Y1, Y0, Y0
	STORE

// AVX2 multiplies only 32-bit halves: the low ones, plus the two mixed products shifted up.
TEXT ·multiply64(SB), NOSPLIT, $0-48
	OPERANDS
	VPSRLQ   $32, Y0, Y2
	VPSRLQ   $32, Y1, Y3
	VPMULUDQ Y1, Y2, Y2
	VPMULUDQ Y0, Y3, Y3
	VPMULUDQ Y1, Y0, Y0
	VPADDQ   Y3, Y2, Y2
	VPSLLQ   $32, Y2, Y2
	VPADDQ   Y2, Y0, Y0
	STORE

TEXT ·blend64(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ then+8(FP), SI
	MOVQ otherwise+16(FP), DX
	MOVQ n+24(FP), CX
	MOVQ mask+32(FP), BX

loop:
	VPMOVZXBQ (BX), Y1
	VPSLLQ    $63, Y1, Y1
	VMOVDQU   (DX), Y0
	VBLENDVPD Y1, (SI), Y0, Y0
	ADDQ      $4, BX
	ADDQ      $32, SI
	ADDQ      $32, DX
	STORE
