package search

import (
	"context"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// testRun is one list of test results.
type testRun struct {
	providers.TestList
	// failures counts those that the last walk read.
	failures int
}

// walk visits the matching lines of each failure's name, message and stack trace, and of its failed parts'.
func (t *testRun) walk(ctx context.Context, s *logtext.Scanner, visit func(logtext.Hit, Match) error, miss func(error) error) error {
	t.failures = 0
	return t.Failures(ctx, func(name string, parts []providers.TestText) error {
		t.failures++
		for _, part := range parts {
			at := Match{Name: name, IDs: part.IDs}
			for _, field := range [][2]string{{"name", part.Name}, {"errorMessage", part.Message}, {"stackTrace", part.Stack}} {
				at.Field = field[0]
				if err := s.Scan(ctx, fieldText(field[1]), func(h logtext.Hit) error { return visit(h, at) }); err != nil {
					return err
				}
			}
		}
		return nil
	}, miss)
}

// fieldText ends in a line feed, so that no line of it is left open and read again.
func fieldText(text string) logtext.Text {
	return logtext.Text{FirstLine: 1, Chunks: func(visit func([]byte) error) error {
		if text == "" {
			return nil
		}
		return visit([]byte(strings.TrimSuffix(text, "\n") + "\n"))
	}}
}
