#include "textflag.h"

// SPREAD fills a register with the low byte of AX.
#define SPREAD(Y) \
	VMOVD        AX, X0; \
	VPBROADCASTB X0, Y

// func skipVectors(text []byte, a, b, c byte) int
TEXT ·skipVectors(SB), NOSPLIT, $0-40
	MOVQ    text_base+0(FP), SI
	MOVQ    text_len+8(FP), CX
	MOVBLZX a+24(FP), AX
	SPREAD(Y8)
	MOVBLZX b+25(FP), AX
	SPREAD(Y9)
	MOVBLZX c+26(FP), AX
	SPREAD(Y10)
	MOVL    $0x20, AX
	SPREAD(Y11)
	MOVL    $0x1b, AX
	SPREAD(Y12)
	XORQ    DI, DI
	SUBQ    $34, CX // A round reads 32 bytes at each of three offsets.
	JLT     done

round:
	VPOR     (SI)(DI*1), Y11, Y0
	VMOVDQU  1(SI)(DI*1), Y1
	VMOVDQU  2(SI)(DI*1), Y2

	// The top bits of Y3 and Y4 mark an escape, or a byte outside ASCII, in second and third place.
	VPCMPEQB Y12, Y1, Y3
	VPOR     Y1, Y3, Y3
	VPCMPEQB Y12, Y2, Y4
	VPOR     Y2, Y4, Y4

	VPOR     Y11, Y1, Y1
	VPOR     Y11, Y2, Y2
	VPCMPEQB Y8, Y0, Y0
	VPCMPEQB Y9, Y1, Y1
	VPCMPEQB Y10, Y2, Y2

	// a and (Y3 or b and (Y4 or c))
	VPOR      Y4, Y2, Y2
	VPAND     Y2, Y1, Y1
	VPOR      Y3, Y1, Y1
	VPAND     Y1, Y0, Y0
	VPMOVMSKB Y0, AX
	TESTL     AX, AX
	JNZ       found
	ADDQ      $32, DI
	CMPQ      DI, CX
	JLE       round
	JMP       done

found:
	BSFL AX, AX
	ADDQ AX, DI

done:
	VZEROUPPER
	MOVQ DI, ret+32(FP)
	RET
