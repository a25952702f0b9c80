package search

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// errEnough ends a walk early.
var errEnough = errors.New("no more matches are wanted")

// Compile prepares a literal, or a regular expression in RE2 syntax. Both ignore case.
func Compile(text string, isRegex bool) (*logtext.Pattern, error) {
	pattern, err := logtext.CompileStamped(text, isRegex)
	if err == nil && strings.Contains(text, "\n") {
		return nil, logtext.ErrLineBreak
	}
	return pattern, err
}

// piecesOf gives a body that cannot be divided one piece.
func piecesOf(body providers.Body) []providers.Piece {
	if divisible, ok := body.(providers.Divisible); ok {
		return divisible.Pieces()
	}
	return []providers.Piece{{Size: body.Entry().Size, FirstLine: 1, Scan: func(_ bool, visit func([]byte) error) error {
		return logtext.ChunksOf(providers.NewReader(body), chunkBytes)(visit)
	}}}
}

const chunkBytes = 32 << 10

// textOf returns a piece's lines. They have their timestamps for certain only if those are asked for.
func textOf(body providers.Body, piece providers.Piece, timestamps bool) logtext.Text {
	chunks := func(visit func([]byte) error) error {
		startsBody := piece.FirstLine == 1
		return piece.Scan(timestamps, func(chunk []byte) error {
			if startsBody && scrub.IsUTF16(chunk) {
				return undecoded(body.Entry().Key)
			}
			startsBody = false
			return visit(chunk)
		})
	}
	reread := func(line, _, _ int64) (io.Reader, error) { return lineOf(body, line) }
	return logtext.Text{FirstLine: piece.FirstLine, Chunks: chunks, Reread: reread}
}

// undecoded is the gap for a log that the first release stored as it came. Collections now decode such text.
func undecoded(key providers.Key) *providers.Error {
	return &providers.Error{
		Kind: providers.InvalidResponse, Provider: providers.LocalProvider, Resource: providers.Resource{Key: key},
		Message: fmt.Sprintf("%s is held as UTF-16, which cannot be searched; collect it again with this hlx", key),
	}
}

// lineOf reads a line without its line break.
func lineOf(body providers.Body, line int64) (io.Reader, error) {
	start, startErr := body.LineOffset(line)
	end, err := body.LineOffset(line + 1)
	err = cmp.Or(startErr, err)
	for buffer := make([]byte, chunkBytes); err == nil && end > start; {
		tail := buffer[:min(chunkBytes, end-start)]
		_, err = io.ReadFull(io.NewSectionReader(body, end-int64(len(tail)), int64(len(tail))), tail)
		kept := len(bytes.TrimRight(tail, "\r\n"))
		if end -= int64(len(tail) - kept); kept > 0 {
			break
		}
	}
	return io.NewSectionReader(body, start, end-start), err
}
