#include "textflag.h"

// RUN_HEADER reads a run's header of up to three bytes at SI into CX, and leaves in R11 the address after it.
// It jumps to done if the header is longer, or SI is past R9.
#define RUN_HEADER \
	CMPQ    SI, R9         \
	JGT     done           \
	MOVBLZX (SI), CX       \
	LEAQ    1(SI), R11     \
	TESTB   $0x80, CX      \
	JZ      parsed         \
	MOVL    (SI), CX       \
	MOVL    $0x7f7f, AX    \
	INCQ    R11            \
	TESTL   $0x8000, CX    \
	JZ      extract        \
	TESTL   $0x800000, CX  \
	JNZ     done           \
	MOVL    $0x7f7f7f, AX  \
	INCQ    R11            \
extract:                   \
	PEXTL   AX, CX, CX     \
parsed:

// func codesAVX2(out []uint32, data []byte, width uint, plan *unpackPlan) (done, used int, highest uint32)
TEXT ·codesAVX2(SB), NOSPLIT, $0-84
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	LEAQ (DI)(R8*4), R8          // the end of out
	MOVQ data_base+24(FP), SI
	MOVQ data_len+32(FP), R9
	LEAQ -32(SI)(R9*1), R9       // the last address that is safe to load from
	MOVQ width+48(FP), DX
	MOVQ plan+56(FP), AX
	VMOVDQU (AX), Y1
	VMOVDQU 32(AX), Y2
	MOVQ  $-1, AX
	BZHIQ DX, AX, AX
	VMOVD AX, X3
	VPBROADCASTD X3, Y3          // the mask of one code
	VPXOR Y4, Y4, Y4             // the highest codes
	LEAQ 7(DX), R10
	SHRQ $3, R10                 // the bytes of a repeated code
	MOVQ DX, R12
	SHRQ $1, R12                 // where the second four codes start

run:
	RUN_HEADER
	SHRQ $1, CX
	JCS  packed
	LEAQ (DI)(CX*4), BX
	CMPQ BX, R8
	JGT  done
	VPBROADCASTD (R11), Y0
	VPAND   Y3, Y0, Y0
	VPMAXUD Y0, Y4, Y4
	LEAQ (R11)(R10*1), SI

repeat:
	VMOVDQU Y0, (DI)
	VMOVDQU Y0, 32(DI)
	VMOVDQU Y0, 64(DI)
	VMOVDQU Y0, 96(DI)
	ADDQ $128, DI
	CMPQ DI, BX
	JLT  repeat
	MOVQ BX, DI
	JMP  run

packed:
	MOVQ  CX, AX
	IMULQ DX, AX
	ADDQ  R11, AX
	CMPQ  AX, R9
	JGT   done
	SHLQ  $5, CX
	JZ    done
	LEAQ  (DI)(CX*1), BX
	CMPQ  BX, R8
	JGT   done
	MOVQ  AX, SI

unpack:
	VMOVDQU (R11), X0
	VINSERTI128 $1, (R11)(R12*1), Y0, Y0
	VPSHUFB Y1, Y0, Y0
	VPSRLVD Y2, Y0, Y0
	VPAND   Y3, Y0, Y0
	VPMAXUD Y0, Y4, Y4
	VMOVDQU Y0, (DI)
	ADDQ DX, R11
	ADDQ $32, DI
	CMPQ DI, BX
	JLT  unpack
	JMP  run

done:
	SUBQ out_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, done+64(FP)
	SUBQ data_base+24(FP), SI
	MOVQ SI, used+72(FP)
	VEXTRACTI128 $1, Y4, X0
	VPMAXUD X0, X4, X4
	VPSHUFD $0x4e, X4, X0
	VPMAXUD X0, X4, X4
	VPSHUFD $0xb1, X4, X0
	VPMAXUD X0, X4, X4
	VMOVD X4, AX
	MOVL  AX, highest+80(FP)
	VZEROUPPER
	RET

// func levelsAVX2(out []uint8, data []byte, width uint, lanes uint64) (done, used int)
TEXT ·levelsAVX2(SB), NOSPLIT, $0-80
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	ADDQ DI, R8
	MOVQ data_base+24(FP), SI
	MOVQ data_len+32(FP), R9
	LEAQ -8(SI)(R9*1), R9
	MOVQ width+48(FP), DX
	MOVQ lanes+56(FP), R10
	VMOVQ R10, X3
	VPBROADCASTB X3, Y3

run:
	RUN_HEADER
	SHRQ $1, CX
	JCS  packed
	LEAQ (DI)(CX*1), BX
	CMPQ BX, R8
	JGT  done
	VPBROADCASTB (R11), Y0
	VPAND Y3, Y0, Y0
	LEAQ  1(R11), SI

repeat:
	VMOVDQU Y0, (DI)
	ADDQ $32, DI
	CMPQ DI, BX
	JLT  repeat
	MOVQ BX, DI
	JMP  run

packed:
	MOVQ  CX, AX
	IMULQ DX, AX
	ADDQ  R11, AX
	CMPQ  AX, R9
	JGT   done
	SHLQ  $3, CX
	JZ    done
	LEAQ  (DI)(CX*1), BX
	CMPQ  BX, R8
	JGT   done
	MOVQ  AX, SI

unpack:
	MOVQ  (R11), AX
	PDEPQ R10, AX, AX
	MOVQ  AX, (DI)
	ADDQ  DX, R11
	ADDQ  $8, DI
	CMPQ  DI, BX
	JLT   unpack
	JMP   run

