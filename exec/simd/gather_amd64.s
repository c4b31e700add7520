#include "textflag.h"

#define NEXT(step, label) \
	SUBQ $step, CX \
	JG   label \
	VZEROUPPER \
	RET

#define GATHER_START \
	MOVQ         out+0(FP), DI \
	MOVQ         values+8(FP), SI \
	MOVQ         rows+16(FP), DX \
	VPBROADCASTD last+32(FP), Y15 \
	XORQ         CX, CX

// CHECK_EIGHT leaves for done unless the next eight rows are in range.
#define CHECK_EIGHT \
	VPMAXUD   (DX)(CX*4), Y15, Y0 \
	VPCMPEQD  Y0, Y15, Y0 \
	VPMOVMSKB Y0, AX \
	INCL      AX \
	JNZ       done

// GATHER_FOUR is scalar, which on many processors is faster than their gather instructions.
#define GATHER_FOUR(load, store, size) \
	MOVL  (DX)(CX*4), AX \
	MOVL  4(DX)(CX*4), BX \
	MOVL  8(DX)(CX*4), R8 \
	MOVL  12(DX)(CX*4), R9 \
	load  (SI)(AX*size), AX \
	load  (SI)(BX*size), BX \
	load  (SI)(R8*size), R8 \
	load  (SI)(R9*size), R9 \
	store AX, (DI)(CX*size) \
	store BX, size(DI)(CX*size) \
	store R8, (2*size)(DI)(CX*size) \
	store R9, (3*size)(DI)(CX*size) \
	ADDQ  $4, CX

// GATHER prefetches both its inputs, which pays where the rows are a selection of a cached column.
#define GATHER(load, store, size) \
	GATHER_START \
	PCALIGN $32 \
loop: \
	PREFETCHT0 2048(DX)(CX*4) \
	CHECK_EIGHT \
	MOVL (DX)(CX*4), R10 \
	GATHER_FOUR(load, store, size) \
	GATHER_FOUR(load, store, size) \
	PREFETCHT0 2048(SI)(R10*size) \
	CMPQ CX, n+24(FP) \
	JL   loop \
done: \
	MOVQ CX, ret+40(FP) \
	VZEROUPPER \
	RET

#define DISTANCES_START(broadcast) \
	MOVQ         out+0(FP), DI \
	MOVQ         values+8(FP), SI \
	MOVQ         n+16(FP), CX \
	broadcast    base+24(FP), Y14 \
	VPBROADCASTD limit+32(FP), Y15

TEXT ·gather8(SB), NOSPLIT, $0-48
	GATHER(MOVBLZX, MOVB, 1)

TEXT ·gather16(SB), NOSPLIT, $0-48
	GATHER(MOVWLZX, MOVW, 2)

TEXT ·gather32(SB), NOSPLIT, $0-48
	GATHER(MOVL, MOVL, 4)

TEXT ·gather64(SB), NOSPLIT, $0-48
	GATHER(MOVQ, MOVQ, 8)

TEXT ·distances32(SB), NOSPLIT, $0-40
	DISTANCES_START(VPBROADCASTD)

loop:
	VMOVDQU (SI), Y0
	VPSUBD  Y14, Y0, Y0
	VPMINUD Y15, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	NEXT(8, loop)

TEXT ·distances64(SB), NOSPLIT, $0-40
	DISTANCES_START(VPBROADCASTQ)
	VPXOR Y13, Y13, Y13

loop:
	VMOVDQU   (SI), Y0
	VMOVDQU   32(SI), Y1
	VPSUBQ    Y14, Y0, Y0
	VPSUBQ    Y14, Y1, Y1
	VSHUFPS   $0xDD, Y1, Y0, Y2 // the high halves
	VSHUFPS   $0x88, Y1, Y0, Y0 // the low halves
	VPCMPEQD  Y13, Y2, Y2
	VPMINUD   Y15, Y0, Y0
	VBLENDVPS Y2, Y0, Y15, Y0
	VPERMQ    $0xD8, Y0, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $64, SI
	ADDQ      $32, DI
	NEXT(8, loop)

TEXT ·prefetchBulk(SB), NOSPLIT, $0-32
	MOVQ values+0(FP), SI
	MOVQ size+8(FP), R8
	MOVQ rows+16(FP), DX
	MOVQ n+24(FP), CX

loop:
	MOVL       (DX), AX
	IMULQ      R8, AX
	PREFETCHT0 (SI)(AX*1)
	ADDQ       $4, DX
	NEXT(1, loop)
