package logtext

import "golang.org/x/sys/cpu"

func skipToTriple(text []byte, a, b, c byte) int {
	if cpu.X86.HasAVX2 {
		return skipVectors(text, a, b, c)
	}
	return skipWords(text, a, b, c)
}

// skipVectors is skipWords in AVX2.
//
//go:noescape
func skipVectors(text []byte, a, b, c byte) int
