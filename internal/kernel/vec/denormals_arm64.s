//go:build !noasm

#include "textflag.h"

// func floatControl() uint64
TEXT ·floatControl(SB), NOSPLIT, $0-8
	MRS FPCR, R0
	MOVD R0, ret+0(FP)
	RET

// func setFloatControl(bits uint64)
TEXT ·setFloatControl(SB), NOSPLIT, $0-8
	MOVD bits+0(FP), R0
	MSR R0, FPCR
	RET
