package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// Match is one matching line.
type Match struct {
	Build *Build
	Kind  string
	// IDs name the log, the console or the test result. Log is empty for the last.
	IDs providers.Resource
	Log providers.Key
	// Name is that of the step, job or test, where it is known.
	Name string
	// Field is the part of a test result that has the line.
	Field string
	// Line counts from 1, by line feeds, within the log or field.
	Line int64
	// Text is safe to show, and cut around the match if it is long.
	Text string
}

// Listed counts the matches that pages hold in all, when each build gives at most perBuild. 0 is no bound.
func (r *Result) Listed(perBuild int64) (total int64) {
	for _, build := range r.Builds {
		total += build.listed(perBuild)
	}
	return total
}

func (b *Build) listed(perBuild int64) int64 { return min(b.Matches, cmp.Or(perBuild, b.Matches)) }

// Page returns up to limit of the listed matches, from an offset on. It is not safe for concurrent use.
func (r *Result) Page(ctx context.Context, offset, limit, perBuild int64) (page []Match, err error) {
	s := logtext.NewScanner(r.request.Pattern)
	for _, build := range r.Builds {
		left := build.listed(perBuild)
		for _, d := range build.documents {
			listed := min(d.matches, left)
			skip := min(offset, listed)
			left, offset = left-listed, offset-skip
			if want := min(listed-skip, limit-int64(len(page))); want > 0 {
				matches, err := r.read(ctx, s, build, d, skip, want)
				if err != nil {
					return nil, err
				}
				page = append(page, matches...)
			}
		}
	}
	return page, nil
}

func (r *Result) read(ctx context.Context, s *logtext.Scanner, build *Build, d *document, skip, want int64) (matches []Match, err error) {
	if d.kind == KindLog {
		if err := r.corpus.name(ctx, build); err != nil {
			return nil, err
		}
	}
	log, _ := r.corpus.indexes.Resolve(d.key) // It was resolved before.
	place := Match{IDs: log.Resource, Log: d.key, Name: d.name}
	keep := func(h logtext.Hit) error {
		place.Build, place.Kind, place.Line, place.Text = build, d.kind, h.Line, excerpt(h)
		if matches = append(matches, place); int64(len(matches)) == want {
			return errEnough
		}
		return nil
	}
	switch visit := skipping(&skip, keep); {
	case d.tests != nil:
		err = d.tests.walk(ctx, s, func(h logtext.Hit, at Match) error { place = at; return visit(h) }, providers.Optional)
	case d.mayRepeat():
		_, err = d.walkUnrepeated(ctx, r.corpus.source, s, visit)
	default:
		err = d.content.walk(ctx, r.corpus.source, s, skip, false, keep)
	}
	if errors.Is(err, errEnough) {
		return matches, nil
	}
	return nil, cmp.Or(err, fmt.Errorf("%s changed during the search; search again", d.key))
}

// A long line is shown as so many bytes, of which the lead come before the match.
const (
	excerptBytes = 400
	excerptLead  = 120
)

// excerpt returns a hit as it is reported.
func excerpt(h logtext.Hit) string {
	text, before, after := h.Matched, "", ""
	if len(text) > excerptBytes || h.Cut {
		if start, end := h.Span(); start > excerptLead && (end > excerptBytes || h.Cut) {
			text, h.Cut = text[start-excerptLead:], true
		}
	}
	if h.Cut {
		before = "..."
		for n := 1; n < utf8.UTFMax && len(text) > 0 && !utf8.RuneStart(text[0]); n++ {
			text = text[1:]
		}
	}
	if end := excerptBytes; len(text) > end {
		for end > excerptBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		text, after = text[:end], "..."
	}
	return before + logtext.Clean(string(text)) + after
}
