package logtext

import (
	"encoding/binary"
	"math/bits"
)

// caseBit is set in the lower-case ASCII letters.
const caseBit = 0x20

// skipToTriple returns how many bytes of text cannot start the ASCII bytes a, b and c, in either case. An escape or a
// character outside ASCII after a or b could be anything. It looks at eight places at once, and may stop early.
func skipToTriple(text []byte, a, b, c byte) (skipped int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// These two answer in the top bit of each byte. The second moves ESC below 0x10, where adding leaves that bit clear,
	// and the first byte of a longer character overflows.
	differs := func(word, want uint64) uint64 { return (word^want)&(ones*(0x7f-caseBit)) + ones*0x7f }
	isOrdinary := func(word uint64) uint64 { return word ^ ones*0x10 + ones*0x70 }
	as, bs, cs := ones*uint64(a), ones*uint64(b), ones*uint64(c)
	for ; skipped < len(text)-10; skipped += 8 {
		next := (*[10]byte)(text[skipped : skipped+10])
		first, second, third := binary.LittleEndian.Uint64(next[:]), binary.LittleEndian.Uint64(next[1:]), binary.LittleEndian.Uint64(next[2:])
		fails := differs(first, as) | isOrdinary(second)&(differs(second, bs)|isOrdinary(third)&differs(third, cs))
		if found := highs &^ fails; found != 0 {
			return skipped + bits.TrailingZeros64(found)/8
		}
	}
	return skipped
}
