#include "go_asm.h"
#include "textflag.h"

// DI is the output, SI (and DX) the input, and CX the number of values left.

#define BROADCAST(op, source, x, y) \
	VMOVQ source, x \
	op    x, y

// ONES sets every byte of Y15 to 1.
#define ONES \
	MOVQ $1, AX \
	BROADCAST(VPBROADCASTB, AX, X15, Y15)

// Packing instructions work within 128-bit halves. This permutation puts groups of four bytes back in order.
DATA unshuffle<>+0(SB)/8, $0x0703060205010400
GLOBL unshuffle<>(SB), RODATA|NOPTR, $8

#define NEXT(step, label) \
	SUBQ $step, CX \
	JG   label \
	VZEROUPPER \
	RET

// The macros that name arguments come before any function, where vet does not take them for part of one.

#define COMBINE(op) \
	MOVQ    out+0(FP), DI \
	MOVQ    a+8(FP), SI \
	MOVQ    b+16(FP), DX \
	MOVQ    n+24(FP), CX \
	XORQ    AX, AX \
loop: \
	VMOVDQU (DX)(AX*1), Y0 \
	op      (SI)(AX*1), Y0, Y0 \
	VMOVDQU Y0, (DI)(AX*1) \
	ADDQ    $32, AX

// A value is in range if value-low is at most span, unsigned. Y13 holds low and Y14 span.
#define RANGE_START(broadcast) \
	MOVQ      mask+0(FP), DI \
	MOVQ      values+8(FP), SI \
	MOVQ      n+16(FP), CX \
	broadcast low+24(FP), Y13 \
	broadcast span+32(FP), Y14 \
	VPMOVZXBD unshuffle<>(SB), Y12 \
	ONES

// WIDEN fills two registers, each from size bytes.
#define WIDEN(load, broadcast, add, size) \
	MOVQ      out+0(FP), DI \
	MOVQ      values+8(FP), SI \
	MOVQ      n+16(FP), CX \
	broadcast base+24(FP), Y15 \
loop: \
	PREFETCHT0 2048(SI) \
	load      (SI), Y0 \
	load      size(SI), Y1 \
	add       Y15, Y0, Y0 \
	add       Y15, Y1, Y1 \
	VMOVDQU   Y0, (DI) \
	VMOVDQU   Y1, 32(DI) \
	ADDQ      $(2*size), SI \
	ADDQ      $64, DI

// The lows gather in Y0 and the highs in Y1.
#define MINMAX_START(broadcast) \
	MOVQ      lanes+0(FP), DI \
	MOVQ      values+8(FP), SI \
	MOVQ      n+16(FP), CX \
	broadcast flip+24(FP), Y15 \
	VPXOR     (SI), Y15, Y0 \
	VMOVDQU   Y0, Y1

#define SUM(load, add, size) \
	MOVQ    lanes+0(FP), DI \
	MOVQ    values+8(FP), SI \
	MOVQ    n+16(FP), CX \
	VPXOR   Y0, Y0, Y0 \
	VPXOR   Y1, Y1, Y1 \
loop: \
	load    (SI), Y2 \
	load    size(SI), Y3 \
	load    (2*size)(SI), Y4 \
	load    (3*size)(SI), Y5 \
	add     Y2, Y3, Y2 \
	add     Y4, Y5, Y4 \
	add     Y2, Y0, Y0 \
	add     Y4, Y1, Y1 \
	ADDQ    $(4*size), SI \
	SUBQ    $16, CX \
	JG      loop \
	add     Y1, Y0, Y0 \
	VMOVDQU Y0, (DI) \
	VZEROUPPER

// SELECT8 appends the positions for the low 8 bits of AX. Y0 holds the position of the first, and Y1 eights.
#define SELECT8 \
	MOVBLZX   AX, BX \
	VPMOVZXBD (R8)(BX*8), Y2 \
	VPADDD    Y0, Y2, Y2 \
	VMOVDQU   Y2, (DI)(R9*4) \
	POPCNTL   BX, BX \
	ADDQ      BX, R9 \
	VPADDD    Y1, Y0, Y0 \
	SHRL      $8, AX

