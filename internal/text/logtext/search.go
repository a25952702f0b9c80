package logtext

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// Limits of a search.
const (
	MaxContextLines = 500
	MaxMatchLimit   = 100_000
	// MaxShownRunes is the length past which a line is shown clipped.
	MaxShownRunes = 2000
	// maxResultBytes ends a result early, as truncated, when its lines and context have grown to this size.
	maxResultBytes = 32 << 20
)

// Query describes a search. Case is always ignored.
//
// Lines are matched as they are shown, without ANSI sequences and byte order marks, so a phrase is found even if its
// colour changes halfway. Only a pattern that itself holds an ESC is matched against the raw line.
type Query struct {
	Pattern      string
	Regex        bool // Pattern is in RE2 syntax, not a substring
	ContextLines int
	MaxMatches   int
}

// Result is what a search found.
type Result struct {
	Matches    []Match // never nil
	TotalLines int64   // of the whole input, even past the cap
	Truncated  bool    // the cap was reached before the last line
}

// Match is one matching line, cleaned and, if long, clipped around the match.
type Match struct {
	LineNumber int64 // from 1
	Line       string
	Context    []string // the lines before, Line, and the lines after; nil if no context was asked for
}

// Searcher is a compiled Query. It is safe for concurrent use.
type Searcher struct {
	query   Query
	pattern *Pattern
	// blockSize and maxLine are lower in tests.
	blockSize, maxLine int64
}

// Compile checks q and prepares it for searching.
func Compile(q Query) (*Searcher, error) {
	pattern, _, err := compilePattern(q.Pattern, q.Regex)
	switch {
	case err != nil:
		return nil, err
	case q.ContextLines < 0 || q.ContextLines > MaxContextLines:
		return nil, fmt.Errorf("contextLines is %d; it must be from 0 to %d", q.ContextLines, MaxContextLines)
	case q.MaxMatches <= 0 || q.MaxMatches > MaxMatchLimit:
		return nil, fmt.Errorf("maxMatches is %d; it must be from 1 to %d", q.MaxMatches, MaxMatchLimit)
	}
	if strings.ContainsRune(q.Pattern, esc) || q.Regex && strings.Contains(strings.ToLower(q.Pattern), `\x1b`) {
		// Probes look past ANSI sequences, so they would miss one.
		pattern.raw, pattern.probes = true, nil
	}
	return &Searcher{query: q, pattern: pattern, blockSize: blockSize, maxLine: maxHeldLine}, nil
}

// WithMaxMatches returns a copy with another cap, for spreading one cap over several logs. With a cap of 0 or less a
// search only counts lines.
func (s *Searcher) WithMaxMatches(n int) *Searcher {
	capped := *s
	capped.query.MaxMatches = min(n, MaxMatchLimit)
	return &capped
}

// Search reads a log to its end, through any filters. What comes out must be UTF-8 (see Decode). Errors of the log
// and of ctx are returned unchanged.
func (s *Searcher) Search(ctx context.Context, log *io.SectionReader, filters ...func(io.Reader) io.Reader) (Result, error) {
	open := func() io.Reader {
		var r io.Reader = io.NewSectionReader(log, 0, log.Size())
		for _, filter := range filters {
			r = filter(r)
		}
		return r
	}
	found := newCollector(s.query, NewScanner(s.pattern))
	found.scanner.MaxLine = s.maxLine
	text := Text{FirstLine: 1, Chunks: ChunksOf(open(), s.blockSize), Reread: rereader(open())}
	if err := found.scanner.Scan(ctx, text, found.addMatch); err != nil {
		return Result{}, err
	}
	return found.result(), nil
}

// ChunksOf makes the Chunks of a Text from a reader.
func ChunksOf(r io.Reader, size int64) func(visit func([]byte) error) error {
	return func(visit func([]byte) error) error {
		for buffer := make([]byte, size); ; {
			n, err := r.Read(buffer)
			if err := visit(buffer[:n]); err != nil {
				return err
			}
			if err != nil {
				return unlessEOF(err)
			}
		}
	}
}

// rereader follows a scan through a second reader of its text, which moves only when a line is wanted again.
func rereader(r io.Reader) func(line, offset, size int64) (io.Reader, error) {
	line, end := &io.LimitedReader{R: r}, int64(0)
	return func(_, offset, size int64) (io.Reader, error) {
		_, err := io.CopyN(io.Discard, r, line.N+offset-end)
		line.N, end = size, offset+size
		return line, err
	}
}
