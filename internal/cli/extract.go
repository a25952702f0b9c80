package cli

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/ci/compare"
	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/cli/skeleton"
	"github.com/hlx/hlx/providers/folder/disk"
)

func extractCommand() *cli.Command {
	return &cli.Command{
		Name: "extract", Usage: "say what failed in logs and test reports", ArgsUsage: "<file|folder|zip|->...",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "max-bytes", Value: 4000, Usage: "print at most `N` bytes; bounds --json only if given"},
			&cli.StringFlag{Name: "baseline", Usage: "show what differs from the log at `PATH`, of a run that passed", TakesFile: true},
			jsonFlag("print the signals as JSON"), printingFlag("schema", shapeOfJSON, printExtractSchema),
		},
		Action: extractFailures,
	}
}

// namesSeveral reports whether the arguments stand for more than one file, which gives the answer another shape.
func namesSeveral(c *cli.Context) bool {
	first := c.Args().First()
	return c.NArg() > 1 || c.NArg() == 1 && first != "-" && disk.HoldsFiles(first)
}

func printExtractSchema(c *cli.Context) error {
	shape := reflect.TypeFor[extract.Result]()
	if c.IsSet("baseline") {
		shape = reflect.TypeFor[compare.Extraction]()
	} else if namesSeveral(c) {
		shape = reflect.TypeFor[extraction]()
	}
	return printJSON(c.App.Writer, skeleton.Of(shape))
}

func extractFailures(c *cli.Context) error {
	if maxBytes := c.Int("max-bytes"); maxBytes < 1 {
		return fmt.Errorf("--max-bytes is %d; give a positive number", maxBytes)
	}
	if c.IsSet("baseline") {
		return extractAgainstBaseline(c)
	}
	if namesSeveral(c) {
		return extractSeveral(c)
	}
	result, err := extractFile(c.Context, c.Args().First(), c.App.Reader)
	if err != nil {
		return err
	}
	return printExtracted(c, result)
}

func extractAgainstBaseline(c *cli.Context) error {
	greenName, redName := c.String("baseline"), c.Args().First()
	if namesSeveral(c) || greenName == "" || greenName == "-" && redName == "-" || disk.HoldsFiles(greenName) {
		return errors.New("--baseline compares two logs; give one file for each, or - for one of them")
	}
	green, err := openLog(greenName, c.App.Reader)
	if err != nil {
		return err
	}
	defer green.Close()
	red, err := openLog(redName, c.App.Reader)
	if err != nil {
		return err
	}
	defer red.Close()
	result, err := compare.Extract(c.Context, green, red)
	if err != nil {
		return fmt.Errorf("comparing %s with %s: %w", redName, greenName, err)
	}
	return printExtracted(c, result)
}

// extractSeveral prints what could be read, and then fails if an argument could not, or if no file could.
func extractSeveral(c *cli.Context) error {
	found, err := extractAll(c.Context, c.Args().Slice(), c.App.Reader)
	if err != nil {
		return err
	}
	if err := printExtracted(c, found.extraction); err != nil {
		return err
	}
	switch {
	case len(found.failedArguments) > 0:
		return fmt.Errorf("reading %s: %s", found.failedArguments[0].Path, found.failedArguments[0].Reason)
	case found.Counts.WithSignals+found.Counts.WithoutSignals == 0:
		return errors.New("no log or test report could be read")
	}
	return nil
}

// extracted is an answer that can be made to fit.
type extracted[T any] interface {
	Text(maxBytes int) string
	Shorten() (T, bool)
}

func printExtracted[T extracted[T]](c *cli.Context, result T) error {
	switch {
	case !c.Bool("json"):
		_, err := io.WriteString(c.App.Writer, result.Text(c.Int("max-bytes")))
		return err
	case c.IsSet("max-bytes"):
		return printExtractWithin(c.App.Writer, result, c.Int("max-bytes"))
	}
	return printJSON(c.App.Writer, result)
}

func printExtractWithin[T extracted[T]](w io.Writer, result T, maxBytes int) error {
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
	in, err := openLog(name, stdin)
	if err != nil {
		return extract.Result{}, err
	}
	defer in.Close()
	result, err := extract.Extract(ctx, in)
	if err != nil && name != "-" {
		err = fmt.Errorf("reading %s: %w", name, err)
	}
	return result, err
}

// openLog unpacks a file that is named .gz.
func openLog(name string, stdin io.Reader) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(stdin), nil
	}
	file, err := os.Open(name)
	if err != nil || !strings.HasSuffix(strings.ToLower(name), ".gz") {
		return file, err
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s is named .gz but is not gzip: %w", name, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{unpacked, file}, nil
}