done:
	SUBQ out_base+0(FP), DI
	MOVQ DI, done+64(FP)
	SUBQ data_base+24(FP), SI
	MOVQ SI, used+72(FP)
	VZEROUPPER
	RET

// MASK_BITS turns the eight mask bytes at an address into the low bits of AX. R13 holds a one in each byte.
#define MASK_BITS(address) \
	MOVQ  address, AX \
	PEXTQ R13, AX, AX

// func spread32AVX2(out, values []uint32, gaps []uint8, fill uint32, before *[256][8]uint8) (rows, used int)
TEXT ·spread32AVX2(SB), NOSPLIT, $0-104
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), R9
	MOVQ gaps_base+48(FP), R10
	MOVL fill+72(FP), AX
	VMOVD AX, X2
	VPBROADCASTD X2, Y2
	MOVQ before+80(FP), R11
	MOVQ $0x0101010101010101, R13
	SUBQ $8, R8
	SUBQ $8, R9
	XORL BX, BX                  // rows
	XORL CX, CX                  // values

next:
	CMPQ BX, R8
	JGT  done
	CMPQ CX, R9
	JGT  done
	MASK_BITS((R10)(BX*1))
	XORL $0xff, AX
	VPMOVZXBD (R11)(AX*8), Y0
	VPERMD    (SI)(CX*4), Y0, Y0
	VPMOVZXBD (R10)(BX*1), Y1
	VPSLLD    $31, Y1, Y1
	VBLENDVPS Y1, Y2, Y0, Y0
	VMOVDQU   Y0, (DI)(BX*4)
	POPCNTL AX, AX
	ADDQ AX, CX
	ADDQ $8, BX
	JMP  next

done:
	MOVQ BX, rows+88(FP)
	MOVQ CX, used+96(FP)
	VZEROUPPER
	RET

// func spread64(out, values []uint64, gaps []uint8, fill uint64) (rows, used int)
TEXT ·spread64(SB), NOSPLIT, $0-96
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), R9
	MOVQ gaps_base+48(FP), R10
	MOVQ fill+72(FP), R11
	XORL BX, BX
	XORL CX, CX

next:
	CMPQ BX, R8
	JGE  done
	CMPQ CX, R9
	JGE  done
	MOVQ (SI)(CX*8), AX
	CMPB (R10)(BX*1), $1         // sets the carry where there is a value
	CMOVQCC R11, AX
	ADCQ $0, CX
	MOVQ AX, (DI)(BX*8)
	INCQ BX
	JMP  next

done:
	MOVQ BX, rows+80(FP)
	MOVQ CX, used+88(FP)
	RET

// func compactAVX2(out, values, mask []uint8, positions *[256][8]uint8) (done, kept int)
TEXT ·compactAVX2(SB), NOSPLIT, $0-96
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), R9
	MOVQ mask_base+48(FP), R10
	MOVQ positions+72(FP), R11
	MOVQ $0x0101010101010101, R13
	SUBQ $8, R8
	SUBQ $8, R9
	XORL BX, BX
	XORL CX, CX

next:
	CMPQ BX, R9
	JGT  done
	CMPQ CX, R8
	JGT  done
	MASK_BITS((R10)(BX*1))
	VMOVQ   (SI)(BX*1), X0
	VMOVQ   (R11)(AX*8), X1
	VPSHUFB X1, X0, X0
	VMOVQ   X0, (DI)(CX*1)
	POPCNTL AX, AX
	ADDQ AX, CX
	ADDQ $8, BX
	JMP  next

done:
	MOVQ BX, done+80(FP)
	MOVQ CX, kept+88(FP)
	RET

// func offsetsAVX2(out []uint32, startsList, isElement []uint8, positions *[256][8]uint8) (done, lists, elements int)
TEXT ·offsetsAVX2(SB), NOSPLIT, $0-104
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ startsList_base+24(FP), SI
	MOVQ startsList_len+32(FP), R9
	MOVQ isElement_base+48(FP), R10
	MOVQ positions+72(FP), R11
	MOVQ $0x0101010101010101, R13
	SUBQ $8, R8
	SUBQ $8, R9
	XORL BX, BX                  // entries
	XORL CX, CX                  // lists
	XORL DX, DX                  // elements

next:
	CMPQ BX, R9
	JGT  done
	CMPQ CX, R8
	JGT  done
	MOVQ  (R10)(BX*1), R12
	IMULQ R13, R12               // each byte now counts the elements up to its own
	MOVQ  R12, AX
	SHLQ  $8, AX
	VMOVQ AX, X0
	MASK_BITS((SI)(BX*1))
	VMOVQ     (R11)(AX*8), X1
	VPSHUFB   X1, X0, X0
	VPMOVZXBD X0, Y0
	VMOVD     DX, X1
	VPBROADCASTD X1, Y1
	VPADDD    Y1, Y0, Y0
	VMOVDQU   Y0, (DI)(CX*4)
	POPCNTL AX, AX
	ADDQ AX, CX
	SHRQ $56, R12
	ADDQ R12, DX
	ADDQ $8, BX
	JMP  next

done:
	MOVQ BX, done+80(FP)
	MOVQ CX, lists+88(FP)
	MOVQ DX, elements+96(FP)
	VZEROUPPER
	RET
