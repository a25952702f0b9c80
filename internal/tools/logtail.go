package tools

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// MaxTailBytes bounds how much of a log one answer holds.
const MaxTailBytes = 4 << 20

// WriteTail streams the last lines of a log, cleaned and of any size. Without a positive count it streams them all.
func WriteTail(ctx context.Context, dst io.Writer, log providers.Body, lines *int64) error {
	tail, err := tailOf(log, lines)
	if err != nil {
		return err
	}
	return logtext.CleanTo(dst, fileio.Interruptible(ctx, tail))
}

// TailText returns what WriteTail writes, up to MaxTailBytes. Past that it keeps the end, under a notice of what is
// left out. wayOut finishes the notice by saying how to get it. A log with a shortfall has a notice of that.
func TailText(log providers.Body, lines *int64, wayOut string) (Text, error) {
	tail, err := tailOf(log, lines)
	if err != nil {
		return "", err
	}
	// The byte before the limit tells whether the kept part starts a line.
	kept := make([]byte, min(tail.Size(), MaxTailBytes+1))
	if n, err := tail.ReadAt(kept, tail.Size()-int64(len(kept))); n < len(kept) {
		return "", fmt.Errorf("read %s: %w", log.Entry().Key, err)
	}
	var text strings.Builder
	if short := log.Entry().Shortfall; short != nil {
		fmt.Fprintf(&text, "[hlx: INCOMPLETE: %s. These are not the log's last lines.]\n", short.Message)
	}
	if len(kept) > MaxTailBytes {
		var where string
		kept, where = fromBoundary(kept)
		first := log.Entry().Lines - int64(bytes.Count(kept[:len(kept)-1], []byte("\n")))
		fmt.Fprintf(&text, "[hlx: an answer holds at most %d MiB of log, so the first %d bytes asked for are left out and this starts %s line %d of %d. %s]\n",
			MaxTailBytes>>20, tail.Size()-int64(len(kept)), where, first, log.Entry().Lines, wayOut)
	}
	err = logtext.CleanTo(&text, bytes.NewReader(kept))
	return Text(text.String()), err
}

func tailOf(log providers.Body, lines *int64) (*io.SectionReader, error) {
	if lines == nil {
		return providers.NewReader(log), nil
	}
	return providers.Tail(log, *lines)
}

// fromBoundary drops the partial line that text starts with or, if that is most of it, only a partial character.
func fromBoundary(text []byte) (rest []byte, where string) {
	if end := bytes.IndexByte(text[:len(text)/2], '\n'); end >= 0 {
		return text[end+1:], "at"
	}
	start := 1
	for start < utf8.UTFMax && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:], "inside"
}

// SearchParams are the parameters of every tool that searches text.
type SearchParams struct {
	Pattern      string `json:"pattern" default:"error" doc:"Text to find, in any case"`
	Regex        bool   `json:"regex" default:"false" doc:"Read pattern as an RE2 expression"`
	ContextLines int    `json:"contextLines" default:"2" min:"0" doc:"Lines around each match"`
	MaxMatches   int    `json:"maxMatches" default:"100" min:"1"`
}

// Searcher compiles a search, unless searching is turned off.
func (e *Env) Searcher(p SearchParams) (*logtext.Searcher, error) {
	if err := e.AllowFileSearch(); err != nil {
		return nil, err
	}
	if strings.Contains(p.Pattern, "\n") {
		return nil, logtext.ErrLineBreak
	}
	return logtext.Compile(logtext.Query{Pattern: p.Pattern, Regex: p.Regex, ContextLines: p.ContextLines, MaxMatches: p.MaxMatches})
}
