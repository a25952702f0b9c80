package logtext

import (
	"math/rand/v2"
	"testing"
)

func TestSkippingStopsAtTheFirstTripleOrNearTheEnd(t *testing.T) {
	t.Parallel()
	const alphabet, nearEnd = "aAbBcC\x1b;\xef\xc4      \n", 11
	random := rand.New(rand.NewPCG(7, 8))
	for range 20_000 {
		text := make([]byte, random.IntN(120))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		odd := func(i int) bool { return text[i] == esc || text[i] >= 0x80 }
		is := func(i int, want byte) bool { return text[i]|caseBit == want }
		starts := func(i int) bool { return is(i, 'a') && (odd(i+1) || is(i+1, 'b') && (odd(i+2) || is(i+2, 'c'))) }
		want := 0
		for want+2 < len(text) && !starts(want) {
			want++
		}
		if got := skipToTriple(text, 'a', 'b', 'c'); got > want || got < want && got <= len(text)-nearEnd {
			t.Fatalf("%q: skipped %d, want %d", text, got, want)
		}
	}
}
