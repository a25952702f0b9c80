package store

import (
	"bytes"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

func newEncoder(options ...zstd.EOption) *zstd.Encoder {
	return must(zstd.NewWriter(nil, append(options, zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))...))
}

// Each concurrent encoder holds megabytes of tables, so there are few even on a large machine.
var (
	plainEncoder = sync.OnceValue(func() *zstd.Encoder {
		return newEncoder(zstd.WithWindowSize(maxFrameBytes), zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), 4)))
	})
	// A column has few repeats, but uneven byte values.
	columnEncoder = sync.OnceValue(func() *zstd.Encoder {
		return newEncoder(zstd.WithWindowSize(1<<16), zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), 4)),
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true))
	})
	// The bound is a frame and its dictionary.
	decoder = sync.OnceValue(func() *zstd.Decoder {
		return must(zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2*maxFrameBytes), zstd.WithDecoderConcurrency(0)))
	})

	// A dictionary is an option of a whole encoder, so each user of one takes an encoder to itself.
	dictionaryEncoders = sync.Pool{New: func() any {
		return newEncoder(zstd.WithWindowSize(2*maxFrameBytes), zstd.WithEncoderConcurrency(1), zstd.WithSingleSegment(true))
	}}
	dictionaryTurns = make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))
)

// minDictionaryBytes is the least that zstd takes for a dictionary. A shorter one counts as none.
const minDictionaryBytes = 8

// compress appends one zstd frame to dst. The dictionary is raw content, and has no id.
func compress(data, dictionary, dst []byte) []byte {
	if len(dictionary) < minDictionaryBytes {
		return plainEncoder().EncodeAll(data, dst)
	}
	dictionaryTurns <- struct{}{}
	defer func() { <-dictionaryTurns }()
	encoder := dictionaryEncoders.Get().(*zstd.Encoder)
	defer dictionaryEncoders.Put(encoder)
	frame := bytes.NewBuffer(dst)
	must(encoder, encoder.ResetWithOptions(frame, zstd.WithEncoderDictRaw(0, dictionary)))
	if len(data) == 0 || len(data) >= maxBlockBytes {
		return encoder.EncodeAll(data, dst)
	}
	// The reset has indexed the dictionary for the stream, and EncodeAll would do so again in tables of its own.
	// Less than a block comes out the same either way.
	must(encoder.Write(data))
	return must(frame, encoder.Close()).Bytes()
}

// decompress appends what one zstd frame decodes to.
func decompress(data, dictionary, dst []byte) ([]byte, error) {
	if len(dictionary) < minDictionaryBytes || len(data) == 0 {
		return decoder().DecodeAll(data, dst)
	}
	var header zstd.Header
	blocks, err := header.DecodeAndStrip(data)
	if err != nil {
		return nil, err
	}
	if header.HasCheckSum {
		blocks = blocks[:max(len(blocks)-4, 0)]
	}
	space := joinSpaces.Get().(*joinSpace)
	defer joinSpaces.Put(space)
	space.frame = afterDictionary(withRoom(space.frame, roomFor(len(dictionary)+len(data))), dictionary, blocks)
	// Without a block to spare, the decoder takes its slow path.
	room := len(dictionary) + int(min(header.FrameContentSize, maxFrameBytes)) + 2*maxBlockBytes
	joined := dst[len(dst):]
	if cap(joined) < room {
		space.text = withRoom(space.text, roomFor(room))
		joined = space.text
	}
	if joined, err = decoder().DecodeAll(space.frame, joined); err != nil {
		return nil, err
	}
	return append(dst, joined[len(dictionary):]...), nil
}

// roomFor rounds a size up to one of a few. Fresh pages cost more than decoding, so a space should seldom grow.
func roomFor(size int) int {
	switch {
	case size <= 3*maxBlockBytes:
		return 3 * maxBlockBytes
	case size <= maxFrameBytes+2*maxBlockBytes:
		return maxFrameBytes + 2*maxBlockBytes
	}
	return maxJoinedBytes
}

// maxJoinedBytes is room to decode any frame after its dictionary.
const maxJoinedBytes = 2*maxFrameBytes + 2*maxBlockBytes

const maxBlockBytes = 128 << 10

type joinSpace struct{ frame, text []byte }

var joinSpaces = sync.Pool{New: func() any { return new(joinSpace) }}

// afterDictionary appends a frame that holds the dictionary, as raw blocks, and then another frame's blocks. Those
// decode just as they would with the dictionary, and the library uses its assembly only where there is none.
func afterDictionary(frame, dictionary, blocks []byte) []byte {
	// The magic number, no flags, and a window of 2 MiB.
	frame = append(frame, 0x28, 0xb5, 0x2f, 0xfd, 0, (21-10)<<3)
	for block := range slices.Chunk(dictionary, maxBlockBytes) {
		size := len(block) << 3
		frame = append(append(frame, byte(size), byte(size>>8), byte(size>>16)), block...)
	}
	return append(frame, blocks...)
}

// must is for options that are always valid.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// buffers holds frame-sized scratch space.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func borrow() *[]byte { return buffers.Get().(*[]byte) }

func giveBack(borrowed ...*[]byte) {
	for _, buffer := range borrowed {
		buffers.Put(buffer)
	}
}

// withRoom empties a buffer and makes sure of its capacity.
func withRoom(buffer []byte, size int) []byte {
	if cap(buffer) < size {
		// Unlike slices.Grow, this leaves fresh pages untouched until they are used.
		return make([]byte, 0, size)
	}
	return buffer[:0]
}
