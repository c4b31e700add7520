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

// STRIDE copies 32 bytes at an offset from SI to DI.
#define STRIDE(at) VMOVDQU at(SI), Y0; VMOVDQU Y0, at(DI)

// func interleaveAll(out *byte, parts *Part, count, rows int)
TEXT ·interleaveAll(SB), NOSPLIT, $0-32
	MOVQ  out+0(FP), DI
	MOVQ  parts+8(FP), R8
	MOVQ  count+16(FP), R9
	MOVQ  rows+24(FP), R10
	IMULQ $Part__size, R9
	ADDQ  R8, R9
	XORQ  R11, R11

row:
	MOVQ R8, BX

part:
	MOVQ Part_Prefix(BX), SI
	MOVQ (Part_Prefix+8)(BX), CX

prefix:
	STRIDE(0)
	ADDQ $32, SI
	ADDQ $32, DI
	SUBQ $32, CX
	JG   prefix
	ADDQ CX, DI

	MOVQ Part_Starts(BX), SI
	MOVQ Part_Ends(BX), CX
	MOVL (SI)(R11*4), SI
	MOVL (CX)(R11*4), CX
	SUBQ SI, CX
	ADDQ Part_Text(BX), SI
	CMPB Part_long(BX), $0
	JEQ  short

long:
	STRIDE(0)
	STRIDE(32)
	STRIDE(64)
	ADDQ $96, SI
	ADDQ $96, DI
	SUBQ $96, CX
	JG   long
	JMP  next

short:
	STRIDE(0)
	ADDQ $32, SI
	ADDQ $32, DI
	SUBQ $32, CX
	JG   short

next:
	ADDQ CX, DI
	ADDQ $Part__size, BX
	CMPQ BX, R9
	JB   part
	INCQ R11
	CMPQ R11, R10
	JB   row
	VZEROUPPER
	RET