TEXT ·selectBulk(SB), NOSPLIT, $0-40
	MOVQ  rows+0(FP), DI
	MOVQ  mask+8(FP), SI
	MOVQ  n+16(FP), CX
	MOVQ  positions+24(FP), R8
	XORQ  R9, R9
	VPXOR Y0, Y0, Y0
	MOVQ  $8, AX
	BROADCAST(VPBROADCASTD, AX, X1, Y1)

loop:
	VMOVDQU   (SI), Y3
	VPSLLW    $7, Y3, Y3
	VPMOVMSKB Y3, AX
	SELECT8
	SELECT8
	SELECT8
	SELECT8
	ADDQ      $32, SI
	SUBQ      $32, CX
	JG        loop
	MOVQ      R9, ret+32(FP)
	VZEROUPPER
	RET

TEXT ·andBulk(SB), NOSPLIT, $0-32
	COMBINE(VPAND)
	NEXT(32, loop)

TEXT ·orBulk(SB), NOSPLIT, $0-32
	COMBINE(VPOR)
	NEXT(32, loop)

TEXT ·andNotBulk(SB), NOSPLIT, $0-32
	COMBINE(VPANDN)
	NEXT(32, loop)

#define WITHIN(subtract, minimum, equal, at, y) \
	VMOVDQU  at(SI), y \
	subtract Y13, y, y \
	minimum  Y14, y, Y11 \
	equal    Y11, y, y

#define STORE_MASK(op, consumed) \
	op      Y15, Y0, Y0 \
	VMOVDQU Y0, (DI) \
	ADDQ    $consumed, SI \
	ADDQ    $32, DI

// PACK32 turns the 32-bit values of Y0 to Y3 into the bytes of Y0.
#define PACK32 \
	VPACKSSDW Y1, Y0, Y0 \
	VPACKSSDW Y3, Y2, Y2 \
	VPACKSSWB Y2, Y0, Y0 \
	VPERMD    Y0, Y12, Y0

TEXT ·inRange8(SB), NOSPLIT, $0-40
	RANGE_START(VPBROADCASTB)

loop:
	WITHIN(VPSUBB, VPMINUB, VPCMPEQB, 0, Y0)
	STORE_MASK(VPAND, 32)
	NEXT(32, loop)

TEXT ·inRange16(SB), NOSPLIT, $0-40
	RANGE_START(VPBROADCASTW)

loop:
	WITHIN(VPSUBW, VPMINUW, VPCMPEQW, 0, Y0)
	WITHIN(VPSUBW, VPMINUW, VPCMPEQW, 32, Y1)
	VPACKSSWB Y1, Y0, Y0
	VPERMQ    $0xD8, Y0, Y0
	STORE_MASK(VPAND, 64)
	NEXT(32, loop)

TEXT ·inRange32(SB), NOSPLIT, $0-40
	RANGE_START(VPBROADCASTD)

loop:
	WITHIN(VPSUBD, VPMINUD, VPCMPEQD, 0, Y0)
	WITHIN(VPSUBD, VPMINUD, VPCMPEQD, 32, Y1)
	WITHIN(VPSUBD, VPMINUD, VPCMPEQD, 64, Y2)
	WITHIN(VPSUBD, VPMINUD, VPCMPEQD, 96, Y3)
	PACK32
	STORE_MASK(VPAND, 128)
	NEXT(32, loop)

// OUTSIDE64 tests eight values, and leaves 32 bits for each in y.
#define OUTSIDE64(at, y) \
	VMOVDQU  at(SI), y \
	VMOVDQU  (at+32)(SI), Y11 \
	VPSUBQ   Y13, y, y \
	VPSUBQ   Y13, Y11, Y11 \
	VPCMPGTQ Y14, y, y \
	VPCMPGTQ Y14, Y11, Y11 \
	VSHUFPS  $0x88, Y11, y, y \
	VPERMQ   $0xD8, y, y

TEXT ·inRange64(SB), NOSPLIT, $0-40
	RANGE_START(VPBROADCASTQ)

	// There is only a signed comparison, so both sides have their top bits flipped.
	VPSLLQ $63, Y15, Y0
	VPXOR  Y0, Y13, Y13
	VPXOR  Y0, Y14, Y14

