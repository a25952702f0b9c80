package trend

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/providers"
)

// Green returns the errors of the base's last green run before a diagnosed one, if those include any of its findings.
// In a snapshot it reads only the logs that are held, so that their absence is no miss.
func (b Baseline) Green(ctx context.Context, d triage.Diagnosis, others Others) (*triage.Green, error) {
	at := slices.IndexFunc(others.Base, func(s Summary) bool { return s.Run.Outcome == providers.Passed && isBefore(s.Run, d.Run) })
	if at < 0 || others.Base[at].Unread != "" {
		return nil, nil
	}
	return d.ReadGreen(ctx, others.Base[at].Run, b.Options, func(log providers.Key) bool {
		return len(b.Held) == 0 || providers.HasAny(ctx, b.Evidence.Catalog, log)
	})
}

// Discount reads again the other runs whose failures include an error of the green run. Otherwise that error would hide
// their real ones, which may be the same as own's.
func (b Baseline) Discount(ctx context.Context, own Summary, others Others, green *triage.Green) error {
	b.Options.Green, b.Stored = green, nil
	b.narrowTo(own)
	for _, summaries := range [][]Summary{others.Base, others.Rest} {
		for i, s := range summaries {
			if !slices.ContainsFunc(s.Failures, func(f Failure) bool { return green.Shows(f.Signature) }) {
				continue
			}
			again, err := b.Summarise(ctx, []providers.Run{s.Run})
			if err != nil {
				return err
			}
			summaries[i] = again[0]
		}
	}
	return nil
}
