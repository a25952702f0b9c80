package programs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
)

type limits struct {
	// quick is the deadline of kubectl and argocd, local that of graphify and of tofu or terraform unless they plan.
	quick, local, plan time.Duration
	// A document is of no use in part. Of a text, the end is kept.
	documentBytes, textBytes int
}

func defaultLimits() limits {
	return limits{quick: 45 * time.Second, local: time.Minute, plan: 10 * time.Minute, documentBytes: 96 << 20, textBytes: 1 << 20}
}

// run returns a program's scrubbed output.
func (s *Source) run(ctx context.Context, command runner.Command) (evidence.Output, error) {
	output, err := runner.Run(ctx, command)
	if err != nil {
		return output, err
	}
	for i, word := range output.Argv {
		output.Argv[i] = s.Scrubber.String(word)
	}
	output.Stdout, output.Stderr = s.Scrubber.String(output.Stdout), s.Scrubber.String(output.Stderr)
	if s.Checkout != nil {
		output.Stderr = s.Checkout.Relativize(output.Stderr)
		// What a cluster prints is left alone: /app in a container is not a checkout at /app.
		if command.Dir != "" {
			output.Stdout = s.Checkout.Relativize(output.Stdout)
		}
	}
	if output.Status == evidence.StatusTimeout {
		output = noted(output, "it was stopped at its deadline of %.0f s", command.Timeout.Seconds())
	}
	return output, nil
}

// runDocument runs a program that prints JSON. Only a whole document is kept, since a part can be neither read nor masked.
func (s *Source) runDocument(ctx context.Context, command runner.Command, mask func(string) (string, error)) (evidence.Output, error) {
	command.MaxBytes = s.limits.documentBytes
	output, err := s.run(ctx, command)
	if err != nil || output.Status != evidence.StatusOK {
		output.Stdout, output.Dropped = "", 0
		return output, err
	}
	if output.Dropped > 0 {
		return refused(output, "it printed more than the limit of %d bytes, so nothing was kept; run %s yourself with a narrower question",
			command.MaxBytes, command.Program), nil
	}
	if output.Stdout, err = mask(output.Stdout); err != nil {
		return refused(output, "it did not print the JSON that was expected: %v", err), nil
	}
	return output, nil
}

// noted adds a last line to the standard error, which is where a reader looks for the cause.
func noted(output evidence.Output, format string, args ...any) evidence.Output {
	if output.Stderr != "" && !strings.HasSuffix(output.Stderr, "\n") {
		output.Stderr += "\n"
	}
	output.Stderr += "hlx: " + fmt.Sprintf(format, args...) + "\n"
	return output
}

// refused turns a run whose output is of no use into a failure.
func refused(output evidence.Output, format string, args ...any) evidence.Output {
	output.Status, output.Stdout, output.Dropped = evidence.StatusError, "", 0
	return noted(output, format, args...)
}
