package toolsets

import (
	"context"
	"io"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
)

// extractLines lends the extractor of CI logs to the deployment tools, which may not import it.
func extractLines(ctx context.Context, log io.Reader) (lines infra.Extracted, _ error) {
	found, err := extract.Extract(ctx, log)
	for _, signal := range found.Signals {
		var quote []int
		for _, line := range signal.Quote {
			quote = append(quote, line.Number)
		}
		lines.Starts, lines.Quotes = append(lines.Starts, signal.Origin.FirstLine), append(lines.Quotes, quote)
	}
	for _, line := range found.Context {
		lines.Context = append(lines.Context, infra.ContextLine{Number: line.Number, Text: line.Text})
	}
	return lines, err
}