loop:
	OUTSIDE64(0, Y0)
	OUTSIDE64(64, Y1)
	OUTSIDE64(128, Y2)
	OUTSIDE64(192, Y3)
	PACK32
	STORE_MASK(VPANDN, 256)
	NEXT(32, loop)

TEXT ·widen8To32(SB), NOSPLIT, $0-32
	WIDEN(VPMOVZXBD, VPBROADCASTD, VPADDD, 8)
	NEXT(16, loop)

TEXT ·widen16To32(SB), NOSPLIT, $0-32
	WIDEN(VPMOVZXWD, VPBROADCASTD, VPADDD, 16)
	NEXT(16, loop)

TEXT ·widen32To32(SB), NOSPLIT, $0-32
	WIDEN(VMOVDQU, VPBROADCASTD, VPADDD, 32)
	NEXT(16, loop)

TEXT ·widen8To64(SB), NOSPLIT, $0-32
	WIDEN(VPMOVZXBQ, VPBROADCASTQ, VPADDQ, 4)
	NEXT(8, loop)

TEXT ·widen16To64(SB), NOSPLIT, $0-32
	WIDEN(VPMOVZXWQ, VPBROADCASTQ, VPADDQ, 8)
	NEXT(8, loop)

TEXT ·widen32To64(SB), NOSPLIT, $0-32
	WIDEN(VPMOVZXDQ, VPBROADCASTQ, VPADDQ, 16)
	NEXT(8, loop)

TEXT ·widenSigned32To64(SB), NOSPLIT, $0-32
	WIDEN(VPMOVSXDQ, VPBROADCASTQ, VPADDQ, 16)
	NEXT(8, loop)

TEXT ·widen64To64(SB), NOSPLIT, $0-32
	WIDEN(VMOVDQU, VPBROADCASTQ, VPADDQ, 32)
	NEXT(8, loop)

TEXT ·lookUp8(SB), NOSPLIT, $0-32
	MOVQ           out+0(FP), DI
	MOVQ           table+8(FP), AX
	MOVQ           rows+16(FP), SI
	MOVQ           n+24(FP), CX
	VBROADCASTI128 (AX), Y15
	VPMOVZXBD      unshuffle<>(SB), Y12

loop:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU 64(SI), Y2
	VMOVDQU 96(SI), Y3
	PACK32
	VPSHUFB Y0, Y15, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $128, SI
	ADDQ    $32, DI
	NEXT(32, loop)

TEXT ·lookUp32(SB), NOSPLIT, $0-32
	MOVQ    out+0(FP), DI
	MOVQ    table+8(FP), AX
	MOVQ    rows+16(FP), SI
	MOVQ    n+24(FP), CX
	VMOVDQU (AX), Y15

loop:
	VMOVDQU (SI), Y0
	VPERMD  Y15, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	NEXT(8, loop)

TEXT ·addScaledBulk(SB), NOSPLIT, $0-36
	MOVQ out+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	MOVL scale+32(FP), AX
	BROADCAST(VPBROADCASTD, AX, X15, Y15)
	XORQ AX, AX

loop:
	VPMULLD (DX)(AX*1), Y15, Y0
	VPADDD  (SI)(AX*1), Y0, Y0
	VMOVDQU Y0, (DI)(AX*1)
	ADDQ    $32, AX
	NEXT(8, loop)

#define MINMAX_END(step) \
	ADDQ    $64, SI \
	SUBQ    $step, CX \
	JG      loop \
	VMOVDQU Y0, (DI) \
	VMOVDQU Y1, 32(DI) \
	VZEROUPPER

TEXT ·minMax32(SB), NOSPLIT, $0-32
	MINMAX_START(VPBROADCASTD)

loop:
	VPXOR   (SI), Y15, Y2
	VPXOR   32(SI), Y15, Y3
	VPMINSD Y2, Y3, Y4
	VPMAXSD Y2, Y3, Y5
	VPMINSD Y4, Y0, Y0
	VPMAXSD Y5, Y1, Y1
	MINMAX_END(16)
	RET

TEXT ·minMax64(SB), NOSPLIT, $0-32
	MINMAX_START(VPBROADCASTQ)

