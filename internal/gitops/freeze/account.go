package freeze

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// maskedInFiles counts the masks in the checkout's files, whichever rule made them.
const maskedInFiles = "checkout_secret"

func (c *collection) account(ctx context.Context, started time.Time) (*manifest.Manifest, error) {
	m := &manifest.Manifest{Header: manifest.Header{
		SchemaVersion: 1, Kind: manifest.KindGitOps, ManifestID: text.RandomHex(16), HlxVersion: c.Version,
		GeneratedAt: providers.Time{Time: started}, CompletedAt: providers.Time{Time: time.Now()},
		Command: manifest.Command{Name: "hlx collect gitops", Argv: c.Argv}, Source: &manifest.Source{Provider: evidence.Provider},
		Auth: manifest.Auth{}, Holdings: manifest.Holdings{Checkout: &c.held}, Redaction: c.redaction(),
	}}
	for _, key := range slices.Sorted(maps.Keys(c.spool.taken)) {
		ref, err := providers.Resolve(evidence.Classes(), key)
		if err != nil {
			return nil, err
		}
		attempt := attemptOf(ref, c.spool.taken[key])
		attempt.Required = !c.mayFail[key]
		if why := c.shortfall(ctx, ref, attempt); why != "" {
			m.IncompleteDetails = append(m.IncompleteDetails, manifest.Gap{
				Code: manifest.GapFetchFailed, Message: why, Operation: attempt.Operation, Resource: &manifest.GapResource{Resource: attempt.Resource},
			})
		}
		m.Attempts = append(m.Attempts, attempt)
	}
	m.IncompleteDetails, m.Summary = append(m.IncompleteDetails, c.gaps...), manifest.Summarize(m.Attempts)
	if m.Complete = len(m.IncompleteDetails) == 0; !m.Complete {
		m.ExitCode = manifest.ExitIncomplete
	}
	return m, nil
}

func (c *collection) redaction() manifest.Redaction {
	redaction := manifest.Redaction{Version: scrub.Version, SecretShapes: c.SecretShapes}
	for _, file := range c.checkout.Files {
		redaction.Total += int64(file.Masked)
	}
	redaction.Masked = map[string]int64{maskedInFiles: redaction.Total}
	return redaction
}

func attemptOf(ref providers.Ref, taken *taking) manifest.Attempt {
	attempt := manifest.Attempt{
		ID: string(ref.Key()), Phase: ref.Key().Segments()[1], Provider: evidence.Provider, Operation: ref.Class.Operation,
		Resource: ref.Resource, CacheKey: ref.Key(), AttemptCount: 1, DurationMs: taken.finished.Sub(taken.started).Milliseconds(),
		StartedAt: providers.Time{Time: taken.started}, FinishedAt: providers.Time{Time: taken.finished},
	}
	switch {
	case taken.err != nil:
		if attempt.Outcome, attempt.Error = manifest.Failed, providers.AsError(taken.err); attempt.Error == nil {
			attempt.Error = ref.Errorf(providers.InvalidResponse, "%v", taken.err)
		}
	case taken.entry.Failure != nil:
		attempt.Outcome, attempt.Error = manifest.RecordedFailure, taken.entry.Failure
	default:
		attempt.Outcome, attempt.Bytes, attempt.SHA256 = manifest.OK, &taken.entry.Size, taken.entry.Digest
	}
	return attempt
}

// shortfall says what an attempt left unknown, or nothing. A chart that does not render, like a configuration that is not
// valid, is a fact about the checkout. A cluster that does not answer is not.
func (c *collection) shortfall(ctx context.Context, ref providers.Ref, attempt manifest.Attempt) string {
	if attempt.Outcome == manifest.RecordedFailure && !attempt.Required {
		return ""
	}
	isRendering := ref.Class == evidence.ClassChart || ref.Class == evidence.ClassKustomization
	if isRendering && attempt.Outcome == manifest.RecordedFailure && strings.Contains(attempt.Error.Message, evidence.Ignored) {
		return "" // What git ignores is withheld on purpose, and collecting again would not bring it.
	}
	if attempt.Error != nil {
		return fmt.Sprintf("%s: %s", describe(ref), attempt.Error.Message)
	}
	if ref.Class == evidence.ClassTree || ref.Class == evidence.ClassFile || ref.Class == evidence.ClassPrograms {
		return ""
	}
	output, err := evidence.Run(ctx, c.spool, ref)
	switch {
	case err != nil:
		return err.Error()
	case output.Status == evidence.StatusTimeout:
	case output.Status == evidence.StatusOK || !attempt.Required || c.isAnswer(ref, output):
		return ""
	}
	return fmt.Sprintf("%s: %s", describe(ref), cluster.WhyFailed(output))
}

// isAnswer reports whether a program's refusal tells all that there is to know.
func (c *collection) isAnswer(ref providers.Ref, output evidence.Output) bool {
	switch ref.Class {
	case evidence.ClassChart, evidence.ClassKustomization, evidence.ClassInfrastructure:
		return true
	case evidence.ClassObjects:
		// A cluster without the Gateway API has no gateways.
		return strings.Contains(output.Stderr, "doesn't have a resource type")
	case evidence.ClassNamespaces:
		return !c.AllNamespaces && isForbidden(&cluster.Failure{Output: output})
	}
	return false
}

// describe names a resource for people, as in "list_objects pods shop".
func describe(ref providers.Ref) string {
	return text.Join(" ", ref.Class.Operation, ref.Program, ref.Action, ref.Path, ref.ObjectType, ref.Namespace, ref.Name, ref.Container)
}
