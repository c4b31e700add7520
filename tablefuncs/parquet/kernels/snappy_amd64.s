#include "go_asm.h"
#include "textflag.h"

#define REPEAT(AT) VPSHUFB AT(DX), X0, X1; VMOVDQU X1, AT(DI)
#define MOVE(AT) VMOVDQU AT(R14), X0; VMOVDQU X0, AT(DI)

// func snappyAVX2(out, in *byte, written, read, writeLimit, readLimit int, steps *[256]snappyStep, patterns *[16][64]uint8) (nowWritten, nowRead int)
//
// SI is at a tag, which AX holds, and DI is where its bytes go.
TEXT ·snappyAVX2(SB), NOSPLIT, $0-80
	MOVQ    out+0(FP), R10
	MOVQ    in+8(FP), SI
	MOVQ    written+16(FP), DI
	MOVQ    writeLimit+32(FP), R9
	MOVQ    readLimit+40(FP), R8
	ADDQ    R10, DI
	ADDQ    R10, R9
	ADDQ    SI, R8
	ADDQ    read+24(FP), SI
	MOVQ    steps+48(FP), R11
	MOVBLZX (SI), AX
	PCALIGN $32

element:
	MOVL AX, CX
	SHRL $2, CX
	MOVL AX, BX
	ANDL $3, BX
	ADDL AX, AX
	MOVL 1(SI), DX
	ANDL snappyStep_offsetMask(R11)(AX*8), DX
	ADDL snappyStep_offsetBase(R11)(AX*8), DX
	MOVL snappyStep_length(R11)(AX*8), R13
	MOVQ DI, R14
	SUBQ DX, R14
	CMPQ R14, R10
	JLT  done
	CMPL DX, R13
	JB   overlapping

	// The next tag is loaded from both places where it may be, which shortens the wait for it.
	MOVBLZX 2(SI)(CX*1), AX
	MOVBLZX 1(SI)(BX*1), DX
	LEAQ    1(SI), R12
	LEAQ    1(R12)(CX*1), CX
	LEAQ    (R12)(BX*1), SI
	TESTL   BX, BX
	CMOVLNE DX, AX
	CMOVQEQ CX, SI
	CMOVQEQ R12, R14
	VMOVDQU (R14), Y0
	VMOVDQU Y0, (DI)
	CMPL    R13, $32
	JA      long

next:
	ADDQ R13, DI
	CMPQ SI, R8
	JAE  done
	CMPQ DI, R9
	JB   element

done:
	SUBQ R10, DI
	SUBQ in+8(FP), SI
	MOVQ DI, nowWritten+64(FP)
	MOVQ SI, nowRead+72(FP)
	VZEROUPPER
	RET

long:
	VMOVDQU 32(R14), Y0
	VMOVDQU Y0, 32(DI)
	JMP     next

overlapping:
	TESTL   DX, DX
	JZ      done
	LEAQ    1(SI)(BX*1), SI
	MOVBLZX (SI), AX
	CMPL    DX, $16
	JB      pattern
	MOVE(0)
	MOVE(16)
	MOVE(32)
	MOVE(48)
	JMP     next

pattern:
	SHLL    $6, DX
	ADDQ    patterns+56(FP), DX
	VMOVDQU (R14), X0
	REPEAT(0)
	REPEAT(16)
	REPEAT(32)
	REPEAT(48)
	JMP     next