loop:
	VPXOR     (SI), Y15, Y2
	VPXOR     32(SI), Y15, Y3
	VPCMPGTQ  Y3, Y2, Y6
	VBLENDVPD Y6, Y3, Y2, Y4
	VBLENDVPD Y6, Y2, Y3, Y5
	VPCMPGTQ  Y4, Y0, Y6
	VBLENDVPD Y6, Y4, Y0, Y0
	VPCMPGTQ  Y1, Y5, Y6
	VBLENDVPD Y6, Y5, Y1, Y1
	MINMAX_END(8)
	RET

TEXT ·sum64(SB), NOSPLIT, $0-24
	SUM(VMOVDQU, VPADDQ, 32)
	RET

TEXT ·sumSigned32(SB), NOSPLIT, $0-24
	SUM(VPMOVSXDQ, VPADDQ, 16)
	RET

TEXT ·sumFloat64(SB), NOSPLIT, $0-24
	SUM(VMOVDQU, VADDPD, 32)
	RET

// findCandidate returns the first place where the needle's first, middle and last bytes fit, or places.
TEXT ·findCandidate(SB), NOSPLIT, $0-40
	MOVQ         haystack+0(FP), SI
	MOVQ         places+8(FP), CX
	MOVQ         needle+16(FP), BX
	MOVQ         size+24(FP), R9
	MOVQ         R9, R8
	SHRQ         $1, R8
	DECQ         R9
	VPBROADCASTB (BX), Y13
	VPBROADCASTB (BX)(R8*1), Y14
	VPBROADCASTB (BX)(R9*1), Y15
	ADDQ         SI, R8
	ADDQ         SI, R9
	XORQ         AX, AX

loop:
	PREFETCHT0 2048(SI)(AX*1)
	VPCMPEQB  (SI)(AX*1), Y13, Y0
	VPCMPEQB  (R8)(AX*1), Y14, Y1
	VPCMPEQB  (R9)(AX*1), Y15, Y2
	VPAND     Y1, Y0, Y0
	VPAND     Y2, Y0, Y0
	VPMOVMSKB Y0, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JL        loop
	JMP       done

found:
	TZCNTL DX, DX
	ADDQ   DX, AX

done:
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET

// func mixBulk(out, earlier *uint32, words *uint64, n int, seed uint32)
TEXT ·mixBulk(SB), NOSPLIT, $0-36
	MOVQ out+0(FP), DI
	MOVQ earlier+8(FP), DX
	MOVQ words+16(FP), SI
	MOVQ n+24(FP), CX
	MOVL seed+32(FP), AX
	BROADCAST(VPBROADCASTD, AX, X11, Y11)
	MOVL $const_mixEarlier, AX
	BROADCAST(VPBROADCASTD, AX, X12, Y12)
	MOVL $const_mixLow, AX
	BROADCAST(VPBROADCASTD, AX, X13, Y13)
	MOVL $const_mixHigh, AX
	BROADCAST(VPBROADCASTD, AX, X14, Y14)
	MOVL $const_mixLast, AX
	BROADCAST(VPBROADCASTD, AX, X15, Y15)

loop:
	PREFETCHT0 2048(SI)
	VMOVDQU (SI), Y0
	VSHUFPS $0xDD, 32(SI), Y0, Y1 // the high halves
	VSHUFPS $0x88, 32(SI), Y0, Y0 // the low halves
	VPERMQ  $0xD8, Y0, Y0
	VPERMQ  $0xD8, Y1, Y1
	VPADDD  (DX), Y11, Y2
	VPMULLD Y12, Y2, Y2
	VPADDD  Y2, Y0, Y0
	VPMULLD Y13, Y0, Y0
	VPSRLD  $15, Y0, Y2
	VPXOR   Y1, Y0, Y0
	VPXOR   Y2, Y0, Y0
	VPMULLD Y14, Y0, Y0
	VPSRLD  $16, Y0, Y2
	VPXOR   Y2, Y0, Y0
	VPMULLD Y15, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $64, SI
	ADDQ    $32, DX
	ADDQ    $32, DI
	NEXT(8, loop)
