#include "textflag.h"

#define NEXT(step, label) \
	SUBQ $step, CX \
	JG   label \
	VZEROUPPER \
	RET

// GATHER is scalar, which on many processors is faster than their gather instructions.
#define GATHER_START \
	MOVQ out+0(FP), DI \
	MOVQ values+8(FP), SI \
	MOVQ rows+16(FP), DX \
	MOVQ n+24(FP), CX

#define GATHER(load, store, size) \
	MOVL  (DX), AX \
	MOVL  4(DX), BX \
	MOVL  8(DX), R8 \
	MOVL  12(DX), R9 \
	load  (SI)(AX*size), AX \
	load  (SI)(BX*size), BX \
	load  (SI)(R8*size), R8 \
	load  (SI)(R9*size), R9 \
	store AX, (DI) \
	store BX, size(DI) \
	store R8, (2*size)(DI) \
	store R9, (3*size)(DI) \
	ADDQ  $16, DX \
	ADDQ  $(4*size), DI

#define DISTANCES_START(broadcast) \
	MOVQ         out+0(FP), DI \
	MOVQ         values+8(FP), SI \
	MOVQ         n+16(FP), CX \
	broadcast    base+24(FP), Y14 \
	VPBROADCASTD limit+32(FP), Y15

TEXT ·gather8(SB), NOSPLIT, $0-32
	GATHER_START
	PCALIGN $32

loop:
	GATHER(MOVBLZX, MOVB, 1)
	NEXT(4, loop)

TEXT ·gather16(SB), NOSPLIT, $0-32
	GATHER_START
	PCALIGN $32

loop:
	GATHER(MOVWLZX, MOVW, 2)
	NEXT(4, loop)

TEXT ·gather32(SB), NOSPLIT, $0-32
	GATHER_START
	PCALIGN $32

loop:
	GATHER(MOVL, MOVL, 4)
	NEXT(4, loop)

TEXT ·gather64(SB), NOSPLIT, $0-32
	GATHER_START
	PCALIGN $32

loop:
	GATHER(MOVQ, MOVQ, 8)
	NEXT(4, loop)

TEXT ·gather128(SB), NOSPLIT, $0-32
	GATHER_START

loop:
	MOVL    (DX), AX
	SHLQ    $4, AX
	VMOVDQU (SI)(AX*1), X0
	VMOVDQU X0, (DI)
	ADDQ    $4, DX
	ADDQ    $16, DI
	NEXT(1, loop)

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
