package store

import (
	"io"
	"sync"

	"github.com/hlx/hlx/providers"
)

// Dictionary returns what a body's frame is compressed against: the text of another body's frame of that number, or
// of its last. The bytes must not change afterwards.
type Dictionary func(frame int) ([]byte, error)

// decodeInto checks and decodes one frame. It needs no lock.
func (b *Body) decodeInto(buffer *[]byte, i int, decode func(f frame, stored, dictionary, buffer []byte) ([]byte, error)) error {
	stored := borrow()
	defer giveBack(stored)
	f := b.record.frames[i]
	if err := b.readStored(f, stored); err != nil {
		return err
	}
	dictionary, err := b.dictionaryOf(i)
	if err == nil {
		*buffer, err = decode(f, *stored, dictionary, *buffer)
	}
	return err
}

func (b *Body) dictionaryOf(i int) ([]byte, error) {
	switch {
	case b.record.Base == nil || b.record.frames[i].codec == codecNone:
		return nil, nil
	case b.Dictionary == nil:
		return nil, corrupt("the body needs a dictionary that is not there")
	}
	return b.Dictionary(i)
}

// Text returns a frame's bytes without their timestamps, in space of their own.
func (b *Body) Text(frame int) (text []byte, err error) {
	err = b.decodeInto(&text, frame, decodeText)
	return text, b.report(err)
}

// Pieces implements providers.Divisible. A piece is a frame, or the frames that one long line spans.
func (b *Body) Pieces() []providers.Piece {
	var pieces []providers.Piece
	frames := b.record.frames
	for first, end := 0, 1; first < len(frames); first, end = end, end+1 {
		for end < len(frames) && frames[end].continues {
			end++
		}
		start, last := frames[first].start, frames[end-1]
		pieces = append(pieces, providers.Piece{
			Offset: start.raw, Size: last.start.raw + last.size.raw - start.raw, FirstLine: start.lineFeeds + 1, Scan: b.scanner(first, end),
		})
	}
	return pieces
}

// scanBuffers are large enough for a frame to be decoded in them beside its dictionary, so that a scan touches few pages.
var scanBuffers = sync.Pool{New: func() any { return new(make([]byte, 0, maxJoinedBytes)) }}

func (b *Body) scanner(first, end int) func(bool, func([]byte) error) error {
	return func(timestamps bool, visit func([]byte) error) error {
		buffer, decode := scanBuffers.Get().(*[]byte), decodeText
		defer scanBuffers.Put(buffer)
		if timestamps {
			decode = decodeFrame
		}
		for i := first; i < end; i++ {
			var text []byte
			var kept bool
			if b.KeptText != nil && !timestamps {
				text, kept = b.KeptText(i)
			}
			if !kept {
				if err := b.decodeInto(buffer, i, decode); err != nil {
					return b.report(err)
				}
				text = *buffer
			}
			if err := visit(text); err != nil {
				return err
			}
		}
		return nil
	}
}

// Recode writes the body's frames compressed against another body, or with a nil base against none.
func (b *Body) Recode(dst io.Writer, base *Digest, dictionary Dictionary) (Record, error) {
	if own := b.record.Base; own == nil && base == nil || own != nil && base != nil && *own == *base {
		return b.record, b.CopyFrames(dst)
	}
	record := Record{openLine: b.record.openLine, Base: base}
	stored, text := borrow(), borrow()
	defer giveBack(stored, text)
	for i := range b.record.frames {
		var against []byte
		var err error
		if base != nil {
			against, err = dictionary(i)
		}
		if err != nil {
			return record, err
		}
		f, err := b.recodeFrame(i, against, stored, text)
		if err != nil {
			return record, b.report(err)
		}
		record.add(f)
		if _, err := dst.Write(*stored); err != nil {
			return record, err
		}
	}
	return record, nil
}

// recodeFrame keeps the column of timestamps as it is.
func (b *Body) recodeFrame(i int, dictionary []byte, stored, text *[]byte) (frame, error) {
	f := b.record.frames[i]
	if err := b.readStored(f, stored); err != nil || f.codec == codecNone {
		return f, err
	}
	if err := b.decodeInto(text, i, decodeText); err != nil {
		return f, err
	}
	_, textStart, _ := f.parts(*stored)
	if *stored = compress(*text, dictionary, (*stored)[:textStart]); int64(len(*stored)) < f.size.raw {
		return f.holding(*stored), nil
	}
	err := b.decodeInto(stored, i, decodeFrame)
	f.codec = codecNone
	return f.holding(*stored), err
}
