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
