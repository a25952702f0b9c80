package logtext

import (
	"encoding/binary"
	"math/bits"
)

// caseBit is set in the lower-case ASCII letters.
const caseBit = 0x20

// skipWords returns how many bytes of text cannot start a, b and c, which have caseBit set and are compared without
// regard to it. An escape or a byte outside ASCII after a or b could be anything. It may stop short near the end.
func skipWords(text []byte, a, b, c byte) (skipped int) {
	const ones, lows, highs = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	// The top bit of each byte of the result says whether that byte of word equals want.
	equal := func(word uint64, want byte) uint64 {
		word ^= ones * uint64(want)
		return ^(word&lows + lows | word)
	}
	for ; len(text) >= 10; text, skipped = text[8:], skipped+8 {
		first, second, third := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[1:]), binary.LittleEndian.Uint64(text[2:])
		last := equal(third|ones*caseBit, c) | equal(third, esc) | third
		middle := equal(second|ones*caseBit, b)&last | equal(second, esc) | second
		if found := equal(first|ones*caseBit, a) & middle & highs; found != 0 {
			return skipped + bits.TrailingZeros64(found)/8
		}
	}
	return skipped
}
