// Package listing writes one page of a list of any length, in bounded memory, and only once the whole list is read.
package listing

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// batchRows is how many rows are held at once.
const batchRows = 256

// Window is the rows asked for. A Limit of 0 is all of them.
type Window struct {
	Offset int `json:"offset"`
	Limit  int `json:"limit"`
}

// ParseWindow checks a page's bounds.
func ParseWindow(offset int, limit string) (Window, error) {
	size, err := strconv.Atoi(strings.TrimSpace(limit))
	if err != nil || size < 1 {
		return Window{}, fmt.Errorf("--limit must be a whole number above 0, not %.40q; --all gives the whole list", limit)
	}
	if offset < 0 {
		return Window{}, fmt.Errorf("--offset must be at least 0, not %d", offset)
	}
	return Window{Offset: offset, Limit: size}, nil
}

// Envelope is the JSON of a page.
type Envelope[T any] struct {
	OK      bool `json:"ok"`
	Results []T  `json:"results"`
	Summary
}

// Summary is what is known of a page after the last row of its list.
type Summary struct {
	Returned int  `json:"returned"`
	Total    int  `json:"total"`
	Offset   int  `json:"offset"`
	Limit    *int `json:"limit"`
	// Complete is never true of a later page, nor of one with gaps.
	Complete  bool      `json:"complete"`
	Truncated bool      `json:"truncated"`
	Next      *Window   `json:"next"`
	Cache     CacheKeys `json:"cache"`
	Note      string    `json:"note,omitempty"`
	tools.Gaps
}

// CacheKeys both name the whole list.
type CacheKeys struct {
	Key         providers.Key `json:"key"`
	CompleteKey providers.Key `json:"completeKey"`
}

// Page is a window on a list.
type Page[T any] struct {
	Window
	Key  providers.Key
	Rows iter.Seq2[T, error]
	// Enrich, if set, completes some rows of the page in place and returns what it could not read.
	Enrich func([]T) (tools.Gaps, error)
}

// each reads the whole list and visits the rows of the page.
func (p Page[T]) each(visit func(T) error) (Summary, error) {
	summary := Summary{Offset: p.Offset, Cache: CacheKeys{p.Key, p.Key}}
	var batch []T
	for row, err := range p.Rows {
		if err != nil {
			return summary, err
		}
		if summary.Total++; summary.Total > p.Offset && (p.Limit == 0 || summary.Total-p.Offset <= p.Limit) {
			batch = append(batch, row)
		}
		if len(batch) == batchRows {
			if err := p.flush(batch, &summary, visit); err != nil {
				return summary, err
			}
			batch = batch[:0]
		}
	}
	err := p.flush(batch, &summary, visit)
	summary.conclude(p.Limit)
	return summary, err
}

func (p Page[T]) flush(batch []T, summary *Summary, visit func(T) error) error {
	if p.Enrich != nil {
		gaps, err := p.Enrich(batch)
		if err != nil {
			return err
		}
		summary.Merge(gaps)
	}
	for _, row := range batch {
		if err := visit(row); err != nil {
			return err
		}
	}
	summary.Returned += len(batch)
	return nil
}

func (s *Summary) conclude(limit int) {
	if limit > 0 {
		s.Limit = &limit
	}
	switch end := s.Offset + s.Returned; {
	case end < s.Total:
		s.Next = &Window{Offset: end, Limit: limit}
		s.Note = fmt.Sprintf("%d of %d rows. --offset %d gives the next page, and --all the whole list.", s.Returned, s.Total, end)
	case s.Offset > 0:
		s.Note = fmt.Sprintf("%d of %d rows, from offset %d. --all gives the whole list.", s.Returned, s.Total, s.Offset)
	case s.Gaps.Total > 0:
		s.Note = "Every row is listed, but some lack details that could not be read."
	default:
		s.Complete = true
	}
	s.Truncated = !s.Complete
}

// WriteText writes what draw makes of each row of the page, or nothing if the list fails.
func (p Page[T]) WriteText(w io.Writer, draw func(io.Writer, T)) (summary Summary, err error) {
	err = whole(w, func(held io.Writer) (err error) {
		summary, err = p.each(func(row T) error {
			draw(held, row)
			return nil
		})
		return err
	})
	return summary, err
}

// WriteJSON writes the page as an indented Envelope, or nothing if the list fails.
func (p Page[T]) WriteJSON(w io.Writer) (summary Summary, err error) {
	err = whole(w, func(held io.Writer) (err error) {
		before, after := "{\n  \"ok\": true,\n  \"results\": [", ""
		summary, err = p.each(func(row T) error {
			data, err := indented(row, "    ")
			fmt.Fprintf(held, "%s\n    %s", before, data)
			before, after = ",", "\n  "
			return err
		})
		rest, restErr := indented(summary, "")
		fmt.Fprintf(held, "%s],%s\n", cmp.Or(after, before), strings.TrimPrefix(rest, "{"))
		return cmp.Or(err, restErr)
	})
	return summary, err
}

func indented(value any, prefix string) (string, error) {
	var text strings.Builder
	err := tools.Encode(&text, value, "  ")
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", "\n"+prefix), err
}
