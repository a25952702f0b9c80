package cli

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/ci/extract"
)

func extractCommand() *cli.Command {
	return &cli.Command{
		Name: "extract", Usage: "say what failed in a log or test report", ArgsUsage: "<file|->",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "max-bytes", Value: 4000, Usage: "print at most `N` bytes; bounds --json only if given"},
			jsonFlag("print the signals as JSON"), schemaFlag(extract.Result{}, nil),
		},
		Action: extractFailures,
	}
}

func extractFailures(c *cli.Context) error {
	maxBytes := c.Int("max-bytes")
	if maxBytes < 1 {
		return fmt.Errorf("--max-bytes is %d; give a positive number", maxBytes)
	}
	result, err := extractFile(c.Context, c.Args().First(), c.App.Reader)
	if err != nil {
		return err
	}
	switch {
	case !c.Bool("json"):
		_, err = io.WriteString(c.App.Writer, result.Text(maxBytes))
		return err
	case c.IsSet("max-bytes"):
		return printExtractWithin(c.App.Writer, result, maxBytes)
	}
	return printJSON(c.App.Writer, result)
}

func printExtractWithin(w io.Writer, result extract.Result, maxBytes int) error {
	var out bytes.Buffer
	for more := true; more; result, more = result.Shorten() {
		out.Reset()
		if err := printJSON(&out, result); err != nil {
			return err
		}
		if out.Len() <= maxBytes {
			_, err := out.WriteTo(w)
			return err
		}
	}
	return fmt.Errorf("the shortest JSON takes %d bytes; raise --max-bytes", out.Len())
}

func extractFile(ctx context.Context, name string, stdin io.Reader) (extract.Result, error) {
	if name == "-" {
		return extract.Extract(ctx, stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return extract.Result{}, err
	}
	defer file.Close()
	var in io.Reader = file
	if strings.HasSuffix(strings.ToLower(name), ".gz") {
		if in, err = gzip.NewReader(file); err != nil {
			return extract.Result{}, fmt.Errorf("%s is named .gz but is not gzip: %w", name, err)
		}
	}
	result, err := extract.Extract(ctx, in)
	if err != nil {
		err = fmt.Errorf("reading %s: %w", name, err)
	}
	return result, err
}
