#include "go_asm.h"
#include "textflag.h"

#define SPREAD(X, Y) VMOVD AX, X; VPBROADCASTB X, Y; SHRL $8, AX

// func markSpecialBulk(marks, text *byte, n int, others uint32)
TEXT ·markSpecialBulk(SB), NOSPLIT, $0-28
	MOVQ marks+0(FP), DI
	MOVQ text+8(FP), SI
	MOVQ n+16(FP), CX
	MOVL others+24(FP), AX
	SPREAD(X1, Y1)
	SPREAD(X2, Y2)
	SPREAD(X3, Y3)
	SPREAD(X4, Y4)
	MOVL $31, AX
	SPREAD(X5, Y5)

loop:
	VMOVDQU   (SI), Y0
	VPMINUB   Y0, Y5, Y6
	VPCMPEQB  Y0, Y6, Y6
	VPCMPEQB  Y0, Y1, Y7
	VPCMPEQB  Y0, Y2, Y8
	VPCMPEQB  Y0, Y3, Y9
	VPCMPEQB  Y0, Y4, Y10
	VPOR      Y6, Y7, Y6
	VPOR      Y8, Y9, Y8
	VPOR      Y6, Y10, Y6
	VPOR      Y6, Y8, Y6
	VPMOVMSKB Y6, AX
	MOVL      AX, (DI)
	ADDQ      $32, SI
	ADDQ      $4, DI
	SUBQ      $32, CX
	JNZ       loop
	VZEROUPPER
	RET

// func spanBulk(starts, ends *uint32, n int) uint64
TEXT ·spanBulk(SB), NOSPLIT, $0-32
	MOVQ  starts+0(FP), SI
	MOVQ  ends+8(FP), DI
	MOVQ  n+16(FP), CX
	VPXOR Y0, Y0, Y0

loop:
	VMOVDQU   -16(DI)(CX*4), X1
	VPSUBD    -16(SI)(CX*4), X1, X1
	VPMOVZXDQ X1, Y1
	VPADDQ    Y1, Y0, Y0
	SUBQ      $4, CX
	JNZ       loop

	VEXTRACTI128 $1, Y0, X1
	VPADDQ       X1, X0, X0
	VPSRLDQ      $8, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, AX
	MOVQ         AX, ret+24(FP)
	VZEROUPPER
	RET

// CELL writes the prefix in Y1, of DX bytes, and then the text whose start is at (AX), and moves AX on to the next run.
#define CELL(to, size, again) \
	VMOVDQU Y1, (to);            \
	ADDQ    DX, to;              \
	MOVL    (AX), SI;            \
	ADDQ    step-8(SP), AX;      \
	ADDQ    Part_Text(BX), SI;   \
	XORQ    CX, CX;              \
again:                           \
	VMOVDQU (SI)(CX*1), Y0;      \
	VMOVDQU Y0, (to)(CX*1);      \
	ADDQ    $32, CX;             \
	CMPQ    CX, Part_usual(BX);  \
	JL      again;               \
	CMPQ    CX, size;            \
	JL      again;               \
	ADDQ    size, to

// SIZE subtracts the start at (SI) from the end at (CX), and moves both on by DX.
#define SIZE(size) MOVL (CX), size; SUBL (SI), size; ADDQ DX, SI; ADDQ DX, CX

// func interleaveRuns(runs *[4][]byte, parts *Part, count, rows int)
TEXT ·interleaveRuns(SB), NOSPLIT, $16-32
	MOVQ  runs+0(FP), AX
	MOVQ  0(AX), DI
	MOVQ  24(AX), R12
	MOVQ  48(AX), R13
	MOVQ  72(AX), R14
	MOVQ  count+16(FP), AX
	IMULQ $Part__size, AX
	ADDQ  parts+8(FP), AX
	MOVQ  AX, end-16(SP)
	MOVQ  rows+24(FP), AX
	SHLQ  $2, AX
	MOVQ  AX, step-8(SP)
	XORQ  R11, R11

row:
	MOVQ parts+8(FP), BX

part:
	MOVQ step-8(SP), DX
	MOVQ Part_Starts(BX), SI
	MOVQ Part_Ends(BX), CX
	ADDQ R11, SI
	ADDQ R11, CX
	MOVQ SI, AX
	SIZE(R8)
	SIZE(R9)
	SIZE(R10)
	SIZE(R15)

	MOVQ    Part_Prefix(BX), SI
	MOVQ    (Part_Prefix+8)(BX), DX
	VMOVDQU (SI), Y1
	CELL(DI, R8, first)
	CELL(R12, R9, second)
	CELL(R13, R10, third)
	CELL(R14, R15, fourth)

	ADDQ $Part__size, BX
	CMPQ BX, end-16(SP)
	JB   part
	ADDQ $4, R11
	CMPQ R11, step-8(SP)
	JB   row
	VZEROUPPER
	RET
