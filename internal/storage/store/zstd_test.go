package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Another writer's frames can have a checksum, no stated size, and matches that reach the dictionary's first byte.
func TestFramesOfAnyWriterDecodeAgainstADictionary(t *testing.T) {
	t.Parallel()
	for _, size := range []int{minDictionaryBytes, 300, maxBlockBytes, maxBlockBytes + 1, maxFrameBytes} {
		dictionary := make([]byte, size)
		must(rand.NewChaCha8([32]byte{}).Read(dictionary))
		text := slices.Concat(dictionary[size/2:], dictionary[:size/2])
		var streamed bytes.Buffer
		writer := must(zstd.NewWriter(&streamed, zstd.WithEncoderDictRaw(0, dictionary), zstd.WithWindowSize(2*maxFrameBytes)))
		must(writer.Write(text))
		must(0, writer.Close())
		for _, frame := range [][]byte{compress(text, dictionary, nil), streamed.Bytes()} {
			if got, err := decompress(frame, dictionary, nil); err != nil || !bytes.Equal(got, text) {
				t.Errorf("%d bytes come back as %d: %v", size, len(got), err)
			}
			if _, err := decompress(frame[:len(frame)-1], dictionary, nil); err == nil {
				t.Errorf("a frame of %d bytes decodes although it is cut short", size)
			}
		}
	}
}

func TestAFrameIsTheSameWhateverTheEncoderDidBefore(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	words := func(size int) (text []byte) {
		for len(text) < size {
			text = fmt.Appendf(text, "step %d took %d ms\n", random.IntN(50), random.IntN(500))
		}
		return text[:size]
	}
	for _, size := range []int{1, 300, maxBlockBytes - 1, 5000, maxBlockBytes, 0, 70000, maxBlockBytes + 1, 40} {
		text, dictionary := words(size), words(minDictionaryBytes+random.IntN(100000))
		fresh := newEncoder(zstd.WithWindowSize(2*maxFrameBytes), zstd.WithSingleSegment(true), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderDictRaw(0, dictionary))
		if !bytes.Equal(compress(text, dictionary, []byte("head")), fresh.EncodeAll(text, []byte("head"))) {
			t.Errorf("%d bytes give another frame than a new encoder's", size)
		}
	}
}
