//go:build !amd64

package logtext

func skipToTriple(text []byte, a, b, c byte) int { return skipWords(text, a, b, c) }
