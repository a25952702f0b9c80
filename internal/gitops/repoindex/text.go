package repoindex

import (
	"context"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
)

// Text returns a file's text with LF for every line break, so that how it was saved changes no answer.
func Text(ctx context.Context, checkout *evidence.Checkout, file evidence.File) (string, error) {
	text, err := checkout.Read(ctx, file)
	return withLineFeeds(text), err
}

func withLineFeeds(text []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n")
}

// Lines splits a Text. A final line break starts no further line.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
