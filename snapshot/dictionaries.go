package snapshot

import (
	"sync"

	"github.com/hlx/hlx/internal/storage/recent"
	"github.com/hlx/hlx/internal/storage/store"
)

// maxDictionaryBytes holds the dictionaries of every step of a large pipeline.
const maxDictionaryBytes = 16 << 20

// dictionaries keeps the most recently used frames of bases, decoded, since each serves many bodies.
type dictionaries struct {
	frames *recent.Cache[dictionaryKey, func() ([]byte, error)]
}

func newDictionaries() dictionaries {
	return dictionaries{recent.New[dictionaryKey, func() ([]byte, error)](maxDictionaryBytes)}
}

type dictionaryKey struct {
	base  store.Digest
	frame int
}

// of returns the dictionary that a base with that record gives. open opens the base.
func (d dictionaries) of(base store.Digest, record store.Record, open func() (*store.Body, error)) store.Dictionary {
	return func(frame int) ([]byte, error) {
		key := dictionaryKey{base, min(frame, record.Frames()-1)}
		load, _ := d.frames.Keep(key, sync.OnceValues(func() ([]byte, error) {
			body, err := open()
			if err != nil {
				return nil, err
			}
			defer body.Close()
			return body.Text(key.frame)
		}), int64(record.FrameSize(key.frame)))
		text, err := load()
		if err != nil {
			// A failure to read may pass, so it is not kept.
			d.frames.Forget(key)
		}
		return text, err
	}
}

// kept returns a frame of a base if it is there, without making it more recent.
func (d dictionaries) kept(base string, frame int) ([]byte, bool) {
	digest, err := store.ParseDigest(base)
	load, ok := d.frames.Peek(dictionaryKey{digest, frame})
	if !ok || err != nil {
		return nil, false
	}
	text, err := load()
	return text, err == nil
}
